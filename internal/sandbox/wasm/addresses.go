package wasm

import (
	"cmp"
	"slices"
)

// wazero checks the bounds of each memory access, unless it has checked a higher
// offset from the very same value. Go's compiler computes each address anew, so
// hardly any check is spared. Where a run of straight code has several accesses at
// known distances, they are all given one base, the lowest of their addresses, and
// a load of the highest byte is put before the first.
//
// The run traps if and only if it did before. The base is accessed, so it lies in
// the memory, which ends a page below 4 GiB at most; adding less than a page to it
// cannot wrap round. The trap may come a few stores sooner, which nothing can see,
// since an instance is reset after a trap.

// maxBases bounds the added locals. Each run uses them again.
const maxBases = 32

// accessWidths has the bytes that each load and store touches, from opFirstAccess.
var accessWidths = [...]uint8{4, 8, 4, 8, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4, 4, 8, 4, 8, 1, 2, 1, 2, 4}

// operand is what is known of a value: its low 32 bits are those of root, plus delta.
type operand struct {
	root      int // a number for some unknown value; 0 for a constant
	delta     int32
	valueType byte // typeI32 or typeI64; 0 if nothing is known
	// code[from:to] computes the value. If pure, that code does nothing else.
	from, to int
	pure     bool
}

// access is a load or a store whose address is known.
type access struct {
	address  operand
	op       uint16
	offset   uint32
	from, to int // of the offset in the code
}

// splice replaces code[from:to] with the merger's data[start:end].
type splice struct{ from, to, start, end int }

// checkMerger merges the bounds checks of one function after another.
type checkMerger struct {
	writer
	types     []byte    // of the locals
	locals    []operand // valid if the root is of this run
	stack     []operand
	accesses  []access
	splices   []splice
	roots     int
	firstRoot int // of this run
	bases     uint32
}

// merge returns b with its bounds checks merged.
func (c *checkMerger) merge(m *Module, b body, params string) body {
	c.types = b.appendLocalTypes(c.types[:0], params)
	c.locals = append(c.locals, make([]operand, max(0, len(c.types)-len(c.locals)))...)
	c.data, c.splices, c.bases = c.data[:0], c.splices[:0], 0
	c.firstRoot = c.roots + 1
	var in instruction
	for d := m.decode(&b); d.next(&in); {
		if !c.follow(&in, b.code) {
			c.endRun(b.count)
		}
	}
	if c.bases == 0 {
		return b
	}
	slices.SortFunc(c.splices, func(a, b splice) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	code, done := make([]byte, 0, len(b.code)+len(c.data)), 0
	for _, s := range c.splices {
		code, done = append(append(code, b.code[done:s.from]...), c.data[s.start:s.end]...), s.to
	}
	b.code = append(code, b.code[done:]...)
	return b.withLocals(c.bases)
}

func (c *checkMerger) pop() (top operand) {
	if n := len(c.stack) - 1; n >= 0 {
		top, c.stack = c.stack[n], c.stack[:n]
	}
	return top
}

// local returns what a local holds, and names that value if it is new.
func (c *checkMerger) local(index uint32) operand {
	if t := c.types[index]; t != typeI32 && t != typeI64 {
		return operand{}
	}
	if c.locals[index].root < c.firstRoot {
		c.roots++
		c.locals[index] = operand{root: c.roots, valueType: c.types[index]}
	}
	return c.locals[index]
}

// follow applies an instruction to what is known, and reports whether the run goes
// on. Whatever can branch, call or trap in another way ends it.
func (c *checkMerger) follow(in *instruction, code []byte) bool {
	var result operand
	switch op := in.op; {
	case op == opNop:
		return true
	case op == opI32Const:
		result = operand{delta: int32(in.index), valueType: typeI32, from: in.from, pure: true}
	case op == opI64Const:
		result = operand{delta: int32(in.index), valueType: typeI64, from: in.from, pure: true}
	case op == opLocalGet:
		result = c.local(in.index)
		result.from, result.pure = in.from, true
	case op == opLocalSet, op == opLocalTee:
		if c.locals[in.index] = c.pop(); c.locals[in.index].valueType != c.types[in.index] {
			c.locals[in.index] = operand{}
		}
		if op == opLocalSet {
			return true
		}
		result = c.local(in.index)
		result.pure = false
	case op == opI32WrapI64:
		result = c.pop().converted(in, typeI64, typeI32)
	case op == opI64ExtendU:
		result = c.pop().converted(in, typeI32, typeI64)
	case op == opI32Add, op == opI32Sub:
		result = c.displaced(in, typeI32, op == opI32Sub)
	case op == opI64Add, op == opI64Sub:
		result = c.displaced(in, typeI64, op == opI64Sub)
	case op >= opFirstAccess && op <= opLastAccess:
		if c.noteAccess(in, code); op >= opFirstStore {
			return true
		}
	case op == opDrop, op == opGlobalSet:
		c.pop()
		return true
	case op == opGlobalGet, op == opSelect, op == opF32Const, op == opF64Const, in.isNumeric() && !in.isPartial():
		for range 1 - in.stackEffect() {
			c.pop()
		}
	default:
		return false
	}
	result.to = in.to
	c.stack = append(c.stack, result)
	return true
}

func (v operand) converted(in *instruction, from, to byte) operand {
	if v.valueType != from {
		return operand{}
	}
	v.valueType, v.pure = to, v.pure && v.to == in.from
	return v
}

// displaced follows the addition or subtraction of a constant.
func (c *checkMerger) displaced(in *instruction, valueType byte, subtract bool) operand {
	by, v := c.pop(), c.pop()
	if by.root != 0 || by.valueType != valueType || v.valueType != valueType {
		return operand{}
	}
	if subtract {
		by.delta = -by.delta
	}
	v.delta, v.pure = v.delta+by.delta, v.pure && by.pure && v.to == by.from && by.to == in.from
	return v
}

func (c *checkMerger) noteAccess(in *instruction, code []byte) {
	if in.op >= opFirstStore {
		c.pop()
	}
	address := c.pop()
	if address.root == 0 || address.valueType != typeI32 {
		return
	}
	immediates := reader{data: code, pos: in.from + 1}
	immediates.u32() // the alignment
	from := immediates.pos
	if offset := immediates.u32(); offset < PageSize {
		c.accesses = append(c.accesses, access{address, in.op, offset, from, in.to})
	}
}

// endRun merges the checks of each root's accesses, and forgets what was known.
func (c *checkMerger) endRun(firstBase uint32) {
	slices.SortFunc(c.accesses, func(a, b access) int { return cmp.Or(a.address.root-b.address.root, a.address.to-b.address.to) })
	bases := uint32(0)
	for rest := c.accesses; len(rest) > 1 && bases < maxBases; {
		n := 1
		for n < len(rest) && rest[n].address.root == rest[0].address.root {
			n++
		}
		if n > 1 && c.shareBase(rest[:n], firstBase+bases) {
			bases++
		}
		rest = rest[n:]
	}
	c.bases, c.accesses, c.stack, c.firstRoot = max(c.bases, bases), c.accesses[:0], c.stack[:0], c.roots+1
}

// shareBase makes the accesses use one local, unless they are too far apart.
func (c *checkMerger) shareBase(group []access, base uint32) bool {
	low, end := int64(group[0].address.delta), int64(group[0].address.delta)
	for _, a := range group {
		low = min(low, int64(a.address.delta))
		end = max(end, int64(a.address.delta)+int64(a.offset)+int64(accessWidths[a.op-opFirstAccess]))
	}
	if end-low > PageSize {
		return false
	}
	for n, a := range group {
		start, from, distance := len(c.data), a.address.to, int64(a.address.delta)-low
		switch {
		case n == 0:
			if distance > 0 {
				c.i32Const(int32(distance))
				c.raw(opI32Sub)
			}
			c.indexed(opLocalTee, base)
			c.access(opI32Load8U, uint32(end-low-1))
			c.raw(opDrop)
		case a.address.pure:
			from = a.address.from
		default:
			c.raw(opDrop)
		}
		c.indexed(opLocalGet, base)
		middle := len(c.data)
		c.u32(a.offset + uint32(distance))
		c.splices = append(c.splices, splice{from, a.address.to, start, middle}, splice{a.from, a.to, middle, len(c.data)})
	}
	return true
}
