package wasmgen

// The ways in which a loop can just miss the shape that Go's compiler emits.
const (
	effectBeforeBlocks = iota
	effectBeforeTable
	changedSelector
	otherSelector
	closedBlock
	ifForBlock
	typedBlock
	loopWithParameter
	labelOfLoop
	flaws
)

// dispatch writes a loop of cases that jump to each other through a br_table, as
// Go's compiler does. Half of the loops, and half of the jumps, have a flaw that
// a rewriter must not overlook.
func (f *function) dispatch() {
	flaw, cases := f.IntN(2*flaws), 1+f.IntN(5)
	next := len(f.locals)
	f.locals += "ii"
	other := next + 1
	mark := func() { f.emit(I64Const, S(f.Int64N(1000))); f.digest("I") }

	f.emit(I32Const, 0, LocalSet, U(next))
	f.open(Block, Type{})
	var carried string
	if flaw == loopWithParameter {
		carried = "i"
	}
	f.values(carried)
	f.open(Loop, Type{Params: carried})
	loop := len(f.labels)
	switch flaw {
	case effectBeforeBlocks:
		mark()
	case typedBlock:
		f.open(Block, Type{Results: "I"})
	}
	for i := range cases {
		if flaw == ifForBlock && i == cases-1 {
			f.emit(LocalGet, U(next), I32Const, 1, 0x47) // i32.ne
			f.open(If, Type{})
		} else {
			f.open(Block, Type{})
		}
	}
	switch flaw {
	case effectBeforeTable:
		mark()
	case closedBlock:
		f.emit(Block, Void, End)
	}
	switch flaw {
	case changedSelector:
		f.emit(LocalGet, U(next), I32Eqz)
	case otherSelector:
		f.emit(LocalGet, U(other))
	default:
		f.emit(LocalGet, U(next))
	}
	slots := cases + 2
	f.emit(BrTable, f.index(slots+1), Each(slots+2, func(slot int) []byte {
		switch {
		case slot == slots && flaw == labelOfLoop: // no jump picks this slot
			return f.index(len(f.labels) - loop)
		case f.oneIn(10):
			return f.index(len(f.labels) - loop + 1)
		case slot < cases && !f.oneIn(4):
			return f.index(slot)
		}
		return f.index(f.IntN(cases))
	}))

	for range cases {
		f.close()
		f.step()
		mark()
		if f.oneIn(3) {
			f.statements()
		}
		for range f.IntN(3) {
			f.emit(GlobalGet, stepsGlobal, I32Const, 2+f.IntN(3), 0x70) // i32.rem_u
			f.open(If, Type{})
			f.values(carried)
			f.jump(len(f.labels)-loop, pick(f.generator, f.Int64N(int64(slots)), f.Int64N(int64(cases)), -1, 1000), U(next), U(other))
			f.close()
		}
	}
	if flaw == typedBlock {
		f.value('I')
		f.close()
		f.digest("I")
	}
	f.digest(carried)
	f.close()
	f.close()
	f.emit(LocalGet, U(next))
	f.digest("i")
}

func (f *function) jump(label int, to int64, next, other []byte) {
	switch target := Cat(I32Const, S(to)); f.IntN(12) {
	case 0:
		f.emit(target, LocalSet, other)
	case 1:
		f.emit(target, LocalTee, next, Drop)
	case 2:
		f.emit(target, I32Eqz, LocalSet, next)
	case 3: // the setting is not on every way to the branch
		f.emit(GlobalGet, stepsGlobal, I32Const, 1, I32And, If, Void, target, LocalSet, next, End)
	case 4:
		f.emit(target, LocalSet, next, I32Const, 1, BrIf, f.index(label))
	case 5: // a local's index is not its value
		f.emit(LocalGet, other, LocalSet, next)
	default:
		f.emit(target, LocalSet, next)
	}
	f.emit(Br, f.index(label))
}
