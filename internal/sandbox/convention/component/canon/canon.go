// Package canon is the canonical ABI of components, and our JSON form of their values.
//
// A value has three forms. In the guest it is a few core values ("flat") or bytes in
// memory. On the host it is a [wit.Value]. For a caller it is JSON:
//
//	JSON  --FromJSON-->  wit.Value  --Lowering-->  guest
//	JSON  <-AppendJSON-  wit.Value  <----Lift----  guest
//
// The guest chooses every pointer and length, and a type may be far larger than the
// bytes that describe it. So each step checks what it reads, and pays a [Budget] for
// what it produces. A guest that breaks the ABI gets an error with the code abi.Trap.
package canon

import (
	"encoding/binary"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// Guest is the part of convention.Guest that moving values needs.
type Guest interface {
	Memory() []byte
	Charge(work int64) error
	Hold(bytes int64) (bool, error)
	Buffer(bytes int64) error
}

// Options say where the values of one function live in the guest.
type Options struct {
	Guest    Guest
	Handles  *Table
	Encoding wit.Encoding
}

func trap(format string, args ...any) error {
	return abi.Errorf(abi.Trap, "the component "+format, args...)
}

// place is where a value begins: in the first of some core values, or else at an
// address whose range has been checked. One walk over a type thus serves both forms.
//
// Floats travel as their bits, so the cases of a variant can share a core value by
// plain truncation and zero extension.
type place struct {
	flat    []uint64
	address int64
}

// after skips a part that takes that many bytes, or that many core values.
func (p place) after(size int64, values int) place {
	if p.flat != nil {
		return place{flat: p.flat[values:]}
	}
	return place{address: p.address + size}
}

func (p place) aligned(t *wit.Type) place {
	p.address = wit.AlignTo(p.address, t.Align)
	return p
}

// read returns a number of size bytes. A core value has at least four.
func (p place) read(memory []byte, size int64) uint64 {
	switch {
	case p.flat != nil && size == 8:
		return p.flat[0]
	case p.flat != nil:
		return uint64(uint32(p.flat[0]))
	}
	var word [8]byte
	copy(word[:size], memory[p.address:])
	return binary.LittleEndian.Uint64(word[:])
}

func (p place) write(memory []byte, size int64, bits uint64) {
	switch {
	case p.flat != nil && size == 8:
		p.flat[0] = bits
	case p.flat != nil:
		p.flat[0] = uint64(uint32(bits))
	default:
		var word [8]byte
		binary.LittleEndian.PutUint64(word[:], bits)
		copy(memory[p.address:], word[:size])
	}
}

// checkRange traps unless the guest's pointer is aligned and has size bytes behind it.
func checkRange(memory []byte, pointer, align, size int64) error {
	switch {
	case pointer%align != 0:
		return trap("gave the address %d for a value that must be aligned to %d bytes", pointer, align)
	case size > int64(len(memory))-pointer:
		return trap("gave %d bytes at address %d, outside its memory of %d bytes", size, pointer, len(memory))
	}
	return nil
}
