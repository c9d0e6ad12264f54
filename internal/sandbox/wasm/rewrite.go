package wasm

import (
	"encoding/binary"
	"slices"
)

// rewriter holds the index spaces of the module that is being written. Whatever
// it adds goes at the end of its space, except for the hooks: those are
// imports, and so shift the module's own functions.
type rewriter struct {
	*Module
	typeTable
	added   []addedFunction
	exports []uint32

	meter        uint32            // the global
	refuel, grow uint32            // the added functions that call the hooks
	fill, copy   uint32            // those that stand for the bulk instructions
	initFrom     map[uint32]uint32 // the same, by data segment
	// references are the functions that ref.func names in code. wazero allocates
	// on each ref.func and never frees, so each is read from a global instead.
	references      []uint32
	referenceGlobal map[uint32]uint32
}

// addedFunction is a function that the rewriter wrote. It is not metered.
type addedFunction struct {
	typeIndex uint32
	code      []byte
}

// Rewrite returns a module that behaves as m does, but counts its fuel and
// stack in a [Meter], asks before its memory grows, has bounded tables, and
// can have its globals saved and restored.
func (m *Module) Rewrite() *Program {
	r := &rewriter{
		Module: m, typeTable: newTypeTable(slices.Clone(m.types)),
		meter: uint32(len(m.globals)), referenceGlobal: map[uint32]uint32{}, initFrom: map[uint32]uint32{},
	}
	p := &Program{Interface: m.Interface, Start: -1, Functions: uint32(len(m.functions)), Names: m.names}
	for _, function := range m.exported {
		r.export(r.newIndex(function))
	}
	if m.start != nil {
		p.Start = r.export(r.newIndex(*m.start))
	}
	r.addHookCallers()
	r.addBulkFunctions()
	p.Globals = r.addGlobalGroups()
	p.Binary = r.encode(p.ImportSignatures())
	p.Overhead = r.overhead()
	for _, s := range m.segments {
		if s.active {
			p.Data = binary.LittleEndian.AppendUint32(p.Data, s.offset)
			p.Data = binary.LittleEndian.AppendUint32(p.Data, uint32(len(s.bytes)))
			p.Data = append(p.Data, s.bytes...)
		}
	}
	return p
}

// newIndex maps a function's original index to its index in the rewritten module.
func (r *rewriter) newIndex(function uint32) uint32 {
	if int(function) < len(r.Imports) {
		return function
	}
	return function + hookCount
}

func (r *rewriter) hook(n int) uint32 { return uint32(len(r.Imports) + n) }

func (r *rewriter) add(signature Signature, code writer, localTypes ...byte) (function uint32) {
	var body writer
	body.length(len(localTypes))
	for _, t := range localTypes {
		body.raw(1, t)
	}
	body.raw(code.data...)
	body.raw(opEnd)
	r.added = append(r.added, addedFunction{r.typeOf(signature), body.data})
	return uint32(len(r.functions) + hookCount + len(r.added) - 1)
}

func (r *rewriter) export(function uint32) int {
	r.exports = append(r.exports, function)
	return len(r.exports) - 1
}

func (r *rewriter) referenceGlobalFor(function uint32) uint32 {
	index, ok := r.referenceGlobal[function]
	if !ok {
		index = r.meter + 1 + uint32(len(r.references))
		r.references, r.referenceGlobal[function] = append(r.references, function), index
	}
	return index
}

// overhead estimates the bytes that an engine holds for an instance, apart from
// its linear memory.
func (r *rewriter) overhead() int64 {
	const perInstance, perSlot, perEntry, perGlobal = 64 << 10, 16, 64, 128
	total := perInstance + perGlobal*int64(len(r.globals)+len(r.references))
	for _, t := range r.tables {
		total += perSlot * int64(t.max)
	}
	for _, e := range r.elements {
		total += perEntry * int64(len(e.functions))
	}
	return total
}

func (r *rewriter) encode(imports []Signature) []byte {
	// Code and imports come first, since they add types and globals.
	var code, importSection writer
	in := instrumenter{meterWriter: meterWriter{module: r}}
	o := newOptimiser(r.Module)
	code.section(sectionCode, len(r.bodies)+len(r.added), func(w *writer, i int) {
		if i < len(r.bodies) {
			in.instrument(w, o.optimise(i), r.signature(uint32(len(r.Imports)+i)))
		} else {
			w.sized(r.added[i-len(r.bodies)].code)
		}
	})
	importSection.section(sectionImport, len(imports), func(w *writer, i int) {
		w.name(ImportModule)
		w.name(Symbol(i))
		w.indexed(kindFunc, r.typeOf(imports[i]))
	})

	w := writer{data: []byte(header)}
	r.encodeTypes(&w)
	w.raw(importSection.data...)
	w.section(sectionFunction, len(r.bodies)+len(r.added), func(w *writer, i int) {
		if i < len(r.bodies) {
			w.u32(r.functions[len(r.Imports)+i])
		} else {
			w.u32(r.added[i-len(r.bodies)].typeIndex)
		}
	})
	w.section(sectionTable, len(r.tables), func(w *writer, i int) {
		w.raw(r.tables[i].refType)
		w.bounds(r.tables[i].initial, r.tables[i].max)
	})
	// A module without a memory gets an empty one, which its code cannot name.
	w.section(sectionMemory, 1, func(w *writer, _ int) { w.bounds(r.InitialPages, r.MaxPages) })
	w.section(sectionGlobal, len(r.globals)+1+len(r.references), r.encodeGlobal)
	w.section(sectionExport, len(r.exports)+2, r.encodeExport)
	w.section(sectionElement, len(r.elements), r.encodeElement)
	if !r.usesSegment {
		return append(w.data, code.data...)
	}
	w.raw(sectionDataCount)
	w.sized(binary.AppendUvarint(nil, uint64(len(r.segments))))
	w.raw(code.data...)
	w.section(sectionData, len(r.segments), r.encodeSegment)
	return w.data
}

func (w *writer) bounds(initial, maximum uint32) {
	w.raw(1)
	w.u32(initial)
	w.u32(maximum)
}

func (r *rewriter) encodeGlobal(w *writer, i int) {
	switch {
	case i == int(r.meter):
		w.raw(typeI64, 1, opI64Const, 0, opEnd)
		return
	case i > int(r.meter):
		w.raw(typeFuncRef, 0)
		r.encodeReference(w, r.references[i-int(r.meter)-1])
		return
	}
	g := r.globals[i]
	if g.mutable {
		w.raw(g.valueType, 1)
	} else {
		w.raw(g.valueType, 0)
	}
	if g.init.isFunc {
		r.encodeReference(w, uint32(g.init.value))
	} else {
		w.raw(g.init.code...)
	}
}

func (r *rewriter) encodeReference(w *writer, function uint32) {
	w.indexed(opRefFunc, r.newIndex(function))
	w.raw(opEnd)
}

func (r *rewriter) encodeExport(w *writer, i int) {
	switch i - len(r.exports) {
	case 0:
		w.name(MemoryExport)
		w.indexed(kindMemory, 0)
	case 1:
		w.name(MeterExport)
		w.indexed(kindGlobal, r.meter)
	default:
		w.name(Symbol(i))
		w.indexed(kindFunc, r.exports[i])
	}
}

func (r *rewriter) encodeElement(w *writer, i int) {
	e := r.elements[i]
	w.raw(e.prefix...)
	w.length(len(e.functions))
	for _, function := range e.functions {
		switch {
		case !e.expressions:
			w.u32(r.newIndex(function))
		case function == nullEntry:
			w.raw(opRefNull, e.refType, opEnd)
		default:
			r.encodeReference(w, function)
		}
	}
}

// encodeSegment writes an active segment as an empty passive one, which is how
// code sees it once it has been applied.
func (r *rewriter) encodeSegment(w *writer, i int) {
	const passive = 1
	w.raw(passive)
	if s := r.segments[i]; s.active {
		w.sized(nil)
	} else {
		w.sized(s.bytes)
	}
}
