package wasm

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"strconv"
)

// Version changes whenever Parse or Rewrite would give another result for some
// binary, so that cached programs are made again. A tighter limit counts, since
// a cached program is not checked anew.
const Version = 2

// The names under which a rewritten module imports and exports. Function n of
// either list is named by [Symbol]. None of the original names is left, so
// none can collide.
const (
	ImportModule = "host"
	MemoryExport = "memory"
	MeterExport  = "meter"
)

// Symbol is the name of import or export n of a rewritten module.
func Symbol(n int) string { return strconv.Itoa(n) }

// The hooks that a rewritten module imports after its own imports.
const (
	// HookMeter (meter i64) -> i64 is called when a [Meter] has run out.
	HookMeter = iota
	// HookGrow (pages, current pages i32) -> i32 permits a memory.grow.
	HookGrow
	hookCount
)

var hookSignatures = [hookCount]Signature{HookMeter: {"I", "I"}, HookGrow: {"ii", "i"}}

// Program is a rewritten module, and what the host must know to run it. All
// instances of the module share one, so after [Program.Detach] it is read-only.
// Its fields are stored in the compile cache, by name: see [Version].
//
// Export n of the binary is Exports[n]; the added exports follow those.
type Program struct {
	Interface
	// Start is the export that was the start function, or -1. It no longer runs
	// by itself.
	Start int
	// Globals save and restore the mutable globals.
	Globals []GlobalGroup
	// Functions counts the original functions, imports included.
	Functions uint32
	// Overhead estimates an instance's memory outside its linear memory.
	Overhead int64

	Binary []byte `json:"-"` // the rewritten module
	Data   []byte `json:"-"` // the active data segments: offset, length, bytes
	Names  []byte `json:"-"` // the function names, as in the name section
}

// GlobalGroup is a pair of added exports: Save returns Words values of type
// i64, and Restore takes them back.
type GlobalGroup struct{ Save, Restore, Words int }

// ImportSignatures lists all that the rewritten module imports, hooks included.
func (p *Program) ImportSignatures() []Signature {
	signatures := make([]Signature, 0, len(p.Imports)+hookCount)
	for _, imported := range p.Imports {
		signatures = append(signatures, imported.Signature)
	}
	return append(signatures, hookSignatures[:]...)
}

// InitMemory writes the data segments into a new instance's memory. They are
// kept out of the binary because an instance made from a snapshot needs none.
func (p *Program) InitMemory(memory []byte) {
	for data := p.Data; len(data) > 0; {
		offset, length := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:])
		copy(memory[offset:], data[8:8+length])
		data = data[8+length:]
	}
}

// Parts splits the program into byte strings for the compile cache.
func (p *Program) Parts() ([][]byte, error) {
	facts, err := json.Marshal(p)
	return [][]byte{facts, p.Binary, p.Data, p.Names}, err
}

// FromParts joins what [Program.Parts] returned. It does not check the module
// again, so the parts must come from a store that nobody else can write.
func FromParts(parts [][]byte) (*Program, error) {
	if len(parts) != 4 {
		return nil, errors.New("a stored program has the wrong number of parts")
	}
	p := &Program{Binary: parts[1], Data: parts[2], Names: parts[3]}
	return p, json.Unmarshal(parts[0], p)
}

// Detach drops the binary once it is compiled, and copies the other parts, so that
// the larger buffers that they point into can be collected.
func (p *Program) Detach() {
	p.Binary, p.Data, p.Names = nil, bytes.Clone(p.Data), bytes.Clone(p.Names)
}
