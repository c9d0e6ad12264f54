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

// editKind says what the instrumenter writes for an edit, and what its value means.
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

// edit is one change to a function's code. It replaces code[from:to], or inserts
// if that is empty.
type edit struct {
	kind     editKind
	from, to int
	value    int64
	loop     *loop
}

// loop is what the plan knows of one loop. Its edits point to it, because where
// it is charged is known only once all branches to it have been read.
type loop struct {
	startWeight, endWeight int64 // the plan's weight at the loop's header and at its end
	chargedAtHeader        bool
	dispatch               dispatch
}

// plan lists the edits of one function, in the order of its code and without
// overlap. An instrumenter owns one, and reuses it for each function.
type plan struct {
	edits   []edit
	weight  int64 // the fuel for running each instruction once
	calls   bool
	scratch bool           // an edit needs a spare local
	open    []*loop        // for each open block, its loop or nil
	recent  [2]instruction // the two before the present one, the latest last
	// dispatchLoop is the latest loop, while it may be a dispatch loop.
	dispatchLoop *loop
}

// build plans the edits of one function, reusing the buffers of the last.
func (p *plan) build(r *rewriter, b *body) {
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
			p.conditionalBranch(in.index)
		case opBrTable:
			for _, label := range in.labels {
				p.conditionalBranch(label)
			}
			p.findDispatch(&in)
		case opReturn:
			p.before(&in, editReturn)
		case opCall:
			p.replace(&in, editCall, r.newIndex(in.index))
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
		l := &loop{startWeight: p.weight - 1 - int64(in.signature.arity())} // each repeat passes its values again
		p.edits = append(p.edits, edit{kind: editHeader, from: in.to, to: in.to, loop: l})
		p.open = append(p.open, l)
	case opEnd:
		if l := p.target(0); l != nil {
			l.endWeight = p.weight
		}
		p.open = p.open[:len(p.open)-1]
	default:
		p.open = append(p.open, nil)
	}
	p.followDispatch(in)
}

// conditionalBranch notes a br_if or br_table. A charge cannot be put on only its
// taken path, so a loop that it repeats is charged at the header.
func (p *plan) conditionalBranch(label uint32) {
	if l := p.target(label); l != nil {
		l.chargedAtHeader = true
	}
}

// jump plans an unconditional br, which needs an edit only if it targets a loop.
func (p *plan) jump(in *instruction) {
	l := p.target(in.index)
	if l == nil {
		return
	}
	from := l.startWeight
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
