package wasm

// Meter is the value of the one global that the rewriter adds for the host. It
// packs three things, so that entering a function costs one addition and one
// test. From the top:
//
//	42 bits  the fuel left in this slice, signed
//	 1 bit   set once a table, a segment or a reference global has changed
//	21 bits  the stack in use, biased so that the top bit means "no room"
type Meter int64

const (
	fuelShift = 22
	taintBit  = 1 << 21
	stackBit  = 1 << 20
	stackUnit = 16

	// StackLimit bounds the estimated size of all frames together. The estimate
	// is generous, so that this limit is met before an engine's own.
	StackLimit = 4 << 20
)

// NewMeter returns a meter with that much fuel and room for that many bytes of
// stack, at most StackLimit.
func NewMeter(fuel, stack int64) Meter {
	return Meter(fuel<<fuelShift | (stackBit - 1 - stack/stackUnit))
}

// Fuel returns what is left of the slice; below zero, the overdraft.
func (m Meter) Fuel() int64 { return int64(m) >> fuelShift }

// WithFuel returns the meter with a new slice.
func (m Meter) WithFuel(fuel int64) Meter { return Meter(fuel<<fuelShift) | m&(1<<fuelShift-1) }

// StackFull reports whether the frames have outgrown their room.
func (m Meter) StackFull() bool { return m&stackBit != 0 }

// StackRoom returns the bytes that more frames may take; below zero, the excess.
func (m Meter) StackRoom() int64 { return (stackBit - 1 - int64(m)&(2*stackBit-1)) * stackUnit }

// WithMoreStack returns the meter with room for that many more bytes, or fewer.
func (m Meter) WithMoreStack(bytes int64) Meter { return m - Meter(bytes/stackUnit) }

// Tainted reports whether the guest changed state that a reset cannot restore.
func (m Meter) Tainted() bool { return m&taintBit != 0 }
