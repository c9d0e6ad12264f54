package wasm

// constant reads a constant expression of the wanted type and evaluates it.
func (m *Module) constant(r *reader, want byte) constant {
	from := r.pos
	var stack []constant
	for op := r.byte(); op != opEnd; op = r.byte() {
		r.atMost("bytes in a constant expression", int64(r.pos-from), maxConstantLength)
		var c constant
		switch op {
		case opI32Const:
			c = constant{valueType: typeI32, value: uint64(r.signed(32))}
		case opI64Const:
			c = constant{valueType: typeI64, value: uint64(r.signed(64))}
		case opF32Const:
			c.valueType = typeF32
			r.bytes(4)
		case opF64Const:
			c.valueType = typeF64
			r.bytes(8)
		case opPrefixVector:
			if r.byte() != vectorConst {
				r.fail("a constant expression holds an instruction that is not constant")
			}
			c.valueType = typeV128
			r.bytes(16)
		case opRefNull:
			c.valueType = r.refType()
		case opRefFunc:
			c = constant{valueType: typeFuncRef, value: uint64(m.reference(r)), isFunc: true}
		case opGlobalGet: // it may name only an imported global
			if m.instance == nil {
				r.fail("a constant expression holds an instruction that is not constant")
			}
			c = m.instance.importedConstant(r)
		case opI32Add, opI32Sub, opI32Mul:
			c, stack = arithmetic(r, stack, typeI32, op-opI32Add)
		case opI64Add, opI64Sub, opI64Mul:
			c, stack = arithmetic(r, stack, typeI64, op-opI64Add)
		default:
			r.fail("a constant expression holds an instruction that is not constant")
		}
		stack = append(stack, c)
	}
	if len(stack) != 1 || stack[0].valueType != want {
		r.fail("a constant expression has the wrong type")
	}
	if stack[0].code == nil { // else it is that of an imported global
		stack[0].code = r.data[from:r.pos]
	}
	stack[0].computed = stack[0].computed && m.instance == nil // merging writes the result
	return stack[0]
}

// reference reads the index of a function that a constant or an element names. In a merge
// it returns the function's id, since an imported global can hold another module's function.
func (m *Module) reference(r *reader) uint32 {
	function := r.index("function", len(m.functions))
	m.referenced[function] = true
	if m.instance != nil {
		return m.instance.spaces[kindFunc][function].id
	}
	return function
}

// arithmetic pops two operands and applies add (0), sub (1) or mul (2).
func arithmetic(r *reader, stack []constant, valueType, operation byte) (constant, []constant) {
	n := len(stack) - 2
	if n < 0 || stack[n].valueType != valueType || stack[n+1].valueType != valueType {
		r.fail("a constant expression has the wrong type")
	}
	a, b := stack[n].value, stack[n+1].value
	return constant{valueType: valueType, value: [...]uint64{a + b, a - b, a * b}[operation], computed: true}, stack[:n]
}

func (m *Module) parseElements(r *reader) {
	const notActive, explicit, expressions = 1, 2, 4
	total, plain := 0, true // plain: so was every active segment until now
	for range r.count("element segments", maxElementCount) {
		from := r.pos
		flags := r.u32()
		if flags > 7 {
			r.fail("%d is not a kind of element segment", flags)
		}
		e := element{expressions: flags&expressions != 0, refType: typeFuncRef}
		e.active, e.declarative = flags&notActive == 0, flags&(notActive|explicit) == notActive|explicit
		var target *table
		if e.active {
			if flags&explicit != 0 {
				e.table = r.u32()
			}
			if uint64(e.table) >= uint64(len(m.tables)) {
				r.fail("it refers to table %d, which does not exist", e.table)
			}
			at := m.constant(r, typeI32)
			target, e.offset = &m.tables[e.table], uint32(at.value)
			plain = plain && !e.expressions && !at.computed
		}
		if typed := flags&(notActive|explicit) != 0; typed && e.expressions {
			e.refType = r.refType()
		} else if typed && r.byte() != kindFunc {
			r.fail("an element segment does not hold functions")
		}
		e.prefix = r.data[from:r.pos]
		count := r.count("element entries", maxTableEntries)
		total += count
		r.atMost("element entries", int64(total), maxTableEntries)
		if target != nil && (target.refType != e.refType || uint64(e.offset)+uint64(count) > uint64(target.initial)) {
			r.fail("an element segment does not fit its table")
		}
		if passive := flags&(notActive|explicit) == notActive; passive || target != nil && !plain {
			m.computedEntries += count
			r.atMost("element entries that are passive, or placed or given by an expression", int64(m.computedEntries), maxComputedEntries)
		}
		for range count {
			e.functions = append(e.functions, m.elementEntry(r, &e))
		}
		m.elements = append(m.elements, e)
	}
}

func (m *Module) elementEntry(r *reader, e *element) uint32 {
	if !e.expressions {
		return m.reference(r)
	}
	if c := m.constant(r, e.refType); c.isFunc {
		return uint32(c.value)
	}
	return nullEntry
}

func (m *Module) parseData(r *reader) {
	const passive, explicit = 1, 2
	for range r.count("data segments", maxSegments) {
		flags := r.u32()
		if flags > explicit {
			r.fail("%d is not a kind of data segment", flags)
		}
		s := segment{active: flags != passive}
		if flags == explicit {
			r.index("memory", m.memoryCount())
		}
		if s.active {
			s.offset = uint32(m.constant(r, typeI32).value)
		}
		s.bytes = r.bytes(r.u32())
		if s.active && (!m.hasMemory || uint64(s.offset)+uint64(len(s.bytes)) > uint64(m.InitialPages)*PageSize) {
			r.fail("a data segment does not fit the memory")
		}
		m.segments = append(m.segments, s)
	}
}
