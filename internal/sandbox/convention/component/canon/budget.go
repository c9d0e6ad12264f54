package canon

import (
	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	// valueFuel and valueBytes are what one value costs the host, beside its content.
	valueFuel  = 32
	valueBytes = 48
	// chargeStep is the fuel that is run up between charges, which may cross cgo.
	chargeStep = 32 << 10
)

// Budget bounds one conversion by what it produces, since the elements of a small list
// may all point at one large string. It takes the guest's fuel for the work, and counts
// the result against the memory budget before that is allocated.
type Budget struct {
	Guest Guest
	// What names the value in an error, as in "the function's result".
	What string
	// MaxBytes bounds the strings and byte lists together, and MaxValues all values.
	MaxBytes, MaxValues int64

	bytes, values, owed int64
}

// spend accounts for values and bytes that are about to be made.
func (b *Budget) spend(values, bytes int64) error {
	b.values, b.bytes = b.values+values, b.bytes+bytes
	switch {
	case b.bytes > b.MaxBytes:
		return abi.Errorf(abi.TooLarge, "%s is over the limit of %s", b.What, text.Size(b.MaxBytes))
	case b.values > b.MaxValues:
		return abi.Errorf(abi.TooLarge, "%s has more than %d values, which is the limit", b.What, b.MaxValues)
	}
	return b.work(values*valueFuel + bytes)
}

func (b *Budget) work(fuel int64) error {
	if b.owed += fuel; b.owed < chargeStep {
		return nil
	}
	return b.settle()
}

// settle charges what is still owed.
func (b *Budget) settle() error {
	owed := b.owed
	b.owed = 0
	if err := b.Guest.Charge(owed); err != nil {
		return err
	}
	return b.Guest.Buffer(b.bytes + b.values*valueBytes)
}
