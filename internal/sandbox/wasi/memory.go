package wasi

import (
	"encoding/binary"

	"github.com/wasmtool/wasmtool/abi"
)

var le = binary.LittleEndian

// view hands out parts of a guest's memory. It keeps the first failure, so
// that a handler can take all of its pointers and then check once.
type view struct {
	memory []byte
	err    error
}

func (p *Process) view() view { return view{memory: p.guest.Memory()} }

// bytes takes a 32-bit address and a size of well under 64 bits.
func (v *view) bytes(address, size uint64) []byte {
	end := address + size
	if end <= uint64(len(v.memory)) {
		return v.memory[address:end:end]
	}
	if v.err == nil {
		v.err = abi.Errorf(abi.Trap, "a WASI function was given %d bytes at address %d, outside the memory of %d bytes",
			size, address, len(v.memory))
	}
	return nil
}

// inChunks charges for each piece of buffer, its bytes and cost, and then hands it to work. It
// stops at the first piece that is not done in full.
func (p *Process) inChunks(buffer []byte, cost int64, work func([]byte) (int, error)) (int, error) {
	done := 0
	for done < len(buffer) {
		chunk := buffer[done:min(len(buffer), done+chunkSize)]
		if err := p.guest.Charge(cost + int64(len(chunk))); err != nil {
			return done, err
		}
		n, err := work(chunk)
		done += n
		if err != nil || n < len(chunk) {
			return done, err
		}
	}
	return done, nil
}
