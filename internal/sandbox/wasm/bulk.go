package wasm

// A bulk operation on memory cannot be interrupted, and a large one can take seconds.
// So code calls an added function instead, which charges for the length and then
// works in chunks, with a visit to the host after each.
const (
	bulkChunk = 256 << 10
	// maxStoredFill is the length up to which a fill is quicker as plain stores.
	maxStoredFill = 512
)

// The parameters of the added functions, as of the instructions, and a fill's local.
const (
	bulkTarget = iota
	bulkSource // or the value of a fill
	bulkLength
	bulkPattern
)

// addBulkFunctions adds those for memory.fill and memory.copy, and one for memory.init
// from each segment that is longer than a chunk.
func (r *rewriter) addBulkFunctions() {
	if !r.hasMemory {
		return
	}
	r.fill = r.addBulk(opMemoryFill, 0)
	r.copy = r.addBulk(opMemoryCopy, 0)
	for i, s := range r.segments {
		if r.usesSegment && !s.active && len(s.bytes) > bulkChunk {
			r.initFrom[uint32(i)] = r.addBulk(opMemoryInit, uint32(i))
		}
	}
}

// bulkWriter writes the function for one bulk instruction.
type bulkWriter struct {
	meterWriter
	op      uint16
	segment uint32
}

func (r *rewriter) addBulk(op uint16, segment uint32) (function uint32) {
	w := bulkWriter{meterWriter{module: r}, op, segment}
	w.chargeByLength(bulkLength, fuelShift-bytesPerFuelLog2)
	if op == opMemoryFill {
		w.shortFill()
	}
	// One that is out of bounds is left whole, to trap before it writes anything.
	w.raw(opBlock, typeEmpty)
	w.lengthIs(opI32LeU, bulkChunk)
	w.raw(opBrIf, 0)
	w.leaveIfPastMemory(bulkTarget)
	switch op {
	case opMemoryCopy:
		w.leaveIfPastMemory(bulkSource)
		w.raw(opLocalGet, bulkTarget, opLocalGet, bulkSource, opI32GtU, opIf, typeEmpty)
		w.chunks(w.lastChunk) // so that no byte is overwritten before it is read
		w.raw(opBr, 1, opEnd)
	case opMemoryInit:
		w.endOf(bulkSource)
		w.i64Const(int64(len(r.segments[segment].bytes)))
		w.raw(opI64GtU, opBrIf, 0)
	}
	w.chunks(w.firstChunk)
	w.raw(opEnd, opLocalGet, bulkTarget, opLocalGet, bulkSource, opLocalGet, bulkLength)
	w.instruction()
	return r.add(Signature{Params: "iii"}, w.writer, typeV128)
}

func (w *bulkWriter) instruction() {
	w.raw(opPrefixMisc, byte(w.op))
	if w.op != opMemoryFill {
		w.u32(w.segment) // of a copy, the memory: 0
	}
	w.raw(0)
}

func (w *bulkWriter) lengthIs(comparison byte, n int32) {
	w.raw(opLocalGet, bulkLength)
	w.i32Const(n)
	w.raw(comparison)
}

func (w *bulkWriter) addTo(local byte, n int32) {
	w.raw(opLocalGet, local)
	w.i32Const(n)
	w.raw(opI32Add, opLocalSet, local)
}

// endOf pushes a range's end as an i64.
func (w *bulkWriter) endOf(start byte) {
	w.raw(opLocalGet, start, opI64ExtendU, opLocalGet, bulkLength, opI64ExtendU, opI64Add)
}

func (w *bulkWriter) leaveIfPastMemory(start byte) {
	w.endOf(start)
	w.raw(opMemorySize, 0, opI64ExtendU)
	w.i64Const(PageSize)
	w.raw(opI64Mul, opI64GtU, opBrIf, 0)
}

// chunks takes a chunk off the length and does it, until no more than one is left.
func (w *bulkWriter) chunks(chunk func()) {
	w.raw(opLoop, typeEmpty)
	w.addTo(bulkLength, -bulkChunk)
	chunk()
	w.indexed(opCall, w.module.refuel)
	w.lengthIs(opI32GtU, bulkChunk)
	w.raw(opBrIf, 0, opEnd)
}

func (w *bulkWriter) firstChunk() {
	w.raw(opLocalGet, bulkTarget, opLocalGet, bulkSource)
	w.i32Const(bulkChunk)
	w.instruction()
	w.addTo(bulkTarget, bulkChunk)
	if w.op != opMemoryFill {
		w.addTo(bulkSource, bulkChunk)
	}
}

func (w *bulkWriter) lastChunk() {
	w.raw(opLocalGet, bulkTarget, opLocalGet, bulkLength, opI32Add, opLocalGet, bulkSource, opLocalGet, bulkLength, opI32Add)
	w.i32Const(bulkChunk)
	w.instruction()
}

// shortFill stores vectors from the end downwards, and returns. wazero would call
// memmove once for each doubling of the length.
func (w *bulkWriter) shortFill() {
	const width = 16
	store := func() { w.raw(opLocalGet, bulkPattern, opPrefixVector, vectorStore, 0, 0) }
	w.lengthIs(opI32Sub, width)
	w.i32Const(maxStoredFill - width)
	w.raw(opI32LeU, opIf, typeEmpty, opLocalGet, bulkSource, opPrefixVector, vectorSplat8, opLocalSet, bulkPattern, opLoop, typeEmpty)
	w.addTo(bulkLength, -width)
	w.raw(opLocalGet, bulkTarget, opLocalGet, bulkLength, opI32Add)
	store()
	w.lengthIs(opI32GtU, width)
	w.raw(opBrIf, 0, opEnd, opLocalGet, bulkTarget)
	store()
	w.raw(opReturn, opEnd)
}
