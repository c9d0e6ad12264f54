package wasi

import (
	"io"
	"io/fs"
	"os"
	"time"
)

// fileSystem is where a mount keeps its files: a directory of the host, or a
// call's /tmp. It makes no decisions. Names are relative to the mount, and have
// been resolved and checked before they get here. Errors go through fromHost.
type fileSystem interface {
	Lstat(name string) (fs.FileInfo, error)
	Readlink(name string) (string, error)
	// openFile takes the flags of package os. It opens a directory for reading too.
	openFile(name string, flags int) (openFile, error)
	Mkdir(name string, mode fs.FileMode) error
	Remove(name string) error
	Rename(from, to string) error
	Chtimes(name string, accessed, changed time.Time) error
}

// openFile is the part of *os.File that a descriptor uses.
type openFile interface {
	io.ReadWriteSeeker
	io.ReaderAt
	io.WriterAt
	io.Closer
	Stat() (fs.FileInfo, error)
	Truncate(size int64) error
	Sync() error
	Readdir(count int) ([]fs.FileInfo, error)
}

// hostFS is a directory of the host.
type hostFS struct{ *os.Root }

func (h hostFS) openFile(name string, flags int) (openFile, error) {
	file, err := h.OpenFile(name, flags|neverBlock, 0o666)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// files returns the file system of a mount. A call's /tmp is made at its first use.
func (p *Process) files(m *mount) fileSystem {
	if !m.isTmp() {
		return hostFS{m.root}
	}
	if p.tmp == nil {
		p.tmp = newTmpFS(p.guest)
	}
	return p.tmp
}

// sameFile is os.SameFile for either kind of file system.
func sameFile(a, b fs.FileInfo) bool {
	if inTmp, ok := a.(tmpInfo); ok {
		other, _ := b.(tmpInfo)
		return inTmp.node == other.node
	}
	return os.SameFile(a, b)
}
