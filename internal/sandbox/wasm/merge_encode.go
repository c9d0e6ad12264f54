package wasm

import "encoding/binary"

// mergeEncoder writes the live definitions of a [Merger] as one module.
type mergeEncoder struct {
	*Merger
	live [kindType][]*Extern // without the imports
	typeTable
}

// Encode returns the merged module. Export n is named [Symbol](n), and its memory,
// if it has one, [MemoryExport]. The Merger cannot be used afterwards.
func (m *Merger) Encode() []byte {
	m.findLive()
	m.checkDeadCode()
	e := &mergeEncoder{Merger: m, typeTable: newTypeTable(nil)}
	e.number()
	if n := len(e.live[kindMemory]); n > 1 {
		refuse("it uses %d memories, and only one is supported; it is probably composed of several components, so load each as a tool of its own", n)
	}
	functions, start := e.live[kindFunc], e.startFunction()
	count := len(functions)
	if start != nil {
		count++
	}

	// All else comes before the types, since it adds to them.
	w := writer{data: make([]byte, 0, e.likelySize())}
	w.section(sectionImport, len(m.imports), func(w *writer, i int) {
		w.name(m.imports[i].Module)
		w.name(m.imports[i].Name)
		w.indexed(kindFunc, e.typeOf(m.imports[i].Signature))
	})
	w.section(sectionFunction, count, func(w *writer, i int) {
		if i < len(functions) {
			w.u32(e.typeOf(m.Signature(functions[i])))
		} else {
			w.u32(e.typeOf(Signature{}))
		}
	})
	e.encodeState(&w)
	e.encodeExports(&w)
	if start != nil {
		w.raw(sectionStart)
		w.sized(binary.AppendUvarint(nil, uint64(len(m.imports)+len(functions))))
	}
	e.encodeElements(&w)
	w.raw(sectionDataCount)
	w.sized(binary.AppendUvarint(nil, uint64(len(e.live[kindData]))))
	var code writer
	w.largeSection(sectionCode, count, func(w *writer, i int) {
		if i < len(functions) {
			code.data = code.data[:0]
			e.encodeBody(&code, functions[i])
			w.sized(code.data)
		} else {
			w.sized(start)
		}
	})
	w.largeSection(sectionData, len(e.live[kindData]), e.encodeData)
	e.encodeNames(&w, start != nil)

	merged := writer{data: []byte(header)}
	e.encodeTypes(&merged)
	return append(merged.data, w.data...)
}

// likelySize spares a large module from being copied again and again as it grows.
func (e *mergeEncoder) likelySize() int {
	const perEntry = 64 // mostly its name
	size := perEntry * len(e.externs)
	for _, function := range e.live[kindFunc] {
		size += len(function.body().code)
	}
	for _, segment := range e.live[kindData] {
		size += len(segment.owner.segments[segment.local].bytes)
	}
	return size
}

// largeSection is like section, but writes in place, after a length padded to five bytes.
func (w *writer) largeSection(id byte, count int, entry func(w *writer, i int)) {
	w.raw(id, 0x80, 0x80, 0x80, 0x80, 0)
	from := len(w.data)
	w.length(count)
	for i := range count {
		entry(w, i)
	}
	for n := range 5 {
		w.data[from-5+n] |= byte((len(w.data)-from)>>(7*n)) & 0x7f
	}
}

// number gives each live definition its index, in the order of definition.
func (e *mergeEncoder) number() {
	for _, x := range e.externs {
		switch {
		case x.owner == nil:
			x.index = x.local
		case x.live && !x.folded():
			x.index = uint32(len(e.live[x.kind]))
			if x.kind == kindFunc {
				x.index += uint32(len(e.imports))
			}
			e.live[x.kind] = append(e.live[x.kind], x)
		}
	}
}

// typeIn renumbers an instance's type. It remembers, since a long signature is slow to look up.
func (e *mergeEncoder) typeIn(owner *instance, local uint32) uint32 {
	index, ok := owner.typeIndices[local]
	if !ok {
		index = e.typeOf(owner.types[local])
		owner.typeIndices[local] = index
	}
	return index
}

// startFunction returns a body that does what instantiating each module in turn
// would: apply its deferred segments, and run its start function. It is nil if there is none.
func (e *mergeEncoder) startFunction() []byte {
	if e.starts == 0 {
		return nil
	}
	w := writer{data: []byte{0 /* locals */}}
	apply := func(segment *Extern, op uint16, offset uint32, length int) {
		if segment.live && segment.deferred() {
			w.i32Const(int32(offset))
			w.i32Const(0)
			w.i32Const(int32(length))
			w.raw(opPrefixMisc)
			w.indexed(byte(op), segment.index)
			w.u32(segment.target().index)
		}
	}
	for _, in := range e.instances {
		for n, segment := range in.spaces[kindElement] {
			apply(segment, opTableInit, in.elements[n].offset, len(in.elements[n].functions))
		}
		for n, segment := range in.spaces[kindData] {
			apply(segment, opMemoryInit, in.segments[n].offset, len(in.segments[n].bytes))
		}
		if in.start != nil {
			w.indexed(opCall, in.spaces[kindFunc][*in.start].index)
		}
	}
	return append(w.data, opEnd)
}

// encodeBody copies a function with its indices renumbered.
func (e *mergeEncoder) encodeBody(w *writer, function *Extern) {
	owner, b := function.owner, function.body()
	w.u32(b.groups)
	w.raw(b.locals...)
	r := reader{data: b.code}
	for len(function.relocations) > 0 {
		distance, kind := function.relocations.take()
		w.raw(r.bytes(uint32(distance))...)
		switch index := r.u32(); {
		case kind == kindBlockType:
			w.signed(int64(e.typeIn(owner, index)))
		case kind == kindType:
			w.u32(e.typeIn(owner, index))
		case owner.spaces[kind][index].folded():
			w.data = w.data[:len(w.data)-1] // the global.get
			w.i32Const(int32(owner.globals[index].init.value))
		default:
			w.u32(owner.spaces[kind][index].index)
		}
	}
	w.raw(b.code[r.pos:]...)
}

func (e *mergeEncoder) encodeExports(w *writer) {
	w.section(sectionExport, len(e.exports)+len(e.live[kindMemory]), func(w *writer, i int) {
		if i < len(e.exports) {
			w.name(Symbol(i))
			w.indexed(kindFunc, e.exports[i].index)
		} else {
			w.name(MemoryExport)
			w.indexed(kindMemory, 0)
		}
	})
}

func (e *mergeEncoder) encodeNames(w *writer, hasStart bool) {
	functions := e.live[kindFunc]
	count := len(functions)
	if hasStart {
		count++
	}
	var names writer
	names.name("name")
	names.section(functionNames, count, func(w *writer, i int) {
		w.length(len(e.imports) + i)
		if i < len(functions) {
			w.sized(functions[i].owner.name(functions[i].local))
		} else {
			w.name("start")
		}
	})
	w.raw(sectionCustom)
	w.sized(names.data)
}
