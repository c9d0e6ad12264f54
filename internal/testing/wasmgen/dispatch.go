package wasmgen

import "slices"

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
	shuffledLabels
	oddJumps
	branchToCase
	flaws
)

// dispatch writes a loop of cases that jump to each other through a br_table, as
// Go's compiler does. Some of the loops, and some of their jumps, have a flaw that
// a rewriter must not overlook.
func (f *function) dispatch() {
	flaw, cases := f.IntN(3*flaws), 1+f.IntN(pick(f.generator, 5, 5, 24))
	next := len(f.locals)
	f.locals += "ii"
	other := next + 1
	mark := func() { f.emit(I64Const, S(f.Int64N(1000))); f.digest("I") }

	f.emit(I32Const, pick(f.generator, 0, f.IntN(cases)), LocalSet, U(next)) // a goroutine resumes anywhere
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
	ascending := make([]int, slots+2)
	for i := range ascending {
		ascending[i] = f.IntN(cases)
	}
	slices.Sort(ascending)
	f.emit(BrTable, f.index(slots+1), Each(slots+2, func(slot int) []byte {
		switch {
		case slot == slots && flaw == labelOfLoop: // no jump picks this slot
			return f.index(len(f.labels) - loop)
		case flaw != shuffledLabels:
			return f.index(ascending[slot])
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
		if f.oneIn(2) {
			f.accesses()
		}
		if f.oneIn(3) {
			if flaw != branchToCase {
				f.barred = append(f.barred, [2]int{loop - 1, len(f.labels)})
			}
			f.statements()
			if flaw != branchToCase {
				f.barred = f.barred[:len(f.barred)-1]
			}
		}
		for range f.IntN(3) {
			f.emit(GlobalGet, stepsGlobal, I32Const, 2+f.IntN(3), 0x70) // i32.rem_u
			f.open(If, Type{})
			f.values(carried)
			f.jump(len(f.labels)-loop, pick(f.generator, f.Int64N(int64(slots)), f.Int64N(int64(cases)), -1, 1000), U(next), U(other), flaw == oddJumps)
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

func (f *function) jump(label int, to int64, next, other []byte, odd bool) {
	form := -1
	if odd {
		form = f.IntN(12)
	}
	switch target := Cat(I32Const, S(to)); form {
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

// accesses writes loads and stores near one address, which it computes in the ways
// that Go's compiler does. At times they wrap round, or reach the memory's end.
func (f *function) accesses() {
	const i64Sub, wrap, extend, i64Load, i64Load8, i64Store, i64Store16 = 0x7d, 0xa7, 0xad, 0x29, 0x31, 0x37, 0x3d
	narrow, wide := U(len(f.locals)), U(len(f.locals)+1)
	f.locals += "iI"
	base, least := int64(100+f.IntN(4000)), int64(0)
	switch f.IntN(16) {
	case 0:
		base = 1<<16 - 20 - f.Int64N(60)
	case 1, 2:
		base, least = -f.Int64N(32), pick(f.generator, int64(0), 64, 64)
	}
	f.emit(I32Const, S(base), I32Const, 0, I32Or, LocalSet, narrow, I64Const, S(base+f.Int64N(3)<<32), I64Const, 1, I64Mul, LocalSet, wide)
	for range 2 + f.IntN(6) {
		switch distance := S(least + f.Int64N(40)); f.IntN(8) {
		case 0:
			f.emit(LocalGet, narrow, I32Const, distance, I32Add)
		case 1:
			f.emit(LocalGet, narrow, I32Const, 8, I32Sub, LocalTee, narrow, I32Const, distance, I32Add)
		case 2:
			f.emit(LocalGet, wide, I64Const, 4, i64Sub, LocalSet, wide, LocalGet, wide, Nop, I64Const, distance, I64Add, wrap)
		case 3: // no longer at a known distance
			f.emit(LocalGet, narrow, I32Const, 1, I32Xor, LocalTee, narrow, I32Const, distance, I32Add)
		case 4, 5:
			f.emit(LocalGet, narrow, extend, I64Const, distance, I64Add, wrap)
		default:
			f.emit(LocalGet, wide, I64Const, distance, I64Add, wrap)
		}
		if offset := f.index(f.IntN(24)); f.oneIn(2) {
			f.emit(pick(f.generator, i64Load, i64Load8), 0, offset)
			f.digest("I")
		} else {
			f.emit(LocalGet, wide, I64Const, 63, I64Add, wrap, i64Load, 0, 0, GlobalGet, digestGlobal, I64Add, pick(f.generator, i64Store, i64Store16), 0, offset)
		}
	}
}
