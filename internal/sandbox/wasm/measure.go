package wasm

// measures are what the cost of compiling a function depends on.
type measures struct {
	size   int64 // see instruction.expansion
	blocks int64 // basic blocks
	edges  int64 // branches to a label
	calls  int64
	// locals counts the parameters, the locals and the values of blocks.
	locals int64
	// shared counts the locals and globals that one basic block takes from another.
	shared  int64
	tallest int64 // the stack

	// Each of these is a sum over the basic blocks.
	dominators int64 // the blocks on every way to it
	addresses  int64 // the memory accesses on every way to it
	operands   int64 // the values on the stack

	rivals      int64 // pairs of branches to one label
	loopDepths  int64 // the sum over the loops
	deepestLoop int64
}

// path is what lies on every way to some place, or a bound on it.
type path struct {
	blocks, addresses int64
	reached           bool // there is such a way: a branch in dead code shortens none
}

// label is an open block.
type label struct {
	op        uint16
	signature Signature
	base      int64 // the stack's height below its parameters
	entry     path
	exit      path // of the branches to its end so far
	edges     int64
}

// variable is a local or a global.
type variable struct {
	seenIn int64 // the latest basic block to use it, counted over the module
	shared int64 // the first basic block of the latest function to share it
}

// measurer takes the measures of one function after another, and checks their nesting.
type measurer struct {
	measures
	variables     []variable // globals, then locals
	first, block  int64      // the function's first basic block, and the present one
	open          []label
	at            path
	height, loops int64
	references    map[uint32]bool
	usesSegment   bool
}

func (m *measurer) measure(d *decoder, signature Signature) measures {
	globals := len(d.module.globals)
	if missing := globals + d.locals - len(m.variables); missing > 0 {
		m.variables = append(m.variables, make([]variable, missing)...)
	}
	m.block++
	m.measures, m.first, m.at, m.height = measures{locals: int64(d.locals)}, m.block, path{reached: true}, 0
	m.open = append(m.open[:0], label{signature: Signature{Results: signature.Results}})
	var in instruction
	for d.next(&in) {
		size, blocks := in.expansion()
		m.size, m.height = m.size+size, max(0, m.height+in.pushes())
		m.tallest = max(m.tallest, m.height)
		m.split(blocks)
		if in.accessesMemory() {
			m.at.addresses++
		}
		switch in.op {
		case opBlock, opLoop, opIf:
			m.enter(d, &in)
		case opElse:
			m.otherwise(d)
		case opEnd:
			m.leave()
		case opBr, opBrIf:
			m.branch(in.index)
		case opBrTable:
			from := m.at
			for _, target := range in.labels {
				m.branch(target)
				m.at = from
			}
		case opReturn:
			m.size += int64(len(signature.Results))
		case opCall, opCallIndirect:
			m.calls, m.size = m.calls+1, m.size+int64(in.signature.arity())
			m.height = max(0, m.height-int64(len(in.signature.Params))) + int64(len(in.signature.Results))
		case opMemoryGrow, opMemoryInit, opMemoryCopy, opMemoryFill, opTableInit, opTableCopy, opTableFill:
			m.calls++ // of a hook
		case opLocalGet, opLocalSet, opLocalTee:
			m.use(&m.variables[globals+int(in.index)], in.op == opLocalGet)
		case opGlobalGet, opGlobalSet:
			m.use(&m.variables[in.index], in.op == opGlobalGet)
		case opRefFunc:
			m.references[in.index] = true
		}
		if in.op == opBr || in.op == opBrTable || in.op == opReturn || in.op == opUnreachable {
			m.at.reached = false
		}
		m.usesSegment = m.usesSegment || in.op == opMemoryInit || in.op == opDataDrop
	}
	return m.measures
}

func (m *measurer) use(v *variable, reads bool) {
	if reads && v.seenIn != m.block && v.shared != m.first {
		v.shared = m.first
		m.shared++
	}
	v.seenIn = m.block
}

// split begins n basic blocks, each of which follows the last.
func (m *measurer) split(n int64) {
	m.block, m.blocks, m.at.blocks = m.block+n, m.blocks+n, m.at.blocks+n
	m.dominators += n * m.at.blocks
	m.addresses += n * m.at.addresses
	m.operands += n * m.height
}

// meter counts the code that charges fuel.
func (m *measurer) meter() {
	m.size, m.calls = m.size+8, m.calls+1
	m.split(2)
}

func (m *measurer) enter(d *decoder, in *instruction) {
	base := max(0, m.height-int64(len(in.signature.Params)))
	m.open = append(m.open, label{op: in.op, signature: in.signature, base: base, entry: m.at})
	d.atMost("nested blocks", int64(len(m.open)-1), maxNesting)
	m.locals += int64(in.signature.arity())
	m.size += int64(in.signature.arity())
	switch in.op {
	case opIf:
		m.edges++
		m.split(1)
	case opLoop:
		m.loops++
		d.atMost("nested loops", m.loops, maxLoopNesting)
		m.loopDepths, m.deepestLoop = m.loopDepths+m.loops, max(m.deepestLoop, m.loops)
		m.split(1)
		m.meter()
	}
}

func (m *measurer) otherwise(d *decoder) {
	l := &m.open[len(m.open)-1]
	if l.op != opIf {
		d.fail("an else has no if")
	}
	l.op, l.exit = opElse, l.exit.meet(m.at)
	m.at, m.height = l.entry, l.base+int64(len(l.signature.Params))
	m.split(1)
}

func (m *measurer) leave() {
	l := m.open[len(m.open)-1]
	m.open = m.open[:len(m.open)-1]
	switch l.op {
	case opLoop:
		m.loops--
	case opIf:
		m.at = m.at.meet(l.exit).meet(l.entry)
	default:
		m.at = m.at.meet(l.exit)
	}
	m.height = l.base + int64(len(l.signature.Results))
	m.split(1)
}

func (m *measurer) branch(target uint32) {
	l := &m.open[len(m.open)-1-int(target)]
	carried := l.signature.Results
	if l.op == opLoop {
		carried = l.signature.Params
		m.calls++ // a branch backwards may be metered
	}
	l.exit = l.exit.meet(m.at)
	m.size, m.edges, m.rivals = m.size+int64(len(carried)), m.edges+1, m.rivals+l.edges
	l.edges++
	m.split(1)
}

func (p path) meet(q path) path {
	switch {
	case !q.reached:
		return p
	case !p.reached:
		return q
	}
	return path{min(p.blocks, q.blocks), min(p.addresses, q.addresses), true}
}
