package extism

import (
	"encoding/binary"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	bytesPerFuel = 4
	// hopeless is past every memory limit, and far from overflowing.
	hopeless = 1 << 40
)

// makeRoom reports whether the memory limit allows an arena of that footprint,
// with more bytes of variables.
func (s *session) makeRoom(footprint, more int64) (bool, error) {
	need := s.origin.arena.footprint(0) + s.origin.variables.size + footprint + s.variables.size + more
	if need <= s.held {
		return true, nil
	}
	fits, err := s.guest.Hold(need - s.held)
	if fits {
		s.held = need
	}
	return fits, err
}

// copyOrigin gives the call its own copy of the blocks that start-up left.
func (s *session) copyOrigin() error {
	footprint := s.origin.arena.footprint(0)
	if err := s.needRoom(footprint, 0); err != nil {
		return err
	}
	s.arena.become(&s.origin.arena)
	return s.guest.Charge(int64(s.arena.top) / bytesPerFuel)
}

// needRoom is makeRoom for where the plugin cannot be told of a refusal.
func (s *session) needRoom(footprint, more int64) error {
	if fits, err := s.makeRoom(footprint, more); fits || err != nil {
		return err
	}
	return errNoRoom()
}

// allocate returns a new block's handle, or 0 for no bytes or no room.
func (s *session) allocate(length uint64) (uint64, error) {
	if length == 0 {
		return 0, nil
	}
	length = min(length, hopeless)
	if address := s.arena.reuse(length); address != 0 {
		return address, nil
	}
	if fits, err := s.makeRoom(s.arena.footprint(capacity(length)), 0); !fits {
		return 0, err
	}
	if err := s.guest.Charge(int64(length) / bytesPerFuel); err != nil {
		return 0, err
	}
	return s.arena.extend(length), nil
}

// give puts bytes in a new block. A plugin would take the null handle for an
// answer, so a lack of room ends the call.
func (s *session) give(data []byte) (uint64, error) {
	handle, err := s.allocate(uint64(len(data)))
	if err != nil {
		return 0, err
	}
	if handle == 0 && len(data) > 0 {
		return 0, errNoRoom()
	}
	s.arena.write(handle, data)
	return handle, s.guest.Charge(int64(len(data)) / bytesPerFuel)
}

func errNoRoom() error {
	return abi.Errorf(abi.OutOfMemory, "the tool ran out of memory: the plugin's own memory, its input, blocks and variables are together over the memory limit")
}

// peek returns a copy of a block, which is empty if the handle is not live.
func (s *session) peek(handle uint64) ([]byte, error) {
	length := s.arena.length(handle)
	if length > uint64(s.MaxMessage) {
		return nil, abi.Errorf(abi.TooLarge, "the plugin sent %s to the host; the message limit is %s", text.SizeOver(int64(length), s.MaxMessage), text.Size(s.MaxMessage))
	}
	return s.copyOut(span{handle, length})
}

// take is peek for a block that the host must free.
func (s *session) take(handle uint64) ([]byte, error) {
	data, err := s.peek(handle)
	s.arena.free(handle)
	return data, err
}

func (s *session) copyOut(from span) ([]byte, error) {
	if from.length == 0 {
		return nil, nil
	}
	if !s.arena.holds(from.address, from.length) {
		return nil, errOutside(from)
	}
	data := make([]byte, from.length)
	s.arena.read(from.address, data)
	return data, s.guest.Charge(int64(len(data)))
}

func errOutside(at span) error {
	return abi.Errorf(abi.Trap, "the plugin used %d bytes at address %d, outside all that it has allocated", at.length, at.address)
}

// loadWord and its kin are called for every eight bytes that a plugin moves.
func (s *session) loadWord(stack []uint64) error {
	address := stack[0]
	if !s.arena.holds(address, 8) {
		return errOutside(span{address, 8})
	}
	stack[0] = s.word(address)
	return nil
}

func (s *session) word(address uint64) uint64 {
	if part := s.arena.part(address, 8); len(part) == 8 {
		return binary.LittleEndian.Uint64(part)
	}
	var word [8]byte
	s.arena.read(address, word[:])
	return binary.LittleEndian.Uint64(word[:])
}

func (s *session) storeWord(stack []uint64) error {
	address := stack[0]
	if !s.arena.holds(address, 8) {
		return errOutside(span{address, 8})
	}
	if part := s.arena.part(address, 8); len(part) == 8 {
		binary.LittleEndian.PutUint64(part, stack[1])
		return nil
	}
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], stack[1])
	s.arena.write(address, word[:])
	return nil
}

func (s *session) loadByte(stack []uint64) error {
	if !s.arena.holds(stack[0], 1) {
		return errOutside(span{stack[0], 1})
	}
	stack[0] = uint64(s.arena.part(stack[0], 1)[0])
	return nil
}

func (s *session) storeByte(stack []uint64) error {
	if !s.arena.holds(stack[0], 1) {
		return errOutside(span{stack[0], 1})
	}
	s.arena.part(stack[0], 1)[0] = byte(stack[1])
	return nil
}

// loadInput reads zeros past the input's end, as Extism does.
func (s *session) loadInput(offset, size uint64) uint64 {
	switch {
	case offset >= s.input.length:
		return 0
	case size == 8 && s.input.length-offset >= 8:
		return s.word(s.input.address + offset)
	}
	var word [8]byte
	s.arena.read(s.input.address+offset, word[:min(size, s.input.length-offset)])
	return binary.LittleEndian.Uint64(word[:])
}

// point sets the input or the output.
func (s *session) point(which *span, stack []uint64) error {
	to := span{stack[0], stack[1]}
	if to.length > 0 && !s.arena.holds(to.address, to.length) {
		return errOutside(to)
	}
	*which = to
	return nil
}
