package wasm

// immediate is an index in an instruction that merging must renumber.
type immediate struct {
	kind     byte
	index    uint32
	from, to int // in the function's code
}

// indices appends those of an instruction that the decoder has checked.
func (in *instruction) indices(code []byte, list []immediate) []immediate {
	var kinds []byte
	switch in.op {
	case opCall, opRefFunc:
		kinds = []byte{kindFunc}
	case opGlobalGet, opGlobalSet:
		kinds = []byte{kindGlobal}
	case opCallIndirect:
		kinds = []byte{kindType, kindTable}
	case opTableGet, opTableSet, opTableGrow, opTableSize, opTableFill:
		kinds = []byte{kindTable}
	case opTableCopy:
		kinds = []byte{kindTable, kindTable}
	case opTableInit:
		kinds = []byte{kindElement, kindTable}
	case opElemDrop:
		kinds = []byte{kindElement}
	case opMemoryInit, opDataDrop:
		kinds = []byte{kindData}
	case opBlock, opLoop, opIf:
		r := reader{data: code, pos: in.from + 1}
		if index := r.signed(33); index >= 0 {
			return append(list, immediate{kindType, uint32(index), in.from + 1, r.pos})
		}
		return list
	default:
		return list
	}
	r := reader{data: code, pos: in.from + 1}
	if in.op>>8 == opPrefixMisc {
		r.u32()
	}
	for _, kind := range kinds {
		from := r.pos
		index := r.u32()
		list = append(list, immediate{kind, index, from, r.pos})
	}
	return list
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

func (m *Merger) followCode(function *Extern) {
	owner, b := function.owner, function.body()
	if owner.glue != nil && owner.glue.Refusal != "" {
		refuse("%s", owner.glue.Refusal)
	}
	var in instruction
	var buffer [2]immediate
	for d := owner.decode(b); d.next(&in); {
		if in.usesMemory() {
			m.Keep(owner.spaces[kindMemory][0])
		}
		for _, o := range in.indices(b.code, buffer[:0]) {
			if o.kind == kindType {
				continue
			}
			e := owner.spaces[o.kind][o.index]
			m.Keep(e)
			switch {
			case in.op == opGlobalSet && !owner.globals[o.index].mutable:
				d.fail("it sets global %d, which is immutable", o.index)
			case in.op == opGlobalSet, in.op == opRefFunc, o.kind == kindTable && in.op != opCallIndirect:
				e.touched = true
			}
		}
	}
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
