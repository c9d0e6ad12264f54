package wasmgen

import "slices"

func (f *function) body() {
	if !f.leaf {
		f.step()
	}
	f.statements()
	f.values(f.results)
}

// step returns once the steps have run out. Every cycle passes one.
func (f *function) step() {
	f.emit(GlobalGet, stepsGlobal, I32Eqz, If, Void)
	for i := range len(f.results) {
		f.emit(f.constant(f.results[i]))
	}
	f.emit(Return, End, GlobalGet, stepsGlobal, I32Const, 1, I32Sub, GlobalSet, stepsGlobal)
}

func (f *function) statements() {
	for n := f.IntN(6); n > 0 && f.room > 0; n-- {
		f.room--
		f.statement()
	}
}

func (f *function) statement() {
	switch t := f.anyType(); f.IntN(14) {
	case 0:
		f.value(t)
		f.emit(LocalSet, f.local(t))
	case 1:
		if i := f.among(f.globals, ownGlobals, t); f.mutable[i] {
			f.value(t)
			f.emit(GlobalSet, f.index(i))
		}
	case 2:
		f.operate(pick(f.generator, yielding[""]...))
	case 3:
		f.bulkMemory()
	case 4:
		f.changeTable()
	case 5, 6:
		results := f.types(3)
		f.structure(results)
		f.digest(results)
	case 7:
		if !f.leaf {
			f.digest(f.call())
		}
	case 8:
		label, types := f.anyLabel()
		f.values(types + "i")
		f.emit(BrIf, f.index(label))
		f.digest(types)
	case 9:
		f.below(2)
		f.open(If, Type{})
		f.leave()
		f.statements() // dead code, where a decoder is easily wrong
		f.close()
	case 10:
		f.dispatch()
	case 11:
		f.value(t)
		f.emit(Nop, Drop)
	default:
		f.value(t)
		f.digest(string(t))
	}
}

func (f *function) open(op int, t Type) {
	switch {
	case t == Type{} && !f.oneIn(8):
		f.emit(op, Void)
	case t.Params == "" && len(t.Results) == 1 && !f.oneIn(8):
		f.emit(op, typeCode(t.Results[0]))
	default:
		f.emit(op, S(int64(f.TypeIndex(t))))
	}
	if op == Loop {
		t.Results = t.Params
	}
	f.labels = append(f.labels, t.Results)
}

func (f *function) close() {
	f.emit(End)
	f.labels = f.labels[:len(f.labels)-1]
}

// structure writes a block, a loop or an if that leaves the results.
func (f *function) structure(results string) {
	t, op := Type{f.types(f.IntN(3)), results}, pick(f.generator, Block, Loop, If)
	arm := func() {
		f.digest(t.Params)
		f.statements()
		f.values(results)
	}
	f.values(t.Params)
	if op == If {
		f.below(2)
	}
	f.open(op, t)
	if op == Loop {
		f.step()
	}
	arm()
	if op == If {
		f.emit(Else)
		arm()
	}
	f.close()
}

func (f *function) anyLabel() (label int, types string) {
	n := f.IntN(len(f.labels))
	for _, barred := range slices.Backward(f.barred) {
		if n >= barred[0] && n < barred[1] {
			n = barred[0] - 1
		}
	}
	return len(f.labels) - 1 - n, f.labels[n]
}

// leave writes an instruction after which control does not go on.
func (f *function) leave() {
	switch label, types := f.anyLabel(); f.IntN(20) {
	case 0, 1:
		f.emit(Unreachable)
	case 2, 3, 4:
		f.values(f.results)
		f.emit(Return)
	case 5, 6, 7, 8, 9, 10:
		f.values(types)
		f.below(4)
		n := f.IntN(4)
		f.emit(BrTable, f.index(n), Each(n+1, func(int) []byte {
			if other, otherTypes := f.anyLabel(); otherTypes == types {
				return f.index(other)
			}
			return f.index(label)
		}))
	default:
		f.values(types)
		f.emit(Br, f.index(label))
	}
}

func (f *function) call() (results string) {
	callee := f.IntN(len(f.signatures))
	t := f.signatures[callee]
	f.values(t.Params)
	switch signature := f.index(f.TypeIndex(t)); f.IntN(20) {
	case 0: // most likely a null entry or another signature
		f.below(tableSize)
		f.emit(CallIndirect, signature, f.index(funcTable))
	case 1, 2, 3, 4:
		f.emit(I32Const, callee, CallIndirect, signature, f.index(callTable))
	case 5, 6, 7, 8:
		f.emit(I32Const, 0, RefFunc, f.index(callee), TableSet, funcTable, I32Const, 0, CallIndirect, signature, funcTable)
	default:
		f.emit(Call, f.index(callee))
	}
	return t.Results
}

func (f *function) bulkMemory() {
	f.below(4096)
	switch f.IntN(12) {
	case 0:
		f.emit(Drop, DataDrop, f.index(f.IntN(len(f.Data))))
	case 1: // an active segment counts as empty, though not on wazero 1.12
		f.emit(I32Const, 0, I32Const, 0, MemoryInit, 0, 0)
	case 2, 3, 4:
		f.below(32)
		f.below(32)
		f.emit(MemoryInit, f.index(passiveData), 0)
	default:
		f.below(4096)
		f.below(2048)
		f.emit(pick(f.generator, MemoryFill+"\x00", MemoryCopy+"\x00\x00"))
	}
}

func (f *function) changeTable() {
	t, segment := byte('r'), passiveFuncs
	if f.oneIn(3) {
		t, segment = 'x', passiveExterns
	}
	table := f.index(tableOf(t))
	f.below(tableSize / 2)
	switch f.IntN(9) {
	case 0:
		f.emit(Drop, ElemDrop, f.index(f.IntN(len(f.Elements))))
	case 1, 2:
		f.value(t)
		f.emit(TableSet, table)
	case 3, 4:
		f.value(t)
		f.below(tableSize / 2)
		f.emit(TableFill, table)
	case 5, 6:
		f.below(tableSize / 2)
		f.below(tableSize / 2)
		f.emit(TableCopy, table, table)
	default:
		if t == 'x' { // wazero 1.12 takes every passive segment of externref to be empty
			f.emit(I32Const, 0, I32Const, 0)
		} else {
			f.below(passiveSegments / 2)
			f.below(passiveSegments / 2)
		}
		f.emit(TableInit, f.index(segment), table)
	}
}
