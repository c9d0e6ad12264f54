package wasi

import (
	"io"
	"os"
)

const (
	openCreate    = 1 << 0
	openDirectory = 1 << 1
	openExclusive = 1 << 2
	openTruncate  = 1 << 3

	// openAttempts bounds the retries when the host replaces a file as it is opened.
	openAttempts = 16
)

// openRequest is what path_open was asked for.
type openRequest struct {
	create, dir, exclusive, truncate bool
	read, write                      bool
	flags                            uint16
	// uncounted is set where the file does not become one more of the guest's descriptors.
	uncounted bool
}

func parseOpenRequest(args []uint64) openRequest {
	how, rights := args[4], args[5]
	return openRequest{
		create:    how&openCreate != 0,
		dir:       how&openDirectory != 0,
		exclusive: how&openCreate != 0 && how&openExclusive != 0,
		truncate:  how&openTruncate != 0,
		read:      rights&rightRead != 0 || rights&rightWrite == 0,
		// Some libraries ask for every right when they open a directory to list it.
		write: rights&rightWrite != 0 && (how&openDirectory == 0 || rights&rightList == 0),
		flags: uint16(args[7] & flagsAll),
	}
}

func (o openRequest) changes() bool { return o.create || o.truncate || o.write }

// hostFlags never holds O_TRUNC: a file is emptied only once it has been checked.
func (o openRequest) hostFlags(isNew bool) int {
	flags := os.O_RDONLY
	switch {
	case (o.write || o.truncate) && o.read:
		flags = os.O_RDWR
	case o.write:
		flags = os.O_WRONLY
	}
	if isNew {
		flags |= os.O_CREATE | os.O_EXCL
	}
	if o.flags&flagAppend != 0 && o.write && !o.truncate { // Windows cannot truncate what is open for appending
		flags |= os.O_APPEND
	}
	if o.flags&flagsSync != 0 {
		flags |= os.O_SYNC
	}
	return flags
}

func pathOpen(p *Process, args []uint64) error {
	if parseOpenRequest(args).changes() {
		return withChangeLock(openArgument)(p, args)
	}
	return openArgument(p, args)
}

func openArgument(p *Process, args []uint64) error {
	v := p.view()
	result := v.bytes(args[8], 4)
	if v.err != nil {
		return v.err
	}
	o := parseOpenRequest(args)
	how := resolveMode{follow: args[1]&lookupFollow != 0 && !o.exclusive, mayBeNew: o.create, willChange: o.changes()}
	for range openAttempts {
		at, err := p.resolveArgument(args[0], args[2], args[3], how)
		if err != nil {
			return err
		}
		d, err := p.open(at, o)
		if err != nil {
			return err
		}
		if d.kind != kindClosed {
			le.PutUint32(result, p.install(d))
			return nil
		}
	}
	return errBusy
}

// open returns a closed descriptor if the file has changed since it was resolved.
func (p *Process) open(at resolvedPath, o openRequest) (descriptor, error) {
	if err := p.checkOpenRequest(at, o); err != nil {
		return descriptor{}, err
	}
	if at.isDir() {
		return descriptor{kind: kindDir, path: at.path, flags: o.flags, inTmp: at.mount.isTmp()}, nil
	}
	charge, flags := p.chargeFor, o.hostFlags(!at.exists())
	if o.create || o.truncate {
		charge = p.chargeForChange
	}
	if err := charge(at); err != nil {
		return descriptor{}, err
	}
	file, err := p.files(at.mount).openFile(at.name, flags)
	if os.IsExist(err) && !o.exclusive {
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
		kind: kindFile, path: at.path, flags: o.flags, file: file, readable: o.read, writable: o.write,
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
	again, err := p.open(at, openRequest{read: d.readable, write: true, flags: d.flags &^ flagAppend, uncounted: true})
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

func (p *Process) checkOpenRequest(at resolvedPath, o openRequest) error {
	switch {
	case o.dir && (o.create || o.truncate):
		return errInvalid
	case at.exists() && o.exclusive:
		return errExists
	case at.isLink():
		return errLoop
	case o.changes() && (at.isDir() || at.wantDir):
		return errIsDir
	case o.dir && !at.isDir():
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
func (p *Process) accept(file openFile, at resolvedPath, o openRequest) (same bool, err error) {
	info, err := file.Stat()
	if err != nil {
		return false, fromHost(err)
	}
	if !info.Mode().IsRegular() || at.exists() && !sameFile(info, at.info) {
		return false, nil
	}
	if o.write || o.truncate {
		if err := p.mayRewrite(at, info); err != nil {
			return false, err
		}
	}
	if o.truncate && info.Size() > 0 {
		return true, fromHost(file.Truncate(0))
	}
	return true, nil
}
