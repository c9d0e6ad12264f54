package wasi

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
)

const (
	// listBatch is the most entries of a host directory held in memory at once.
	listBatch = 32
	batchCost = listBatch * systemCost
)

// entry is a directory entry.
type entry struct {
	name     string
	filetype byte
	inode    uint64
}

func newEntry(name, guestPath string, info fs.FileInfo) entry {
	filetype, found := identify(guestPath, info)
	return entry{name: name, filetype: filetype, inode: found.inode}
}

// listing is a directory in the course of being read. An entry's cookie is its
// position, and only the entries about to be delivered are kept.
type listing struct {
	path     string
	dir      openFile // nil when there is no more to read
	pending  []entry
	position uint64 // of pending[0]
}

func (l *listing) close() {
	if l != nil && l.dir != nil {
		_ = l.dir.Close() // it was only read
		l.dir = nil
	}
}

// OpenListing returns a new descriptor from which [Process.NextEntry] reads a directory.
func (p *Process) OpenListing(dir uint64) (uint64, error) {
	fd, err := p.Open(Path{Dir: dir, Name: "."}, OpenRequest{Dir: true})
	if err != nil {
		return 0, err
	}
	l, err := p.listingAt(fd, 0)
	if err != nil {
		_ = p.CloseFile(fd) // it holds no file
		return 0, err
	}
	l.pending = l.pending[2:] // past "." and ".."
	return fd, nil
}

// NextEntry returns the name "" at the end of the directory.
func (p *Process) NextEntry(fd uint64) (name string, filetype byte, err error) {
	d := p.descriptor(fd)
	if d == nil || d.listing == nil {
		return "", 0, errBadFile
	}
	l := d.listing
	for len(l.pending) == 0 && l.dir != nil && err == nil {
		err = p.refill(l)
	}
	if len(l.pending) == 0 {
		return "", 0, err
	}
	next := l.pending[0]
	l.pending = l.pending[1:]
	return next.name, next.filetype, nil
}

// listingAt returns a listing of fd that has not yet passed cookie.
func (p *Process) listingAt(fd, cookie uint64) (*listing, error) {
	p.ownTable()
	d := p.descriptor(fd)
	switch {
	case d == nil:
		return nil, errBadFile
	case d.kind != kindDir:
		return nil, errNotDir
	case d.listing != nil && cookie > 0 && cookie >= d.listing.position:
		return d.listing, nil
	}
	d.listing.close()
	var err error
	d.listing, err = p.startListing(d)
	return d.listing, err
}

// startListing begins with the entries that the host's directory does not supply.
func (p *Process) startListing(d *descriptor) (*listing, error) {
	at, err := p.resolveDescriptor(d)
	if err != nil {
		return nil, err
	}
	l := &listing{path: at.path, pending: []entry{newEntry(".", at.path, at.info), newEntry("..", path.Dir(at.path), nil)}}
	if node := p.world.tree[at.path]; node != nil {
		for _, name := range node.children {
			child, err := p.enter(at, path.Join(at.path, name))
			if _, forGuest := asErrno(err); err != nil && !forGuest {
				return nil, err
			}
			if err == nil && child.exists() {
				l.pending = append(l.pending, newEntry(name, child.path, child.info))
			}
		}
	}
	if at.mount != nil {
		if l.dir, err = p.openDir(at); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// refill leaves out what a mount hides, and what no guest could open.
func (p *Process) refill(l *listing) error {
	batch, err := p.readBatch(l.dir)
	if err != nil {
		return err
	}
	if len(batch) == 0 {
		l.close()
	}
	for _, info := range batch {
		guestPath := path.Join(l.path, info.Name())
		if p.world.tree[guestPath] == nil && fileType(info) != typeOther {
			l.pending = append(l.pending, newEntry(info.Name(), guestPath, info))
		}
	}
	return nil
}

// readBatch returns no entries at the end of the directory.
func (p *Process) readBatch(dir openFile) ([]fs.FileInfo, error) {
	if err := p.guest.Charge(batchCost); err != nil {
		return nil, err
	}
	batch, err := dir.Readdir(listBatch)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	return batch, fromHost(err)
}

func (p *Process) openDir(at resolvedPath) (openFile, error) {
	if !at.isDir() {
		return nil, errNotDir
	}
	if err := p.chargeFor(at); err != nil {
		return nil, err
	}
	dir, err := p.files(at.mount).openFile(at.name, os.O_RDONLY)
	return dir, fromHost(err)
}
