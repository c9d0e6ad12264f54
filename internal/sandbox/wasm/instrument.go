package wasm

import "math"

// A frame's size is estimated from what a compiler might keep in it.
const (
	frameBase     = 128
	framePerLocal = 16
	weightPerByte = 2
)

// instrumenter applies a plan to a function. It keeps its buffers between functions.
type instrumenter struct {
	writer
	plan    plan
	module  *rewriter
	frame   int64  // in stack units; 0 if the function calls nothing
	scratch uint32 // the spare local
}

// instrument returns the new body of the module's i-th own function, valid
// until the next call.
func (w *instrumenter) instrument(r *rewriter, i int) []byte {
	b := &r.bodies[i]
	w.plan.build(r, b)
	w.data, w.module, w.frame, w.scratch = w.data[:0], r, 0, b.count
	if w.plan.scratch {
		w.u32(b.groups + 1)
		w.raw(b.locals...)
		w.raw(1, typeI32)
	} else {
		w.u32(b.groups)
		w.raw(b.locals...)
	}

	if w.plan.calls {
		bytes := frameBase + framePerLocal*int64(b.count) + w.plan.weight/weightPerByte
		w.frame = min(bytes, StackLimit+stackUnit) / stackUnit
	}
	if price := w.plan.weight + int64(b.count); w.plan.calls || price > freeLeafWeight {
		w.charge(price, w.frame)
	}
	// The function's last end closes this block, which takes over its label, so
	// every way out but return passes the code that releases the frame.
	if w.frame > 0 {
		w.raw(opBlock)
		w.signed(int64(r.typeOf(Signature{Results: r.signature(uint32(len(r.Imports) + i)).Results})))
	}
	done := 0
	for _, e := range w.plan.edits {
		w.raw(b.code[done:e.from]...)
		w.apply(e)
		done = e.to
	}
	w.raw(b.code[done:]...)
	if w.frame > 0 {
		w.update(-w.frame, opI64Add)
		w.raw(opEnd)
	}
	return w.data
}

func (w *instrumenter) apply(e edit) {
	switch e.kind {
	case editCall:
		w.indexed(opCall, uint32(e.value))
	case editReference:
		w.indexed(opGlobalGet, w.module.referenceGlobalFor(uint32(e.value)))
	case editJump:
		w.indexed(opBr, uint32(e.value))
	case editHeader:
		if e.loop.chargedAtHeader {
			w.charge(e.loop.endWeight-e.loop.startWeight, 0)
		}
	case editBackEdge:
		if !e.loop.chargedAtHeader {
			w.charge(e.value, 0)
		}
	case editBulkMemory:
		w.chargeByLength(fuelShift - bytesPerFuelLog2)
	case editBulkTable:
		w.chargeByLength(fuelShift + fuelPerEntryLog2)
	case editTaint:
		w.update(taintBit, opI64Or)
	case editReturn:
		if w.frame > 0 {
			w.update(-w.frame, opI64Add)
		}
	}
}

// update writes meter = meter <op> operand.
func (w *instrumenter) update(operand int64, op byte) {
	w.indexed(opGlobalGet, w.module.meter)
	w.i64Const(operand)
	w.raw(op)
	w.indexed(opGlobalSet, w.module.meter)
}

func (w *instrumenter) charge(fuel, frame int64) {
	w.update(frame-fuel<<fuelShift, opI64Add)
	w.refuelIfSpent(frame > 0)
}

func (w *instrumenter) refuelIfSpent(orStackFull bool) {
	w.indexed(opGlobalGet, w.module.meter)
	if orStackFull {
		w.i64Const(math.MinInt64 | stackBit)
		w.raw(opI64And, opI64Const, 0, opI64Ne)
	} else {
		w.raw(opI64Const, 0, opI64LtS)
	}
	w.raw(opIf, typeEmpty)
	w.indexed(opCall, w.module.refuel)
	w.raw(opEnd)
}

// chargeByLength charges for the length on top of the stack, and leaves it there.
func (w *instrumenter) chargeByLength(shift int64) {
	w.indexed(opLocalTee, w.scratch)
	w.indexed(opGlobalGet, w.module.meter)
	w.indexed(opLocalGet, w.scratch)
	w.raw(opI64ExtendU)
	w.i64Const(shift)
	w.raw(opI64Shl)
	w.i64Const(-1 << fuelShift)
	w.raw(opI64And, opI64Sub)
	w.indexed(opGlobalSet, w.module.meter)
	w.refuelIfSpent(false)
}
