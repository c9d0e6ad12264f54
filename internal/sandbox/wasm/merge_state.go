package wasm

// encodeState writes the tables, the memory and the globals.
func (e *mergeEncoder) encodeState(w *writer) {
	tables, memories, globals := e.live[kindTable], e.live[kindMemory], e.live[kindGlobal]
	w.section(sectionTable, len(tables), func(w *writer, i int) {
		t := tables[i].owner.tables[tables[i].local]
		w.raw(t.refType)
		w.bounds(t.initial, t.max)
	})
	w.section(sectionMemory, len(memories), func(w *writer, i int) {
		w.bounds(memories[i].owner.InitialPages, memories[i].owner.MaxPages)
	})
	w.section(sectionGlobal, len(globals), func(w *writer, i int) {
		g := globals[i].owner.globals[globals[i].local]
		if globals[i].touched {
			w.raw(g.valueType, 1)
		} else {
			w.raw(g.valueType, 0)
		}
		e.encodeConstant(w, g.init)
	})
}

// encodeConstant writes an expression without the imported globals that it read.
func (e *mergeEncoder) encodeConstant(w *writer, c constant) {
	switch {
	case c.isFunc:
		w.indexed(opRefFunc, e.externs[c.value].index)
	case c.valueType == typeI32:
		w.i32Const(int32(c.value))
	case c.valueType == typeI64:
		w.i64Const(int64(c.value))
	default:
		w.raw(c.code...)
		return
	}
	w.raw(opEnd)
}

// encodeElements writes the live segments, and then one that declares the functions
// that ref.func names in code.
func (e *mergeEncoder) encodeElements(w *writer) {
	declared := element{declarative: true, refType: typeFuncRef}
	for _, x := range e.externs {
		if x.kind == kindFunc && x.touched {
			declared.functions = append(declared.functions, x.id)
		}
	}
	segments := e.live[kindElement]
	w.section(sectionElement, len(segments)+min(len(declared.functions), 1), func(w *writer, i int) {
		if i == len(segments) {
			e.encodeElement(w, declared)
			return
		}
		segment := segments[i].owner.elements[segments[i].local]
		if segment.active = segment.active && !segments[i].deferred(); segment.active {
			segment.table = segments[i].target().index
		}
		e.encodeElement(w, segment)
	})
}

func (e *mergeEncoder) encodeElement(w *writer, segment element) {
	const passive, active, declarative, expressions = 1, 2, 3, 4
	flags, entries := byte(passive), byte(kindFunc)
	switch {
	case segment.active:
		flags = active
	case segment.declarative:
		flags = declarative
	}
	if segment.expressions {
		flags, entries = flags|expressions, segment.refType
	}
	w.raw(flags)
	if segment.active {
		w.u32(segment.table)
		e.encodeConstant(w, constant{valueType: typeI32, value: uint64(segment.offset)})
	}
	w.raw(entries)
	w.length(len(segment.functions))
	for _, id := range segment.functions {
		switch {
		case !segment.expressions:
			w.u32(e.externs[id].index)
		case id == nullEntry:
			w.raw(opRefNull, segment.refType, opEnd)
		default:
			e.encodeConstant(w, constant{isFunc: true, value: uint64(id)})
		}
	}
}

func (e *mergeEncoder) encodeData(w *writer, i int) {
	const active, passive = 0, 1
	x := e.live[kindData][i]
	s := x.owner.segments[x.local]
	if s.active && !x.deferred() {
		w.raw(active)
		e.encodeConstant(w, constant{valueType: typeI32, value: uint64(s.offset)})
	} else {
		w.raw(passive)
	}
	w.sized(s.bytes)
}
