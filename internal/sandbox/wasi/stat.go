package wasi

import (
	"hash/fnv"
	"io/fs"
	"time"
)

const (
	typeOther     = 0
	typeDirectory = 3
	typeFile      = 4
	typeLink      = 7
)

// fileIdentity is a file's device, inode and link count, which fs.FileInfo leaves
// to each system. Zero means not known.
type fileIdentity struct{ device, inode, links uint64 }

func fileType(info fs.FileInfo) byte {
	switch mode := info.Mode(); {
	case mode.IsRegular():
		return typeFile
	case mode&fs.ModeSymlink != 0:
		return typeLink
	case mode.IsDir():
		return typeDirectory
	}
	return typeOther
}

// identify returns the type and identity of a file, or of a virtual directory if
// info is nil. Where the host has no inode number, the path stands in.
func identify(guestPath string, info fs.FileInfo) (byte, fileIdentity) {
	filetype, found := byte(typeDirectory), fileIdentity{}
	if info != nil {
		filetype, found = fileType(info), identityOf(info)
	}
	if inTmp, ok := info.(tmpInfo); ok {
		found = fileIdentity{inode: inTmp.node.inode, links: 1}
	}
	if found.inode == 0 {
		hash := fnv.New64a()
		hash.Write([]byte(guestPath))
		found = fileIdentity{inode: hash.Sum64(), links: 1}
	}
	return filetype, found
}

// FileInfo is what a guest may know of a file.
type FileInfo struct {
	// Type is a number of preview 1: see [TypeName].
	Type                       byte
	Device, Inode, Links, Size uint64
	// Changed is in nanoseconds since 1970. It stands for all three of a file's times.
	Changed uint64
}

// TypeName gives a file's type the name that WASI 0.2 has for it.
func TypeName(filetype byte) string {
	return [...]string{typeOther: "unknown", typeDirectory: "directory", typeFile: "regular-file", typeLink: "symbolic-link"}[filetype]
}

func describe(guestPath string, info fs.FileInfo) FileInfo {
	filetype, found := identify(guestPath, info)
	described := FileInfo{Type: filetype, Device: found.device, Inode: found.inode, Links: found.links}
	if info != nil {
		described.Size, described.Changed = uint64(info.Size()), uint64(max(info.ModTime().UnixNano(), 0))
	}
	return described
}

// StatAt describes the file at a path.
func (p *Process) StatAt(asked Path) (FileInfo, error) {
	at, err := p.resolvePath(asked, resolveMode{})
	return describe(at.path, at.info), err
}

// Stat describes an open file. Of a standard stream it says nothing.
func (p *Process) Stat(fd uint64) (FileInfo, error) {
	d := p.descriptor(fd)
	switch {
	case d == nil:
		return FileInfo{}, errBadFile
	case d.kind < kindFile:
		return FileInfo{}, nil
	}
	info, err := p.stat(d)
	if err != nil {
		return FileInfo{}, err
	}
	return describe(d.path, info), nil
}

func (p *Process) stat(d *descriptor) (fs.FileInfo, error) {
	if d.kind == kindDir {
		at, err := p.resolveDescriptor(d)
		return at.info, err
	}
	if err := p.guest.Charge(systemCost); err != nil {
		return nil, err
	}
	info, err := d.file.Stat()
	return info, fromHost(err)
}

// SetTimesAt sets the times of the file at a path. A zero time is left as it is.
func (p *Process) SetTimesAt(asked Path, accessed, changed time.Time) error {
	return p.change(asked, false, func(at resolvedPath) error { return p.setTimes(at, accessed, changed) })
}

// SetTimes does so for an open file. It goes by the path, as package os has no other way.
func (p *Process) SetTimes(fd uint64, accessed, changed time.Time) error {
	d := p.descriptor(fd)
	if d == nil || d.kind < kindFile {
		return errBadFile
	}
	return p.withChangeLock(func() error {
		at, err := p.resolveDescriptor(d)
		if err != nil {
			return err
		}
		if d.kind == kindFile {
			if info, err := d.file.Stat(); err != nil || !sameFile(info, at.info) {
				return errNoEntry
			}
		}
		return p.setTimes(at, accessed, changed)
	})
}

func (p *Process) setTimes(at resolvedPath, accessed, changed time.Time) error {
	if err := p.mayChange(at); err != nil {
		return err
	}
	if err := p.mayRewrite(at, at.info); err != nil {
		return err
	}
	if at.isLink() {
		return errUnsupported
	}
	if err := p.chargeForChange(at); err != nil {
		return err
	}
	return fromHost(p.files(at.mount).Chtimes(at.name, accessed, changed))
}
