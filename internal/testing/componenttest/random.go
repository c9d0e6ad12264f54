package componenttest

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/testing/componentgen"
)

// RandomType returns a type without handles that has at most depth levels of parts.
func RandomType(r *rand.Rand, depth int) *wit.Type {
	if depth == 0 || r.IntN(5) == 0 {
		return componentgen.Of(wit.Kind(r.IntN(int(wit.String) + 1)))
	}
	part := func() *wit.Type { return RandomType(r, depth-1) }
	perhaps := func() *wit.Type {
		if r.IntN(4) == 0 {
			return nil
		}
		return part()
	}
	none := func() *wit.Type { return nil }
	switch kind := wit.List + wit.Kind(r.IntN(int(wit.Flags-wit.List)+1)); kind {
	case wit.List, wit.Option:
		return componentgen.Of(kind, part())
	case wit.Result:
		return componentgen.Of(kind, perhaps(), perhaps())
	case wit.Variant:
		return withFields(kind, 1+r.IntN(5), perhaps)
	case wit.Enum: // on both sides of each size of tag
		return withFields(kind, []int{1, 3, 256, 257}[r.IntN(4)], none)
	case wit.Flags:
		return withFields(kind, []int{1, 8, 9, 16, 17, 32}[r.IntN(6)], none)
	default:
		return withFields(kind, 1+r.IntN(6), part)
	}
}

func withFields(kind wit.Kind, count int, part func() *wit.Type) *wit.Type {
	fields := make([]wit.Field, count)
	for n := range fields {
		if fields[n].Type = part(); kind != wit.Tuple {
			fields[n].Name = fmt.Sprint("the-f", n)
		}
	}
	return wit.New(wit.Type{Kind: kind, Fields: fields})
}

// characters has one of each length in each encoding, and some that JSON escapes.
var characters = []rune("az \"\\\n\x00<é\u00ff\u0100€\ufffd😀\U0010ffff")

// RandomValue returns a value of the type that JSON can tell from all others: its floats
// are finite, and no option holds an absent option.
func RandomValue(r *rand.Rand, t *wit.Type) wit.Value {
	unused := 64 - 8*min(t.Size, 8)
	bits := []uint64{0, 1, math.MaxUint64, uint64(1<<63) >> unused, r.Uint64(), r.Uint64()}[r.IntN(6)]
	switch t.Kind {
	case wit.Bool:
		return bits&1 == 1
	case wit.S8, wit.S16, wit.S32, wit.S64:
		return int64(bits<<unused) >> unused
	case wit.U8, wit.U16, wit.U32, wit.U64:
		return bits << unused >> unused
	case wit.Flags:
		return bits & (1<<len(t.Fields) - 1)
	case wit.F32:
		return float64(float32(math.Ldexp(r.NormFloat64(), r.IntN(160)-80)))
	case wit.F64:
		return math.Ldexp(r.NormFloat64(), r.IntN(400)-200)
	case wit.Char:
		return characters[r.IntN(len(characters))]
	case wit.String:
		text, choice := make([]rune, r.IntN(6)), 1+r.IntN(len(characters))
		for n := range text {
			text[n] = characters[r.IntN(choice)]
		}
		return string(text)
	case wit.List:
		return randomList(r, t.Elem)
	case wit.Record, wit.Tuple:
		values := []wit.Value{}
		for _, field := range t.Fields {
			values = append(values, RandomValue(r, field.Type))
		}
		return values
	}
	c := wit.Case{Index: r.IntN(len(t.Fields))}
	if payload := t.Fields[c.Index].Type; payload != nil {
		if c.Payload = RandomValue(r, payload); t.Kind == wit.Option && payload.Kind == wit.Option && c.Payload.(wit.Case).Index == 0 {
			return wit.Case{}
		}
	}
	return c
}

func randomList(r *rand.Rand, elem *wit.Type) wit.Value {
	values, bytes := []wit.Value{}, []byte{}
	for range r.IntN(4) {
		values, bytes = append(values, RandomValue(r, elem)), append(bytes, byte(r.Uint32()))
	}
	if elem.Kind == wit.U8 {
		return bytes
	}
	return values
}
