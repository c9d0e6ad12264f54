package wasi

import (
	"io"
	"os"
)

// openAttempts bounds the retries when the host replaces a file as it is opened.
const openAttempts = 16

// OpenRequest says how to open a file.
type OpenRequest struct {
	Create, Dir, Exclusive, Truncate bool
	Read, Write                      bool
	// Sync makes each write wait for the disk.
	Sync  bool
	flags uint16
	// uncounted is set where the file does not become one more of the guest's descriptors.
	uncounted bool
}

func (o OpenRequest) changes() bool { return o.Create || o.Truncate || o.Write }

// hostFlags never holds O_TRUNC: a file is emptied only once it has been checked.
func (o OpenRequest) hostFlags(isNew bool) int {
	flags := os.O_RDONLY
	switch {
	case (o.Write || o.Truncate) && o.Read:
		flags = os.O_RDWR
	case o.Write:
		flags = os.O_WRONLY
	}
	if isNew {
		flags |= os.O_CREATE | os.O_EXCL
	}
	if o.flags&flagAppend != 0 && o.Write && !o.Truncate { // Windows cannot truncate what is open for appending
		flags |= os.O_APPEND
	}
	if o.flags&flagsSync != 0 {
		flags |= os.O_SYNC
	}
	return flags
}

// Open returns a new descriptor.
func (p *Process) Open(asked Path, o OpenRequest) (fd uint64, err error) {
	o.Exclusive, o.Read = o.Exclusive && o.Create, o.Read || !o.Write
	asked.Follow = asked.Follow && !o.Exclusive
	if o.Sync {
		o.flags |= flagsSync
	}
	if !o.changes() {
		return p.openPath(asked, o)
	}
	err = p.withChangeLock(func() error {
		fd, err = p.openPath(asked, o)
		return err
	})
	return fd, err
}

func (p *Process) openPath(asked Path, o OpenRequest) (uint64, error) {
	for range openAttempts {
		at, err := p.resolvePath(asked, resolveMode{mayBeNew: o.Create, willChange: o.changes()})
		if err != nil {
			return 0, err
		}
		d, err := p.open(at, o)
		if err != nil {
			return 0, err
		}
		if d.kind != kindClosed {
			return p.install(d), nil
		}
	}
	return 0, errBusy
}

// open returns a closed descriptor if the file has changed since it was resolved.
func (p *Process) open(at resolvedPath, o OpenRequest) (descriptor, error) {
	if err := p.checkOpenRequest(at, o); err != nil {
		return descriptor{}, err
	}
	if at.isDir() {
		return descriptor{kind: kindDir, path: at.path, flags: o.flags, inTmp: at.mount.isTmp()}, nil
	}
	charge, flags := p.chargeFor, o.hostFlags(!at.exists())
	if o.Create || o.Truncate {
		charge = p.chargeForChange
	}
	if err := charge(at); err != nil {
		return descriptor{}, err
	}
	file, err := p.files(at.mount).openFile(at.name, flags)
	if os.IsExist(err) && !o.Exclusive {
		return descriptor{}, nil
	}
	if err != nil {
		return descriptor{}, fromHost(err)
	}
	if same, err := p.accept(file, at, o); err != nil || !same {
		_ = file.Close() // nothing was written
		return descriptor{}, err
	}
	return descriptor{
		kind: kindFile, path: at.path, flags: o.flags, file: file, readable: o.Read, writable: o.Write,
		inTmp: at.mount.isTmp(), hostAppends: flags&os.O_APPEND != 0 && !at.mount.isTmp(),
	}, nil
}

// stopAppending opens a descriptor's file again, since package os cannot clear
// that flag. It fails if the file is no longer at its path.
func (p *Process) stopAppending(d *descriptor) error {
	at, err := p.resolveDescriptor(d)
	if err != nil {
		return err
	}
	if at.info, err = p.stat(d); err != nil {
		return err
	}
	cursor, err := d.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return fromHost(err)
	}
	again, err := p.open(at, OpenRequest{Read: d.readable, Write: true, flags: d.flags &^ flagAppend, uncounted: true})
	if err != nil {
		return err
	}
	if again.kind != kindFile {
		return errUnsupported
	}
	_ = d.file.Close() // nothing is buffered
	d.file, d.hostAppends = again.file, false
	_, err = d.file.Seek(cursor, io.SeekStart)
	return fromHost(err)
}

func (p *Process) checkOpenRequest(at resolvedPath, o OpenRequest) error {
	switch {
	case o.Dir && (o.Create || o.Truncate):
		return errInvalid
	case at.exists() && o.Exclusive:
		return errExists
	case at.isLink():
		return errLoop
	case o.changes() && (at.isDir() || at.wantDir):
		return errIsDir
	case o.Dir && !at.isDir():
		return errNotDir
	case !at.exists() && at.fixed:
		return errNoEntry // a granted file that the host has removed
	case !o.uncounted && p.openFiles >= p.world.maxOpenFiles:
		return p.refuse(errTooManyOpen, at.path, "the tool asked to open %s past the limit of %d open files; raise limits.openFiles in the config",
			p.world.maxOpenFiles)
	case !o.changes():
		return nil
	}
	if err := p.mayChange(at); err != nil || at.exists() {
		return err
	}
	return p.chargeWrite(at.path, entrySize)
}

// accept checks what was really opened, which another program may have
// swapped for a FIFO or a link, and empties it if that was asked.
func (p *Process) accept(file openFile, at resolvedPath, o OpenRequest) (same bool, err error) {
	info, err := file.Stat()
	if err != nil {
		return false, fromHost(err)
	}
	if !info.Mode().IsRegular() || at.exists() && !sameFile(info, at.info) {
		return false, nil
	}
	if o.Write || o.Truncate {
		if err := p.mayRewrite(at, info); err != nil {
			return false, err
		}
	}
	if o.Truncate && info.Size() > 0 {
		return true, fromHost(file.Truncate(0))
	}
	return true, nil
}
