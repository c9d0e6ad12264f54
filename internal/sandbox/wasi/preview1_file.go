package wasi

import (
	"io"
	"math"
)

const (
	maxVectors = 1024 // IOV_MAX of POSIX systems
	vectorSize = 8
)

// iovecs is the list of buffers of a read or a write, checked to lie in the
// guest's memory.
type iovecs struct {
	view  view
	list  []byte
	total int64
	count []byte // where the number of bytes moved goes
}

func (p *Process) iovecs(address, length, countAddress uint64) (iovecs, error) {
	v := p.view()
	list, count := v.bytes(address, length*vectorSize), v.bytes(countAddress, 4)
	if v.err != nil {
		return iovecs{}, v.err
	}
	if length > maxVectors {
		return iovecs{}, errInvalid
	}
	if err := p.guest.Charge(int64(length) * bufferCost); err != nil {
		return iovecs{}, err
	}
	buffers := iovecs{view: v, list: list, count: count}
	for i := range int(length) {
		buffers.total += int64(len(buffers.at(i)))
	}
	if buffers.view.err == nil && buffers.total > math.MaxInt32 {
		return iovecs{}, errInvalid
	}
	return buffers, buffers.view.err
}

// at checks the buffer again, because a read can overwrite the list itself.
func (b *iovecs) at(i int) []byte {
	entry := b.list[i*vectorSize:]
	return b.view.bytes(uint64(le.Uint32(entry)), uint64(le.Uint32(entry[4:])))
}

// transfer moves up to limit bytes through move, and stores how many it moved.
// Each buffer that is not empty is a request of its own, at the given cost.
func (p *Process) transfer(buffers iovecs, limit, cost int64, move func([]byte) (int, error)) error {
	limit = min(limit, buffers.total)
	var done int64
	for i := 0; i < len(buffers.list)/vectorSize && done < limit; i++ {
		buffer := buffers.at(i)
		if buffers.view.err != nil {
			return buffers.view.err
		}
		buffer = buffer[:min(int64(len(buffer)), limit-done)]
		n, err := p.inChunks(buffer, cost, move)
		done += int64(n)
		if _, forGuest := asErrno(err); err != nil && (!forGuest || done == 0) {
			return err
		}
		if n < len(buffer) {
			break
		}
	}
	le.PutUint32(buffers.count, uint32(done))
	return nil
}

func (p *Process) allOf(buffers iovecs) mover {
	return func(cost int64, move func([]byte) (int, error)) error {
		return p.transfer(buffers, buffers.total, cost, move)
	}
}

func fdRead(p *Process, args []uint64) error {
	buffers, err := p.iovecs(args[1], args[2], args[3])
	if err != nil {
		return err
	}
	if d := p.descriptor(args[0]); d == nil || d.kind != kindStdin {
		return p.readFile(args[0], buffers.total, atCursor, p.allOf(buffers))
	}
	return p.transfer(buffers, int64(len(p.call.stdin)), 0, func(chunk []byte) (int, error) {
		n := copy(chunk, p.call.stdin)
		p.call.stdin = p.call.stdin[n:]
		return n, nil
	})
}

func fdWrite(p *Process, args []uint64) error {
	buffers, err := p.iovecs(args[1], args[2], args[3])
	if err != nil {
		return err
	}
	d := p.descriptor(args[0])
	if d == nil || d.kind != kindStdout && d.kind != kindStderr {
		return p.writeFile(args[0], buffers.total, atCursor, p.allOf(buffers))
	}
	return p.transfer(buffers, buffers.total, 0, func(chunk []byte) (int, error) {
		return len(chunk), p.guest.Output(int(d.kind-kindStdin), chunk)
	})
}

func fdPread(p *Process, args []uint64) error  { return p.transferAt(args, p.readFile) }
func fdPwrite(p *Process, args []uint64) error { return p.transferAt(args, p.writeFile) }

func (p *Process) transferAt(args []uint64, move func(fd uint64, length, offset int64, transfer mover) error) error {
	buffers, err := p.iovecs(args[1], args[2], args[4])
	if err != nil {
		return err
	}
	if args[3] > maxOffset {
		return errInvalid
	}
	return move(args[0], buffers.total, int64(args[3]), p.allOf(buffers))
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
	return p.Resize(args[0], args[1])
}

func fdAllocate(p *Process, args []uint64) error {
	if args[1] > maxOffset || args[2] > maxOffset {
		return errFileTooBig
	}
	return p.resize(args[0], args[1]+args[2], false)
}

// fdAdvise takes the hint and ignores it.
func fdAdvise(p *Process, args []uint64) error {
	_, err := p.file(args[0])
	return err
}

func fdSync(p *Process, args []uint64) error { return p.Sync(args[0]) }
