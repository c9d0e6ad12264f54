package wasm

import "strings"

// groupWords keeps the signatures of the save and restore functions short.
const groupWords = 32

// addHookCallers adds the two functions that instrumented code calls.
func (r *rewriter) addHookCallers() {
	var refuel writer
	refuel.indexed(opGlobalGet, r.meter)
	refuel.indexed(opCall, r.hook(HookMeter))
	refuel.indexed(opGlobalSet, r.meter)
	r.refuel = r.add(Signature{}, refuel)

	const pages, before, page = 0, 1, 2 // the parameter and the locals
	var grow writer
	grow.raw(opLocalGet, pages, opMemorySize, 0, opLocalTee, page)
	grow.indexed(opCall, r.hook(HookGrow))
	grow.raw(opIf, typeI32, opLocalGet, pages, opMemoryGrow, 0, opLocalSet, before)
	r.touchHugePages(&grow, page)
	grow.raw(opLocalGet, before, opElse, opI32Const, 0x7f /* -1 */, opEnd)
	r.grow = r.add(Signature{"i", "i"}, grow, typeI32, typeI32)
}

// HugePagesEnd is how far into a memory the host may ask for huge pages. Faulting one
// in can take milliseconds, and a few stores could do that to all, so no slice is short
// enough. Instead, growth touches them one by one, with a visit to the host after each.
const HugePagesEnd = 48 << 20

// touchHugePages writes a loop that stores to each 2 MiB of the memory, from the
// page in a local on, and leaves the bytes as they are.
func (r *rewriter) touchHugePages(w *writer, page byte) {
	const step = 2 << 20 / PageSize
	address := func() {
		w.raw(opLocalGet, page)
		w.i32Const(PageSize)
		w.raw(opI32Mul)
	}
	w.raw(opBlock, typeEmpty, opLoop, typeEmpty, opLocalGet, page, opI32Const, step-1, opI32Add)
	w.i32Const(-step)
	w.raw(opI32And, opLocalTee, page, opMemorySize, 0, opI32GeU, opBrIf, 1, opLocalGet, page)
	w.i32Const(HugePagesEnd / PageSize)
	w.raw(opI32GeU, opBrIf, 1)
	address()
	address()
	w.access(opI32Load8U, 0)
	w.access(opI32Store8, 0)
	w.indexed(opCall, r.refuel)
	w.raw(opLocalGet, page, opI32Const, step, opI32Add, opLocalSet, page, opBr, 0, opEnd, opEnd)
}

// addGlobalGroups adds functions that pass the mutable globals to and from the
// host as 64-bit words. References cannot be passed; setting one taints.
func (r *rewriter) addGlobalGroups() (groups []GlobalGroup) {
	var save, restore writer
	words := 0
	flush := func() {
		all := strings.Repeat("I", words)
		groups = append(groups, GlobalGroup{
			Save:    r.export(r.add(Signature{Results: all}, save)),
			Restore: r.export(r.add(Signature{Params: all}, restore)),
			Words:   words,
		})
		save, restore, words = writer{}, writer{}, 0
	}
	for i, g := range r.globals {
		if !g.mutable || isReference(g.valueType) {
			continue
		}
		words += moveGlobal(&save, &restore, uint32(i), g.valueType, uint32(words))
		if words >= groupWords {
			flush()
		}
	}
	if words > 0 {
		flush()
	}
	return groups
}

// moveGlobal writes code that pushes a global as words, and code that sets it
// from the parameters that begin at first.
func moveGlobal(save, restore *writer, index uint32, valueType byte, first uint32) (words int) {
	words = 1
	save.indexed(opGlobalGet, index)
	restore.indexed(opLocalGet, first)
	switch valueType {
	case typeI32:
		save.raw(opI64ExtendU)
		restore.raw(opI32WrapI64)
	case typeF32:
		save.raw(opI32FromBits, opI64ExtendU)
		restore.raw(opI32WrapI64, opF32FromBits)
	case typeF64:
		save.raw(opI64FromBits)
		restore.raw(opF64FromBits)
	case typeV128:
		words = 2
		save.raw(opPrefixVector, vectorExtractLane, 0)
		save.indexed(opGlobalGet, index)
		save.raw(opPrefixVector, vectorExtractLane, 1)
		restore.raw(opPrefixVector, vectorSplat64)
		restore.indexed(opLocalGet, first+1)
		restore.raw(opPrefixVector, vectorReplaceLane, 1)
	}
	restore.indexed(opGlobalSet, index)
	return words
}
