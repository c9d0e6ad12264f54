package canon

import (
	"bytes"
	"math"
	"unicode/utf8"

	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// Lift copies a value out of the guest. If the type takes more than maxFlat core values,
// flat[0] is its address. The result shares no memory with the guest, and each handle
// that it owns has left the guest's table.
func Lift(o Options, t *wit.Type, flat []uint64, maxFlat int, budget *Budget) (wit.Value, error) {
	l := lifter{Options: o, memory: o.Guest.Memory(), budget: budget}
	from := place{flat: flat}
	if len(t.Flat) > maxFlat {
		from = place{address: int64(uint32(flat[0]))}
		if err := checkRange(l.memory, from.address, t.Align, t.Size); err != nil {
			return nil, err
		}
	}
	value, err := l.lift(t, from)
	if err == nil {
		err = budget.settle()
	}
	if t.HasHandles {
		o.Handles.endLift(err == nil)
	}
	return value, err
}

type lifter struct {
	Options
	memory []byte
	budget *Budget
}

// lift leaves it to a value's container to pay for it.
func (l *lifter) lift(t *wit.Type, from place) (wit.Value, error) {
	switch {
	case t.Kind == wit.String || t.Kind == wit.List:
		pointer, length := int64(from.read(l.memory, 4)), int64(from.after(4, 1).read(l.memory, 4))
		if t.Kind == wit.String {
			return l.liftString(pointer, length)
		}
		return l.liftList(t.Elem, pointer, length)
	case t.Kind == wit.Record || t.Kind == wit.Tuple:
		return l.liftFields(t.Fields, from)
	case t.IsVariant():
		return l.liftCase(t, from)
	case t.Kind == wit.Own || t.Kind == wit.Borrow:
		return l.Handles.lift(t, uint32(from.read(l.memory, 4)))
	}
	return liftNumber(t, from.read(l.memory, t.Size))
}

func liftNumber(t *wit.Type, bits uint64) (wit.Value, error) {
	unused := 64 - 8*t.Size
	switch t.Kind {
	case wit.Bool:
		return bits != 0, nil
	case wit.S8, wit.S16, wit.S32, wit.S64:
		return int64(bits<<unused) >> unused, nil
	case wit.F32:
		return float64(math.Float32frombits(uint32(bits))), nil
	case wit.F64:
		return math.Float64frombits(bits), nil
	case wit.Char:
		if !utf8.ValidRune(rune(bits)) {
			return nil, trap("gave %#x as a char, which is no Unicode scalar value", bits)
		}
		return rune(bits), nil
	case wit.Flags:
		return bits & (1<<len(t.Fields) - 1), nil
	}
	return bits << unused >> unused, nil
}

func (l *lifter) liftList(elem *wit.Type, pointer, length int64) (wit.Value, error) {
	if err := checkRange(l.memory, pointer, elem.Align, length*elem.Size); err != nil {
		return nil, err
	}
	if elem.Kind == wit.U8 {
		if err := l.budget.spend(0, length); err != nil {
			return nil, err
		}
		return bytes.Clone(l.memory[pointer : pointer+length]), nil
	}
	if err := l.budget.spend(length, 0); err != nil {
		return nil, err
	}
	values := make([]wit.Value, length)
	for n := range values {
		var err error
		if values[n], err = l.lift(elem, place{address: pointer + int64(n)*elem.Size}); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (l *lifter) liftFields(fields []wit.Field, from place) (wit.Value, error) {
	err := l.budget.spend(int64(len(fields)), 0)
	if err != nil {
		return nil, err
	}
	values := make([]wit.Value, len(fields))
	for n, field := range fields {
		from = from.aligned(field.Type)
		if values[n], err = l.lift(field.Type, from); err != nil {
			return nil, err
		}
		from = from.after(field.Type.Size, len(field.Type.Flat))
	}
	return values, nil
}

func (l *lifter) liftCase(t *wit.Type, from place) (wit.Value, error) {
	index := from.read(l.memory, t.TagSize())
	if index >= uint64(len(t.Fields)) {
		return nil, trap("gave case %d of a type that has %d cases", index, len(t.Fields))
	}
	payload := t.Fields[index].Type
	if payload == nil {
		return wit.Case{Index: int(index)}, nil
	}
	if err := l.budget.spend(1, 0); err != nil {
		return nil, err
	}
	value, err := l.lift(payload, from.after(t.Align, 1))
	return wit.Case{Index: int(index), Payload: value}, err
}
