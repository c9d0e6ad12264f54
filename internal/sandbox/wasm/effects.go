package wasm

// vectorEffects has a letter for each vector opcode, sixteen to a line. It says
// how the instruction changes the height of the stack: "+" by 1, "=" not at
// all, "-" by -1 and "2" by -2. A space is not an instruction.
const vectorEffects = "" +
	"===========2+--=" +
	"=======-==-=-=-=" +
	"-=--------------" +
	"----------------" +
	"-------------=--" +
	"--2=----2222====" +
	"=====--====-----" +
	"----==----=-====" +
	"==-==--====-----" +
	"----=----- -----" +
	"== ==  ====---- " +
	" -   ------ ----" +
	"== ==  ====---- " +
	" -   -----------" +
	"== =--------== =" +
	"--------========"

// stackEffect returns how far an instruction raises the stack. That of a call or a
// block depends on its type and is not counted.
func (in *instruction) stackEffect() int64 {
	between := func(first, last uint16) bool { return in.op >= first && in.op <= last }
	if in.op>>8 == opPrefixVector {
		switch vectorEffects[in.op&0xff] {
		case '+':
			return 1
		case '-':
			return -1
		case '2':
			return -2
		}
		return 0
	}
	switch in.op {
	case opLocalGet, opGlobalGet, opMemorySize, opI32Const, opI64Const, opF32Const, opF64Const, opRefNull, opRefFunc, opTableSize:
		return 1
	case opIf, opBrIf, opBrTable, opCallIndirect, opDrop, opLocalSet, opGlobalSet, opTableGrow:
		return -1
	case opSelect, opSelectTyped, opTableSet:
		return -2
	case opMemoryInit, opMemoryCopy, opMemoryFill, opTableInit, opTableCopy, opTableFill:
		return -3
	}
	switch {
	case between(opFirstStore, opLastAccess):
		return -2
	case between(0x46, 0x4f), between(0x51, 0x66), // comparisons
		between(0x6a, 0x78), between(0x7c, 0x8a), between(0x92, 0x98), between(0xa0, 0xa6): // arithmetic on two operands
		return -1
	}
	return 0
}

// expansion returns the size of what a compiler makes of an instruction, where
// a constant is 1, and the basic blocks among that. Both include our metering.
func (in *instruction) expansion() (size, blocks int64) {
	between := func(first, last uint16) bool { return in.op >= first && in.op <= last }
	switch in.op {
	case opLocalGet, opLocalSet, opLocalTee, opDrop, opNop:
		return 0, 0
	case opCall, opMemoryGrow, opGlobalSet, opReturn, opSelect, opSelectTyped:
		return 3, 0
	case opCallIndirect, opTableGet, opTableSet, opTableGrow, opDataDrop, opElemDrop:
		return 20, 2
	case opMemoryInit, opMemoryCopy, opMemoryFill, opTableInit, opTableCopy, opTableFill:
		return 50, 6
	}
	switch {
	case in.accessesMemory():
		return 6, 0
	case between(0x6d, 0x70), between(0x7f, 0x82): // divisions
		return 6, 0
	case between(0xa8, 0xab), between(0xae, 0xba), between(opPrefixMisc<<8, opMemoryInit-1): // conversions
		return 12, 0
	case between(0x8b, 0xa6), in.op>>8 == opPrefixVector: // floats and vectors
		return 7, 0
	case between(opFirstNumeric, opLastNumeric):
		return 2, 0
	}
	return 1, 0
}

func (in *instruction) accessesMemory() bool {
	sub := in.op & 0xff
	return in.op >= opFirstAccess && in.op <= opLastAccess || in.op>>8 == opPrefixVector && (sub <= 11 || sub >= 84 && sub <= 93)
}

func (in *instruction) isNumeric() bool { return in.op >= opFirstNumeric && in.op <= opLastNumeric }

// isPartial reports whether a numeric instruction can trap: a division or a truncation.
func (in *instruction) isPartial() bool {
	between := func(first, last uint16) bool { return in.op >= first && in.op <= last }
	return between(0x6d, 0x70) || between(0x7f, 0x82) || between(0xa8, 0xab) || between(0xae, 0xb1)
}
