package wasm

import (
	"encoding/binary"
	"slices"
)

// relocations says where a function's code has indices that merging must renumber, which
// spares decoding it a second time. To stay smaller than the code, each is one varint:
// the distance from the end of the previous index, and the kind in the low bits.
type relocations []byte

const relocationKindBits = 3

func (r *relocations) add(distance int, kind byte) {
	*r = binary.AppendUvarint(*r, uint64(distance)<<relocationKindBits|uint64(kind))
}

// take removes the first.
func (r *relocations) take() (distance int, kind byte) {
	entry, n := binary.Uvarint(*r)
	*r = (*r)[n:]
	return int(entry >> relocationKindBits), byte(entry & (1<<relocationKindBits - 1))
}

// indexKinds appends the kind of each index that follows the opcode and must be renumbered.
func (in *instruction) indexKinds(code, kinds []byte) []byte {
	switch in.op {
	case opCall, opRefFunc:
		return append(kinds, kindFunc)
	case opGlobalGet, opGlobalSet:
		return append(kinds, kindGlobal)
	case opCallIndirect:
		return append(kinds, kindType, kindTable)
	case opTableGet, opTableSet, opTableGrow, opTableSize, opTableFill:
		return append(kinds, kindTable)
	case opTableCopy:
		return append(kinds, kindTable, kindTable)
	case opTableInit:
		return append(kinds, kindElement, kindTable)
	case opElemDrop:
		return append(kinds, kindElement)
	case opMemoryInit, opDataDrop:
		return append(kinds, kindData)
	case opBlock, opLoop, opIf:
		if first := code[in.from+1]; first < typeEmpty || first >= 0x80 { // the other bytes are value types
			return append(kinds, kindBlockType)
		}
	}
	return kinds
}

func (in *instruction) usesMemory() bool {
	switch in.op {
	case opMemorySize, opMemoryGrow, opMemoryInit, opMemoryCopy, opMemoryFill:
		return true
	}
	return in.accessesMemory()
}

// Keep puts a definition into the merged module even if no code uses it, as for
// a memory that the host reads.
func (m *Merger) Keep(e *Extern) {
	if !e.live {
		e.live, m.pending = true, append(m.pending, e)
	}
}

// findLive marks all that can be reached from what is kept.
func (m *Merger) findLive() {
	for len(m.pending) > 0 {
		e := m.pending[len(m.pending)-1]
		m.pending = m.pending[:len(m.pending)-1]
		for _, needed := range e.needs {
			m.Keep(needed)
		}
		switch {
		case e.owner == nil:
		case e.kind == kindFunc:
			m.followCode(e)
		case e.kind == kindGlobal && e.owner.globals[e.local].init.isFunc:
			m.Keep(m.externs[e.owner.globals[e.local].init.value])
		case e.kind == kindElement:
			for _, id := range e.owner.elements[e.local].functions {
				if id != nullEntry {
					m.Keep(m.externs[id])
				}
			}
		}
	}
}

// followCode keeps what a function refers to, and notes its relocations.
func (m *Merger) followCode(function *Extern) {
	owner, b := function.owner, function.body()
	if owner.glue != nil && owner.glue.Refusal != "" {
		refuse("%s", owner.glue.Refusal)
	}
	var in instruction
	var buffer [2]byte
	r, previous := reader{data: b.code}, 0
	for d := owner.decode(b); d.next(&in); {
		if in.usesMemory() {
			m.Keep(owner.spaces[kindMemory][0])
		}
		if in.to == in.from+1 { // the commonest instructions have no immediates
			continue
		}
		if r.pos = in.from + 1; in.op>>8 == opPrefixMisc {
			r.u32()
		}
		for _, kind := range in.indexKinds(b.code, buffer[:0]) {
			m.scratch.add(r.pos-previous, kind)
			index := r.u32()
			if previous = r.pos; kind >= kindType {
				continue
			}
			e := owner.spaces[kind][index]
			m.Keep(e)
			switch {
			case in.op == opGlobalSet && !owner.globals[index].mutable:
				d.fail("it sets global %d, which is immutable", index)
			case in.op == opGlobalSet, in.op == opRefFunc, kind == kindTable && in.op != opCallIndirect:
				e.touched = true
			}
		}
	}
	function.relocations, m.scratch = slices.Clone(m.scratch), m.scratch[:0]
}

// checkDeadCode decodes the functions that findLive has not, which checks their indices.
func (m *Merger) checkDeadCode() {
	var in instruction
	for _, e := range m.externs {
		if e.kind == kindFunc && e.owner != nil && !e.live {
			for d := e.owner.decode(e.body()); d.next(&in); {
			}
		}
	}
}

// folded reports whether a global is an i32 that no live code sets, so that reading
// it can become a constant. Shared libraries keep hundreds of addresses in such globals.
func (e *Extern) folded() bool {
	return e.kind == kindGlobal && !e.touched && e.owner.globals[e.local].valueType == typeI32
}
