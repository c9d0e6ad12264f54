package wasm

// metrics are the counts on which the cost of compiling one function depends.
// They describe the control-flow graph that a compiler would build from it.
type metrics struct {
	size   int64 // see instruction.expansion
	blocks int64 // basic blocks
	edges  int64 // branches to a label
	calls  int64
	// locals counts the parameters, the locals and the values of blocks.
	locals int64
	// liveIn counts the locals and globals that one basic block takes from another.
	liveIn    int64
	maxHeight int64 // of the operand stack

	// Each of these is a sum over the basic blocks.
	dominators int64 // the blocks that dominate it
	addresses  int64 // the memory accesses in those blocks
	operands   int64 // the values on the stack

	branchPairs int64 // pairs of branches to one label
	loopDepths  int64 // the sum over the loops
	deepestLoop int64

	// These size the function's frame.
	declared    int64 // parameters and locals
	weight      int64 // see instruction.weight
	callsOthers bool
}

// dominance counts what dominates a point in the code, that is, what lies on every
// path from the function's entry to it. The counts are upper bounds.
type dominance struct {
	blocks, addresses int64
	reached           bool // false in dead code, whose branches must not lower a count
}

// controlFrame is a block, loop or if whose end has not been read yet, as in the
// validation algorithm of the WebAssembly specification.
type controlFrame struct {
	op         uint16
	signature  Signature
	base       int64 // the stack's height below its parameters
	entry      dominance
	exit       dominance // of the branches to its end so far
	edges      int64
	outerLoops int64
}

// variableUse records where a local or a global was last used. Basic blocks are
// numbered across the module, so it needs no clearing between functions.
type variableUse struct {
	seenIn int64 // the latest basic block to use it, counted over the module
	liveIn int64 // the first basic block of the latest function to share it
}

// measurer computes the metrics of one function after another, and checks their
// nesting. It gathers references, setGlobals and usesSegment over the whole module.
type measurer struct {
	metrics
	variables         []variableUse // globals, then locals
	firstBlock, block int64         // the function's first basic block, and the present one
	control           []controlFrame
	current           dominance
	height, loops     int64
	references        map[uint32]bool
	setGlobals        []bool
	usesSegment       bool
}

func newMeasurer(m *Module) measurer {
	return measurer{references: map[uint32]bool{}, setGlobals: make([]bool, len(m.globals))}
}

func (m *measurer) measure(d *decoder, signature Signature) metrics {
	globals := len(d.module.globals)
	if missing := globals + d.locals - len(m.variables); missing > 0 {
		m.variables = append(m.variables, make([]variableUse, missing)...)
	}
	m.block++
	m.metrics, m.firstBlock, m.current, m.height = metrics{locals: int64(d.locals), declared: int64(d.locals)}, m.block, dominance{reached: true}, 0
	m.control = append(m.control[:0], controlFrame{signature: Signature{Results: signature.Results}})
	var in instruction
	for d.next(&in) {
		size, blocks := in.expansion()
		m.size, m.height = m.size+size, max(0, m.height+in.stackEffect())
		m.maxHeight, m.weight = max(m.maxHeight, m.height), m.weight+in.weight()
		m.addBlocks(blocks)
		if in.accessesMemory() {
			m.current.addresses++
		}
		switch in.op {
		case opBlock, opLoop, opIf:
			m.enterBlock(d, &in)
		case opElse:
			m.enterElse(d)
		case opEnd:
			m.leaveBlock()
		case opBr:
			m.branch(in.index)
		case opBrIf:
			if l := m.control[len(m.control)-1-int(in.index)]; l.op == opLoop && l.outerLoops < m.loops-1 {
				m.addBlocks(2) // it becomes an if, with a charge
			}
			m.branch(in.index)
		case opBrTable:
			from := m.current
			for _, target := range in.labels {
				m.branch(target)
				m.current = from
			}
		case opReturn: // it becomes a branch to the function's end
			m.branch(uint32(len(m.control) - 1))
		case opCall, opCallIndirect:
			m.calls, m.size, m.callsOthers = m.calls+1, m.size+int64(in.signature.arity()), true
			m.height = max(0, m.height-int64(len(in.signature.Params))) + int64(len(in.signature.Results))
		case opMemoryGrow, opMemoryInit, opMemoryCopy, opMemoryFill, opTableInit, opTableCopy, opTableFill:
			m.calls++ // of a hook
		case opLocalGet, opLocalSet, opLocalTee:
			m.use(&m.variables[globals+int(in.index)], in.op == opLocalGet)
		case opGlobalGet, opGlobalSet:
			m.use(&m.variables[in.index], in.op == opGlobalGet)
			m.setGlobals[in.index] = m.setGlobals[in.index] || in.op == opGlobalSet
		case opRefFunc:
			m.references[in.index] = true
		}
		if in.op == opBr || in.op == opBrTable || in.op == opReturn || in.op == opUnreachable {
			m.current.reached = false
		}
		m.usesSegment = m.usesSegment || in.op == opMemoryInit || in.op == opDataDrop
	}
	return m.metrics
}

func (m *measurer) use(v *variableUse, reads bool) {
	if reads && v.seenIn != m.block && v.liveIn != m.firstBlock {
		v.liveIn = m.firstBlock
		m.liveIn++
	}
	v.seenIn = m.block
}

// addBlocks begins n basic blocks, each of which follows the last.
func (m *measurer) addBlocks(n int64) {
	m.block, m.blocks, m.current.blocks = m.block+n, m.blocks+n, m.current.blocks+n
	m.dominators += n * m.current.blocks
	m.addresses += n * m.current.addresses
	m.operands += n * m.height
}

// addMetering counts the code that the rewriter will add to charge fuel.
func (m *measurer) addMetering() {
	m.size, m.calls = m.size+8, m.calls+1
	m.addBlocks(2)
}

func (m *measurer) enterBlock(d *decoder, in *instruction) {
	base := max(0, m.height-int64(len(in.signature.Params)))
	m.control = append(m.control, controlFrame{op: in.op, signature: in.signature, base: base, entry: m.current, outerLoops: m.loops})
	d.atMost("nested blocks", int64(len(m.control)-1), maxNesting)
	m.locals += int64(in.signature.arity())
	m.size += int64(in.signature.arity())
	switch in.op {
	case opIf:
		m.edges++
		m.addBlocks(1)
	case opLoop:
		m.loops++
		d.atMost("nested loops", m.loops, maxLoopNesting)
		m.loopDepths, m.deepestLoop = m.loopDepths+m.loops, max(m.deepestLoop, m.loops)
		m.addBlocks(1)
		m.addMetering()
	}
}

func (m *measurer) enterElse(d *decoder) {
	l := &m.control[len(m.control)-1]
	if l.op != opIf {
		d.fail("an else has no if")
	}
	l.op, l.exit = opElse, l.exit.meet(m.current)
	m.current, m.height = l.entry, l.base+int64(len(l.signature.Params))
	m.addBlocks(1)
}

func (m *measurer) leaveBlock() {
	l := m.control[len(m.control)-1]
	m.control = m.control[:len(m.control)-1]
	switch l.op {
	case opLoop:
		m.loops--
	case opIf:
		m.current = m.current.meet(l.exit).meet(l.entry)
	default:
		m.current = m.current.meet(l.exit)
	}
	m.height = l.base + int64(len(l.signature.Results))
	m.addBlocks(1)
}

func (m *measurer) branch(target uint32) {
	l := &m.control[len(m.control)-1-int(target)]
	carried := l.signature.Results
	if l.op == opLoop {
		carried = l.signature.Params
		m.calls++ // stands for the charge on a branch backwards
	}
	l.exit = l.exit.meet(m.current)
	m.size, m.edges, m.branchPairs = m.size+int64(len(carried)), m.edges+1, m.branchPairs+l.edges
	l.edges++
	m.addBlocks(1)
}

// meet returns what still dominates the point where two paths join.
func (p dominance) meet(q dominance) dominance {
	switch {
	case !q.reached:
		return p
	case !p.reached:
		return q
	}
	return dominance{min(p.blocks, q.blocks), min(p.addresses, q.addresses), true}
}
