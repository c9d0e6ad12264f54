package wasm

// A frame's size is estimated from what a compiler might keep in it: the locals, and
// temporary values. In a short function those grow with its length. A long one has
// many arms, whose temporaries mostly stay in registers, so its length counts for little.
const (
	frameBase     = 128
	framePerValue = 16

	shortWeightPerByte = 2
	longWeightPerByte  = 32

	// weightPerAdvance sets the fuel that a function pays on entry, by its length.
	weightPerAdvance = 64
)

// frameSize is the estimate in bytes. It is the same on every engine.
func (m metrics) frameSize() int64 {
	short := m.weight / shortWeightPerByte
	long := frameBase + framePerValue*m.maxHeight + m.weight/longWeightPerByte
	return frameBase + framePerValue*m.declared + min(short, long)
}
