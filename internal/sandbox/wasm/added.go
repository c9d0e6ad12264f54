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

	var grow writer
	grow.raw(opLocalGet, 0, opMemorySize, 0)
	grow.indexed(opCall, r.hook(HookGrow))
	grow.raw(opIf, typeI32, opLocalGet, 0, opMemoryGrow, 0, opElse, opI32Const, 0x7f /* -1 */, opEnd)
	r.grow = r.add(Signature{"i", "i"}, grow)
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
