package wasm

// The opcodes that the checker or the rewriter treat apart from the rest.
const (
	opUnreachable  = 0x00
	opNop          = 0x01
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opElse         = 0x05
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opReturn       = 0x0f
	opCall         = 0x10
	opCallIndirect = 0x11
	opDrop         = 0x1a
	opSelect       = 0x1b
	opSelectTyped  = 0x1c
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opLocalTee     = 0x22
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opTableGet     = 0x25
	opTableSet     = 0x26
	opFirstAccess  = 0x28 // i32.load
	opI32Load8U    = 0x2d
	opFirstStore   = 0x36 // i32.store
	opI32Store8    = 0x3a
	opLastAccess   = 0x3e // i64.store32
	opMemorySize   = 0x3f
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opFirstNumeric = 0x45 // i32.eqz
	opI32Eq        = 0x46
	opI32GtU       = 0x4b
	opI32LeU       = 0x4d
	opI32GeU       = 0x4f
	opI64Ne        = 0x52
	opI64LtS       = 0x53
	opI64GtU       = 0x56
	opI32Add       = 0x6a
	opI32Sub       = 0x6b
	opI32Mul       = 0x6c
	opI32And       = 0x71
	opI64Add       = 0x7c
	opI64Sub       = 0x7d
	opI64Mul       = 0x7e
	opI64And       = 0x83
	opI64Or        = 0x84
	opI64Shl       = 0x86
	opI32WrapI64   = 0xa7
	opI64ExtendU   = 0xad
	opI32FromBits  = 0xbc // i32.reinterpret_f32
	opI64FromBits  = 0xbd
	opF32FromBits  = 0xbe
	opF64FromBits  = 0xbf
	opLastNumeric  = 0xc4 // i64.extend32_s
	opRefNull      = 0xd0
	opRefIsNull    = 0xd1
	opRefFunc      = 0xd2
	opPrefixGC     = 0xfb
	opPrefixMisc   = 0xfc
	opPrefixVector = 0xfd
	opPrefixAtomic = 0xfe

	opMemoryInit = opPrefixMisc<<8 | 8
	opDataDrop   = opPrefixMisc<<8 | 9
	opMemoryCopy = opPrefixMisc<<8 | 10
	opMemoryFill = opPrefixMisc<<8 | 11
	opTableInit  = opPrefixMisc<<8 | 12
	opElemDrop   = opPrefixMisc<<8 | 13
	opTableCopy  = opPrefixMisc<<8 | 14
	opTableGrow  = opPrefixMisc<<8 | 15
	opTableSize  = opPrefixMisc<<8 | 16
	opTableFill  = opPrefixMisc<<8 | 17

	vectorStore       = 11
	vectorConst       = 12
	vectorShuffle     = 13
	vectorSplat8      = 15
	vectorSplat64     = 18
	vectorExtractLane = 29 // i64x2.extract_lane
	vectorReplaceLane = 30
)

// instruction is one decoded instruction, with every index in it checked.
type instruction struct {
	op       uint16 // with its prefix in the high byte
	from, to int    // in the function's code
	// index is the label, function, local, global or data segment, or the low 32 bits
	// of an integer constant.
	index uint32
	// signature is that of a call or block.
	signature Signature
	// labels are those of a br_table, the default last. The next one overwrites them.
	labels []uint32
}

// targets returns the labels of a branch, and nil for any other instruction.
func (in *instruction) targets() []uint32 {
	if in.op == opBr || in.op == opBrIf {
		return []uint32{in.index}
	}
	return in.labels
}

// decoder reads the instructions of one function, and fails as its reader does on
// an unknown opcode or an index out of range. The checker and the rewriter share
// it, so they cannot disagree on what the code says.
type decoder struct {
	reader
	module *Module
	locals int
	depth  int // open blocks, the function's own included
	labels []uint32
}

func (m *Module) decode(b *body) *decoder {
	return &decoder{reader: reader{data: b.code, base: b.offset}, module: m, locals: int(b.count), depth: 1}
}

// next decodes into in, and reports false after the function's last end.
func (d *decoder) next(in *instruction) bool {
	if d.depth == 0 {
		if d.left() > 0 {
			d.fail("a function goes on after its end")
		}
		return false
	}
	*in = instruction{from: d.pos}
	in.op = uint16(d.byte())
	switch op := in.op; {
	case op >= opFirstNumeric && op <= opLastNumeric:
	case op >= opFirstAccess && op <= opLastAccess:
		d.memoryAccess()
	case op == opPrefixMisc:
		d.misc(in)
	case op == opPrefixVector:
		d.vector(in)
	default:
		d.immediates(in)
	}
	in.to = d.pos
	return true
}

func (d *decoder) immediates(in *instruction) {
	m := d.module
	switch in.op {
	case opUnreachable, opNop, opElse, opReturn, opDrop, opSelect, opRefIsNull:
	case opBlock, opLoop, opIf:
		in.signature = d.blockType()
		d.depth++
	case opEnd:
		d.depth--
	case opBr, opBrIf:
		in.index = d.index("label", d.depth)
	case opBrTable:
		d.labels = d.labels[:0]
		for range d.count("labels", maxBodyBytes) + 1 {
			d.labels = append(d.labels, d.index("label", d.depth))
		}
		in.labels = d.labels
	case opCall:
		in.index = d.index("function", len(m.functions))
		in.signature = m.signature(in.index)
	case opCallIndirect:
		in.signature = m.types[d.index("type", len(m.types))]
		d.index("table", len(m.tables))
	case opSelectTyped:
		if d.byte() != 1 {
			d.fail("a select has more than one type")
		}
		d.valueType()
	case opLocalGet, opLocalSet, opLocalTee:
		in.index = d.index("local", d.locals)
	case opGlobalGet, opGlobalSet:
		in.index = d.index("global", len(m.globals))
	case opTableGet, opTableSet:
		d.index("table", len(m.tables))
	case opMemorySize, opMemoryGrow:
		d.memoryIndex()
	case opI32Const:
		in.index = uint32(d.signed(32))
	case opI64Const:
		in.index = uint32(d.signed(64))
	case opF32Const:
		d.bytes(4)
	case opF64Const:
		d.bytes(8)
	case opRefNull:
		d.refType()
	case opRefFunc:
		if in.index = d.index("function", len(m.functions)); !m.referenced[in.index] {
			d.fail("ref.func names function %d, which is not declared for it", in.index)
		}
	default:
		d.refuse(byte(in.op))
	}
}

func (s Signature) arity() int { return len(s.Params) + len(s.Results) }

func (d *decoder) refuse(op byte) {
	switch op {
	case 0x06, 0x07, 0x08, 0x09, 0x0a, 0x18, 0x19, 0x1f:
		d.unsupported("exception handling")
	case 0x12, 0x13:
		d.unsupported("tail call")
	case 0x14, 0x15, 0xd4, 0xd5, 0xd6:
		d.unsupported("typed function references")
	case 0xd3, opPrefixGC:
		d.unsupported("garbage collection")
	case opPrefixAtomic:
		d.unsupported("threads")
	}
	d.fail("0x%02x is not an instruction", op)
}

func (d *decoder) blockType() Signature {
	switch first := d.byte(); {
	case first == typeEmpty:
		return Signature{}
	case first > typeEmpty && first < 0x80:
		d.pos--
		return Signature{Results: letterOf(d.valueType())}
	}
	d.pos--
	index := d.signed(33)
	if index < 0 || index >= int64(len(d.module.types)) {
		d.fail("it refers to type %d, which does not exist", index)
	}
	return d.module.types[index]
}

func (d *decoder) needMemory() {
	if !d.module.hasMemory {
		d.fail("it uses a memory and defines none")
	}
}

func (d *decoder) memoryIndex() {
	d.needMemory()
	if d.byte() != 0 {
		d.unsupported("multi-memory")
	}
}

func (d *decoder) memoryAccess() {
	d.needMemory()
	if alignment := d.u32(); alignment&0x40 != 0 {
		d.unsupported("multi-memory")
	} else if alignment > 4 {
		d.fail("a memory access is aligned beyond its size")
	}
	d.u32()
}

func (d *decoder) misc(in *instruction) {
	m := d.module
	sub := d.u32()
	switch {
	case sub >= 19 && sub <= 22:
		d.unsupported("wide arithmetic")
	case sub > opTableFill&0xff:
		d.fail("0xfc %d is not an instruction", sub)
	}
	in.op = opPrefixMisc<<8 | uint16(sub)
	switch in.op {
	case opMemoryInit, opDataDrop:
		if m.dataCount == nil {
			d.fail("it uses a data segment without a data count section")
		}
		in.index = d.index("data segment", len(m.segments))
		if in.op == opMemoryInit {
			d.memoryIndex()
		}
	case opMemoryCopy:
		d.memoryIndex()
		d.memoryIndex()
	case opMemoryFill:
		d.memoryIndex()
	case opTableInit:
		d.index("element segment", len(m.elements))
		d.index("table", len(m.tables))
	case opElemDrop:
		d.index("element segment", len(m.elements))
	case opTableCopy:
		d.index("table", len(m.tables))
		d.index("table", len(m.tables))
	case opTableGrow, opTableSize, opTableFill:
		d.index("table", len(m.tables))
	}
}

func (d *decoder) vector(in *instruction) {
	from := d.pos
	sub := d.u32()
	// wazero reads one byte here, and a second as the instruction nop. On a
	// padded number, it would see other instructions than we do.
	if d.pos-from > 2 || (sub < 0x80 && d.pos-from > 1) {
		d.fail("a vector opcode is padded")
	}
	switch {
	case sub <= 11, sub == 92, sub == 93:
		d.memoryAccess()
	case sub == vectorConst, sub == vectorShuffle:
		d.bytes(16)
	case sub >= 21 && sub <= 34:
		d.byte()
	case sub >= 84 && sub <= 91:
		d.memoryAccess()
		d.byte()
	case sub > 0xff:
		d.unsupported("relaxed SIMD")
	case vectorEffects[sub] == ' ':
		d.fail("0xfd %d is not an instruction", sub)
	}
	in.op = opPrefixVector<<8 | uint16(sub)
}
