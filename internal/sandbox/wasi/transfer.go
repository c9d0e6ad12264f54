package wasi

import "math"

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

func fdRead(p *Process, args []uint64) error {
	buffers, err := p.iovecs(args[1], args[2], args[3])
	if err != nil {
		return err
	}
	if d := p.descriptor(args[0]); d == nil || d.kind != kindStdin {
		return p.readFile(args[0], buffers, atCursor)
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
		return p.writeFile(args[0], buffers, atCursor)
	}
	return p.transfer(buffers, buffers.total, 0, func(chunk []byte) (int, error) {
		return len(chunk), p.guest.Output(int(d.kind-kindStdin), chunk)
	})
}

func fdPread(p *Process, args []uint64) error  { return p.transferAt(args, p.readFile) }
func fdPwrite(p *Process, args []uint64) error { return p.transferAt(args, p.writeFile) }

func (p *Process) transferAt(args []uint64, move func(fd uint64, buffers iovecs, offset int64) error) error {
	buffers, err := p.iovecs(args[1], args[2], args[4])
	if err != nil {
		return err
	}
	if args[3] > maxOffset {
		return errInvalid
	}
	return move(args[0], buffers, int64(args[3]))
}
