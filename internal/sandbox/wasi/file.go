package wasi

import (
	"errors"
	"io"
)

const (
	// maxOffset leaves room to add any length without overflow.
	maxOffset = 1 << 61
	// atCursor stands for the file's own position, in place of an offset.
	atCursor = -1
)

// file returns the regular file that fd names, and pays for using it.
func (p *Process) file(fd uint64) (*descriptor, error) {
	d := p.descriptor(fd)
	switch {
	case d == nil:
		return nil, errBadFile
	case d.kind == kindDir:
		return nil, errIsDir
	case d.kind != kindFile:
		return nil, errIllegalSeek
	}
	return d, p.guest.Charge(systemCost)
}

// writableFile also returns the file's size.
func (p *Process) writableFile(fd uint64) (*descriptor, int64, error) {
	d, err := p.file(fd)
	if err != nil {
		return nil, 0, err
	}
	if !d.writable {
		return nil, 0, errBadFile
	}
	info, err := d.file.Stat()
	if err != nil {
		return nil, 0, fromHost(err)
	}
	return d, info.Size(), nil
}

func (p *Process) readFile(fd uint64, buffers iovecs, offset int64) error {
	d, err := p.file(fd)
	if err != nil {
		return err
	}
	if !d.readable {
		return errBadFile
	}
	var source io.Reader = d.file
	if offset != atCursor {
		source = io.NewSectionReader(d.file, offset, buffers.total)
	}
	return p.transfer(buffers, buffers.total, systemCost, func(chunk []byte) (int, error) {
		n, err := source.Read(chunk)
		if errors.Is(err, io.EOF) {
			return n, nil
		}
		return n, fromHost(err)
	})
}

// writeFile writes all or, past the limit, nothing. The hole that a write
// leaves beyond the end of the file counts as written.
func (p *Process) writeFile(fd uint64, buffers iovecs, offset int64) error {
	d, size, err := p.writableFile(fd)
	if err != nil {
		return err
	}
	if d.flags&flagAppend != 0 && offset != atCursor {
		// As on Linux, the bytes go to the end and the cursor stays.
		cursor, err := d.file.Seek(0, io.SeekCurrent)
		if err != nil {
			return fromHost(err)
		}
		defer func() { _, _ = d.file.Seek(cursor, io.SeekStart) }() // it was there before
	}
	var target io.Writer = d.file
	switch {
	case d.flags&flagAppend != 0:
		offset, err = d.file.Seek(0, io.SeekEnd)
	case offset == atCursor:
		offset, err = d.file.Seek(0, io.SeekCurrent)
	default:
		target = io.NewOffsetWriter(d.file, offset)
	}
	if err != nil {
		return fromHost(err)
	}
	if buffers.total > 0 {
		if err := p.chargeWrite(d.path, buffers.total+min(max(offset-size, 0), maxOffset)); err != nil {
			return err
		}
	}
	cost := int64(2 * systemCost)
	if d.flags&flagsSync != 0 {
		cost = syncCost
	}
	return p.transfer(buffers, buffers.total, cost, func(chunk []byte) (int, error) {
		n, err := target.Write(chunk)
		return n, fromHost(err)
	})
}

func fdSeek(p *Process, args []uint64) error {
	return p.seek(args[0], int64(args[1]), args[2], args[3])
}

func fdTell(p *Process, args []uint64) error { return p.seek(args[0], 0, io.SeekCurrent, args[1]) }

// seek takes whence as it comes: WASI and package io number it alike.
func (p *Process) seek(fd uint64, offset int64, whence, address uint64) error {
	v := p.view()
	result := v.bytes(address, 8)
	if v.err != nil {
		return v.err
	}
	d, err := p.file(fd)
	if err != nil {
		return err
	}
	if whence > io.SeekEnd {
		return errInvalid
	}
	position, err := d.file.Seek(offset, int(whence))
	if err != nil {
		return fromHost(err)
	}
	le.PutUint64(result, uint64(position))
	return nil
}

func fdFilestatSetSize(p *Process, args []uint64) error {
	return p.resize(args[0], args[1], true)
}

func fdAllocate(p *Process, args []uint64) error {
	if args[1] > maxOffset || args[2] > maxOffset {
		return errFileTooBig
	}
	return p.resize(args[0], args[1]+args[2], false)
}

func (p *Process) resize(fd, wanted uint64, mayShrink bool) error {
	d, size, err := p.writableFile(fd)
	switch {
	case err != nil:
		return err
	case wanted > maxOffset:
		return errFileTooBig
	case int64(wanted) <= size && !mayShrink:
		return nil
	}
	if err := p.chargeWrite(d.path, max(int64(wanted)-size, 0)); err != nil {
		return err
	}
	if err := p.guest.Charge(changeCost); err != nil {
		return err
	}
	return fromHost(d.file.Truncate(int64(wanted)))
}

// fdAdvise takes the hint and ignores it.
func fdAdvise(p *Process, args []uint64) error {
	_, err := p.file(args[0])
	return err
}

// fdSync flushes a file that is open for writing, or a directory that can change.
func fdSync(p *Process, args []uint64) error {
	d := p.descriptor(args[0])
	switch {
	case d == nil:
		return errBadFile
	case d.kind == kindDir:
		return p.syncDir(d)
	case !d.writable:
		return nil
	}
	if err := p.guest.Charge(syncCost); err != nil {
		return err
	}
	return fromHost(d.file.Sync())
}

func (p *Process) syncDir(d *descriptor) error {
	at, err := p.resolveDescriptor(d)
	if err != nil || at.mount == nil || !at.mount.write || !directoriesSync {
		return err
	}
	if err := p.guest.Charge(syncCost); err != nil {
		return err
	}
	dir, err := p.openDir(at)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	return fromHost(dir.Sync())
}
