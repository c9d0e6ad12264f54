package wasm

import "math"

const (
	callWeight = 8
	// bytesPerFuel and fuelPerEntry price bulk operations on memory and tables.
	bytesPerFuelLog2 = 2
	fuelPerEntryLog2 = 1
	// maxStaticLength is the constant length up to which a bulk operation on
	// memory is priced with the instructions around it.
	maxStaticLength = 1024
)

// weight is the fuel for running an instruction once, apart from a length that it takes.
func (in *instruction) weight() int64 {
	weight := 1 + int64(in.signature.arity())
	switch in.op {
	case opBlock: // it is only a label, and an interpreter opens hundreds for each bytecode
		return weight - 1
	case opCall, opCallIndirect, opMemoryCopy, opMemoryFill, opMemoryInit:
		return weight + callWeight
	case opTableGrow: // growth is bounded in all, so only the trip to the engine is priced
		return weight + 8*callWeight
	}
	return weight
}

// meterWriter writes code that uses the [Meter]. None of it changes the stack.
type meterWriter struct {
	writer
	module *rewriter
}

// update writes meter = meter <op> operand.
func (w *meterWriter) update(operand int64, op byte) {
	w.indexed(opGlobalGet, w.module.meter)
	w.i64Const(operand)
	w.raw(op)
	w.indexed(opGlobalSet, w.module.meter)
}

// charge takes fuel and stack, and does not look at what is left.
func (w *meterWriter) charge(fuel, frame int64) {
	if fuel > 0 || frame != 0 {
		w.update(frame-max(fuel, 0)<<fuelShift, opI64Add)
	}
}

func (w *meterWriter) refuelIfSpent(orStackFull bool) {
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

// chargeByLength charges for the length in a local.
func (w *meterWriter) chargeByLength(local uint32, shift int64) {
	w.indexed(opGlobalGet, w.module.meter)
	w.indexed(opLocalGet, local)
	w.raw(opI64ExtendU)
	w.i64Const(shift)
	w.raw(opI64Shl)
	w.i64Const(-1 << fuelShift)
	w.raw(opI64And, opI64Sub)
	w.indexed(opGlobalSet, w.module.meter)
	w.refuelIfSpent(false)
}
