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
	// atEnd stands for the file's size.
	atEnd = -2
)

// A mover passes each of a request's buffers through move, at the given cost apiece.
type mover func(cost int64, move func([]byte) (int, error)) error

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

func (p *Process) readFile(fd uint64, length, offset int64, transfer mover) error {
	d, err := p.file(fd)
	if err != nil {
		return err
	}
	if !d.readable {
		return errBadFile
	}
	var source io.Reader = d.file
	if offset != atCursor {
		source = io.NewSectionReader(d.file, offset, length)
	}
	return transfer(systemCost, func(chunk []byte) (int, error) {
		n, err := source.Read(chunk)
		if errors.Is(err, io.EOF) {
			return n, nil
		}
		return n, fromHost(err)
	})
}

// writeFile writes all or, past the limit, nothing. The hole that a write
// leaves beyond the end of the file counts as written.
func (p *Process) writeFile(fd uint64, length, offset int64, transfer mover) error {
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
	if offset == atEnd {
		offset = size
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
	if length > 0 {
		if err := p.chargeWrite(d.path, length+min(max(offset-size, 0), maxOffset)); err != nil {
			return err
		}
	}
	cost := int64(2 * systemCost)
	if d.flags&flagsSync != 0 {
		cost = syncCost
	}
	return transfer(cost, func(chunk []byte) (int, error) {
		n, err := target.Write(chunk)
		return n, fromHost(err)
	})
}

// ReadAt fills as much of buffer as the file has from that offset on.
func (p *Process) ReadAt(fd uint64, buffer []byte, offset uint64) (n int, err error) {
	if offset > maxOffset {
		return 0, errInvalid
	}
	err = p.readFile(fd, int64(len(buffer)), int64(offset), p.oneBuffer(buffer, &n))
	return n, err
}

// WriteAt writes data at that offset.
func (p *Process) WriteAt(fd uint64, data []byte, offset uint64) error {
	if offset > maxOffset {
		return errInvalid
	}
	return p.writeFile(fd, int64(len(data)), int64(offset), p.oneBuffer(data, new(int)))
}

// Append writes data at the end of a file, as one step for all of the tool's instances.
func (p *Process) Append(fd uint64, data []byte) error {
	return p.withChangeLock(func() error { return p.writeFile(fd, int64(len(data)), atEnd, p.oneBuffer(data, new(int))) })
}

func (p *Process) oneBuffer(buffer []byte, moved *int) mover {
	return func(cost int64, move func([]byte) (int, error)) (err error) {
		*moved, err = p.inChunks(buffer, cost, move)
		return err
	}
}

// Resize cuts a file off, or extends it with zeros.
func (p *Process) Resize(fd, size uint64) error { return p.resize(fd, size, true) }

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

// Sync flushes a file that is open for writing, or a directory that can change.
func (p *Process) Sync(fd uint64) error {
	d := p.descriptor(fd)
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
