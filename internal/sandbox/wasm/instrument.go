package wasm

import "math"

// Fuel follows the path that runs. At each point in a function, the rewriter knows
// the debt: the weight of the instructions since the last charge. Code pays it on
// each branch backwards and when it returns, so every cycle pays. Where paths join,
// the debt is the largest of theirs, so a large one is paid before any branch or
// call. That bounds what a short path pays for a long one.
//
// The meter is tested at each loop's header, on entering and leaving a function,
// and in long stretches without either.
const (
	maxDebt = 192
	// maxArmDebt holds in a loop with a br_table of switchLabels or more. That is
	// most likely an interpreter, whose arms are short and differ widely.
	maxArmDebt   = 48
	switchLabels = 8
	maxUntested  = 2048

	// freeLeafWeight is the size up to which a function that calls nothing is
	// covered by its caller's callWeight, give or take a small factor.
	freeLeafWeight = 32
)

// path is what is known on the way to a point in the code.
type path struct {
	debt     int64 // below zero while a payment in advance lasts
	untested int64 // the weight since the meter was tested
}

// noPath is the state of dead code, which any other outweighs.
var noPath = path{math.MinInt64 / 2, math.MinInt64 / 2}

func (p path) join(q path) path { return path{max(p.debt, q.debt), max(p.untested, q.untested)} }

// scope is an open block, loop or if, or the function itself.
type scope struct {
	op       uint16
	params   bool
	branches path // to its end, so far
	skip     path // past the first arm of an if, until its else
	// loop is the index of the innermost loop among the scopes, or 0 for none.
	loop int
	// carried is the debt at a loop's header. It is left for the code after the loop.
	carried int64
	limit   int64 // on the debt within a loop, or within the function
}

// instrumenter meters one function after another. It keeps its buffers between them.
type instrumenter struct {
	meterWriter
	path
	body    body
	scopes  []scope
	free    bool  // it pays only for its loops and lengths
	frame   int64 // in stack units; 0 if the function calls nothing
	scratch bool  // it needs a spare local
}

// instrument writes the metered form of b as an entry of the code section.
func (w *instrumenter) instrument(out *writer, b body, signature Signature) {
	w.data, w.body, w.scratch = w.data[:0], b, false
	w.scopes = append(w.scopes[:0], scope{branches: noPath, skip: noPath, limit: maxDebt})
	w.enter(signature)
	var in, previous instruction
	for d := w.module.decode(&b); d.next(&in); previous = in {
		w.debt, w.untested = w.debt+in.weight(), w.untested+in.weight()
		if w.untested > maxUntested {
			w.settle()
			w.test()
		}
		if !w.control(&in) && !w.operation(&in, &previous) {
			w.raw(b.code[in.from:in.to]...)
		}
		if in.op == opBr || in.op == opBrTable || in.op == opReturn || in.op == opUnreachable {
			w.path = noPath
		}
	}
	if !w.free {
		w.charge(w.debt, -w.frame)
		w.raw(opEnd)
		w.test()
		w.raw(opEnd)
	}

	if w.scratch {
		b = b.withLocals(1)
	}
	var groups writer
	groups.u32(b.groups)
	out.length(len(groups.data) + len(b.locals) + len(w.data))
	out.data = append(append(append(out.data, groups.data...), b.locals...), w.data...)
}

func (w *instrumenter) enter(signature Signature) {
	m := &w.body.metrics
	w.path, w.frame = path{debt: m.declared}, 0
	if w.free = !m.callsOthers && m.weight+m.declared <= freeLeafWeight; w.free {
		w.debt = 0
		return
	}
	if m.callsOthers {
		// Paying in advance makes a recursion use fuel on its way down, and more for
		// a function whose real frame could be far larger than its estimate.
		advance := callWeight + m.weight/weightPerAdvance
		w.frame = min(m.frameSize(), StackLimit+stackUnit) / stackUnit
		w.charge(w.debt+advance, w.frame)
		w.refuelIfSpent(true)
		w.debt = -advance
	}
	// The function's last end closes the inner block, which takes over its label.
	// A return pays for itself, and branches to the end of the outer one.
	for range 2 {
		w.raw(opBlock)
		w.signed(int64(w.module.typeOf(Signature{Results: signature.Results})))
	}
}

func (w *instrumenter) scope(label uint32) *scope { return &w.scopes[len(w.scopes)-1-int(label)] }

func (w *instrumenter) innermostLoop() *scope { return &w.scopes[w.scope(0).loop] }

func (w *instrumenter) test() {
	w.refuelIfSpent(false)
	w.untested = 0
}

func (w *instrumenter) payDownTo(debt int64) {
	w.charge(w.debt-debt, 0)
	w.debt = min(w.debt, debt)
}

// settle pays a large debt. It leaves what the branches to the present block's end
// owe, since that is owed again from there on.
func (w *instrumenter) settle() {
	loop, top := w.innermostLoop(), w.scope(0)
	kept := min(max(top.branches.debt, top.skip.debt, loop.carried), loop.carried+loop.limit)
	if w.debt > loop.carried+loop.limit && w.debt > kept+loop.limit/4 {
		w.payDownTo(kept)
	}
}

// control follows blocks and branches. It reports whether it wrote the instruction,
// as it does for any that it changes.
func (w *instrumenter) control(in *instruction) (written bool) {
	switch top := w.scope(0); in.op {
	case opBlock:
		w.open(in)
	case opIf:
		w.settle()
		w.open(in).skip = w.path
	case opLoop:
		w.openLoop(in)
		return true
	case opElse:
		w.settle()
		top.branches, w.path, top.skip = top.branches.join(w.path), top.skip, noPath
	case opEnd:
		if top.op != opLoop {
			w.settle()
		}
		w.path, w.scopes = w.join(top.branches).join(top.skip), w.scopes[:len(w.scopes)-1]
	case opBr, opBrIf, opBrTable:
		return w.branch(in)
	case opReturn:
		if !w.free {
			w.charge(w.debt, -w.frame)
			w.indexed(opBr, uint32(len(w.scopes)))
			return true
		}
	}
	return false
}

func (w *instrumenter) open(in *instruction) *scope {
	w.scopes = append(w.scopes, scope{op: in.op, params: in.signature.Params != "", branches: noPath, skip: noPath, loop: w.scope(0).loop})
	return w.scope(0)
}

func (w *instrumenter) openLoop(in *instruction) {
	outer := *w.innermostLoop()
	if w.settle(); w.debt > 4*maxDebt { // nested loops must not pile up what they carry
		w.payDownTo(outer.carried)
	}
	loop := w.open(in)
	// The loop's own weight is left out, since each repeat passes its values again.
	loop.loop, loop.carried, loop.limit = len(w.scopes)-1, w.debt-in.weight(), outer.limit
	w.raw(w.body.code[in.from:in.to]...)
	w.test()
}

func (w *instrumenter) branch(in *instruction) (written bool) {
	loop := w.innermostLoop()
	if in.op == opBrIf {
		// Paying before this branch would charge each round of the inner loop for the outer.
		if target := w.scope(in.index); target.op == opLoop && target != loop && !target.params {
			w.raw(opIf, typeEmpty)
			w.charge(w.debt-target.carried, 0)
			w.indexed(opBr, in.index+1)
			w.raw(opEnd)
			return true
		}
	}
	if len(in.labels) >= switchLabels && loop.op == opLoop && !w.body.rebuilt {
		loop.limit = maxArmDebt
	}
	for _, label := range in.targets() {
		if target := w.scope(label); target.op == opLoop {
			w.payDownTo(target.carried)
		}
	}
	w.settle()
	for _, label := range in.targets() {
		if target := w.scope(label); target.op != opLoop {
			target.branches = target.branches.join(w.path)
		}
	}
	return false
}

// operation meters or redirects any other instruction, and reports whether it wrote it.
func (w *instrumenter) operation(in, previous *instruction) (written bool) {
	r := w.module
	switch in.op {
	case opCall:
		w.settle()
		w.indexed(opCall, r.newIndex(in.index))
		return true
	case opCallIndirect:
		w.settle()
	case opMemoryGrow:
		w.indexed(opCall, r.grow)
		return true
	case opRefFunc:
		w.indexed(opGlobalGet, r.referenceGlobalFor(in.index))
		return true
	case opGlobalSet:
		if isReference(r.globals[in.index].valueType) {
			w.update(taintBit, opI64Or)
		}
	case opMemoryCopy, opMemoryFill, opMemoryInit:
		return w.bulkMemory(in, previous)
	case opTableCopy, opTableFill, opTableInit:
		w.chargeByTop(fuelShift + fuelPerEntryLog2)
		fallthrough
	case opTableGrow, opTableSet, opElemDrop, opDataDrop:
		w.update(taintBit, opI64Or)
	}
	return false
}

func (w *instrumenter) bulkMemory(in, length *instruction) (written bool) {
	function, added := w.module.initFrom[in.index]
	switch {
	case in.op == opMemoryFill:
		w.indexed(opCall, w.module.fill)
	case length.op == opI32Const && length.index <= maxStaticLength && !w.free:
		price := int64(length.index >> bytesPerFuelLog2)
		w.debt, w.untested = w.debt+price, w.untested+price
		return false
	case in.op == opMemoryCopy:
		w.indexed(opCall, w.module.copy)
	case added:
		w.indexed(opCall, function)
	default:
		w.chargeByTop(fuelShift - bytesPerFuelLog2)
		return false
	}
	return true
}

// chargeByTop charges for the length on top of the stack, and leaves it there.
func (w *instrumenter) chargeByTop(shift int64) {
	w.scratch = true
	w.indexed(opLocalTee, w.body.count)
	w.chargeByLength(w.body.count, shift)
}
