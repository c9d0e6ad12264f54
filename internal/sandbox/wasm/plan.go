package wasm

// Fuel is charged so that it bounds the instructions that run. Entering a
// function pays for its whole length, as if it ran straight through. Only a
// branch backwards can run an instruction again, so each pays for the distance
// that it goes back: an unconditional one where it stands, the others by a
// charge for the whole loop at its header.
const (
	callWeight = 8
	// freeLeafWeight is the size up to which a function that calls nothing is
	// covered by its caller's callWeight, give or take a small factor.
	freeLeafWeight = 32
	// bytesPerFuel and fuelPerEntry price bulk operations on memory and tables.
	bytesPerFuelLog2 = 2
	fuelPerEntryLog2 = 1
	// maxStaticLength is the constant length up to which a bulk operation on
	// memory is priced with the instructions around it.
	maxStaticLength = 1024
)

type editKind uint8

const (
	editCall       editKind = iota // value: the function
	editReference                  // value: the function that ref.func names
	editJump                       // value: the label
	editHeader                     // value: unused; the loop holds the price
	editBackEdge                   // value: the price, unless the loop's header pays
	editBulkMemory                 // charges by the length on the stack
	editBulkTable
	editTaint
	editReturn
)

// edit replaces code[from:to], or inserts if that is empty.
type edit struct {
	kind     editKind
	from, to int
	value    int64
	loop     *loop
}

type loop struct {
	begins, ends int64 // as weights
	paysAtHeader bool
	dispatch     dispatch
}

// plan is all that must change in one function.
type plan struct {
	edits   []edit
	weight  int64 // the fuel for running each instruction once
	calls   bool
	scratch bool    // an edit needs a spare local
	open    []*loop // for each open block, its loop or nil
	recent  [2]instruction
	// dispatching is the latest loop, while it may be a dispatch loop.
	dispatching *loop
}

func (p *plan) make(r *rewriter, b *body) {
	*p = plan{edits: p.edits[:0], open: append(p.open[:0], nil)}
	var in instruction
	for d := r.decode(b); d.next(&in); p.recent[0], p.recent[1] = p.recent[1], in {
		p.weight += 1 + int64(in.signature.arity())
		switch in.op {
		case opBlock, opLoop, opIf, opEnd:
			p.nest(&in)
		case opBr:
			p.jump(&in)
		case opBrIf:
			p.mayRepeat(in.index)
		case opBrTable:
			for _, label := range in.labels {
				p.mayRepeat(label)
			}
			p.findDispatch(&in)
		case opReturn:
			p.before(&in, editReturn)
		case opCall:
			p.replace(&in, editCall, r.shift(in.index))
			fallthrough
		case opCallIndirect:
			p.weight, p.calls = p.weight+callWeight, true
		case opMemoryGrow:
			p.replace(&in, editCall, r.grow)
		case opRefFunc:
			p.replace(&in, editReference, in.index)
		case opGlobalSet:
			if isReference(r.globals[in.index].valueType) {
				p.before(&in, editTaint)
			}
		case opMemoryCopy, opMemoryFill, opMemoryInit:
			p.bulkMemory(&in)
		case opTableGrow:
			// Growth is bounded in all, so only the trip to the engine is priced.
			p.weight += 8 * callWeight
			p.before(&in, editTaint)
		case opTableCopy, opTableFill, opTableInit:
			p.scratch = true
			p.before(&in, editBulkTable)
			fallthrough
		case opTableSet, opElemDrop, opDataDrop:
			p.before(&in, editTaint)
		}
	}
}

func (p *plan) before(in *instruction, kind editKind) {
	p.edits = append(p.edits, edit{kind: kind, from: in.from, to: in.from})
}

func (p *plan) replace(in *instruction, kind editKind, value uint32) {
	p.edits = append(p.edits, edit{kind: kind, from: in.from, to: in.to, value: int64(value)})
}

func (p *plan) target(label uint32) *loop { return p.open[len(p.open)-1-int(label)] }

func (p *plan) nest(in *instruction) {
	switch in.op {
	case opLoop:
		l := &loop{begins: p.weight - 1 - int64(in.signature.arity())} // each repeat passes its values again
		p.edits = append(p.edits, edit{kind: editHeader, from: in.to, to: in.to, loop: l})
		p.open = append(p.open, l)
	case opEnd:
		if l := p.target(0); l != nil {
			l.ends = p.weight
		}
		p.open = p.open[:len(p.open)-1]
	default:
		p.open = append(p.open, nil)
	}
	p.followDispatch(in)
}

func (p *plan) mayRepeat(label uint32) {
	if l := p.target(label); l != nil {
		l.paysAtHeader = true
	}
}

func (p *plan) jump(in *instruction) {
	l := p.target(in.index)
	if l == nil {
		return
	}
	from := l.begins
	if label, landing, known := p.resolveDispatch(in, l); known && landing == 0 {
		p.replace(in, editJump, label)
		return
	} else if known {
		from = landing - dispatchWeight
	}
	p.edits = append(p.edits, edit{kind: editBackEdge, from: in.from, to: in.from, value: p.weight - from, loop: l})
}

func (p *plan) bulkMemory(in *instruction) {
	p.weight += callWeight
	if length := p.recent[1]; length.op == opI32Const && length.index <= maxStaticLength {
		p.weight += int64(length.index >> bytesPerFuelLog2)
		return
	}
	p.scratch = true
	p.before(in, editBulkMemory)
}
