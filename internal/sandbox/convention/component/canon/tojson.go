package canon

import (
	"encoding/base64"
	"math"
	"strconv"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// The strings that stand for the floats that JSON has no number for.
const (
	notANumber       = `"NaN"`
	positiveInfinity = `"Infinity"`
	negativeInfinity = `"-Infinity"`
)

// AppendJSON appends a value whose type holds no handles. A nil type gives null. The
// budget pays for the bytes, which long names can make far more than the value's own.
func AppendJSON(dst []byte, t *wit.Type, value wit.Value, budget *Budget) ([]byte, error) {
	e := encoder{out: dst, paid: len(dst), budget: budget}
	if err := e.value(t, value); err != nil {
		return nil, err
	}
	return e.out, budget.settle()
}

type encoder struct {
	out    []byte
	paid   int
	budget *Budget
}

func (e *encoder) value(t *wit.Type, value wit.Value) (err error) {
	switch {
	case t == nil:
		e.raw("null")
	case t.Kind == wit.List && t.Elem.Kind == wit.U8:
		e.out = append(base64.StdEncoding.AppendEncode(append(e.out, '"'), value.([]byte)), '"')
	case t.Kind == wit.List || t.Kind == wit.Tuple || t.Kind == wit.Record:
		err = e.parts(t, value.([]wit.Value))
	case t.IsVariant():
		err = e.variant(t, value.(wit.Case))
	case t.Kind == wit.Flags:
		e.flags(t, value.(uint64))
	default:
		e.scalar(t, value)
	}
	if err != nil {
		return err
	}
	written := len(e.out) - e.paid
	e.paid = len(e.out)
	return e.budget.spend(0, int64(written))
}

func (e *encoder) raw(s string)    { e.out = append(e.out, s...) }
func (e *encoder) quoted(s string) { e.out = jsonscan.AppendString(e.out, s) }

func (e *encoder) parts(t *wit.Type, values []wit.Value) error {
	brackets := "[]"
	if t.Kind == wit.Record {
		brackets = "{}"
	}
	e.raw(brackets[:1])
	for n, value := range values {
		if n > 0 {
			e.raw(",")
		}
		if t.Kind == wit.Record {
			e.quoted(t.Fields[n].Name)
			e.raw(":")
		}
		if err := e.value(partOf(t, n), value); err != nil {
			return err
		}
	}
	e.raw(brackets[1:])
	return nil
}

// partOf returns the type of part n of a list, a tuple or a record.
func partOf(t *wit.Type, n int) *wit.Type {
	if t.Kind == wit.List {
		return t.Elem
	}
	return t.Fields[n].Type
}

var resultKeys = [2]string{"ok", "err"}

func (e *encoder) variant(t *wit.Type, c wit.Case) (err error) {
	field := t.Fields[c.Index]
	switch t.Kind {
	case wit.Enum:
		e.quoted(field.Name)
		return nil
	case wit.Option:
		return e.value(field.Type, c.Payload)
	case wit.Result:
		e.raw(`{"` + resultKeys[c.Index] + `":`)
		err = e.value(field.Type, c.Payload)
	default:
		e.raw(`{"tag":`)
		if e.quoted(field.Name); field.Type != nil {
			e.raw(`,"val":`)
			err = e.value(field.Type, c.Payload)
		}
	}
	e.raw("}")
	return err
}

func (e *encoder) flags(t *wit.Type, bits uint64) {
	e.raw("[")
	separator := ""
	for n, flag := range t.Fields {
		if bits&(1<<n) != 0 {
			e.raw(separator)
			e.quoted(flag.Name)
			separator = ","
		}
	}
	e.raw("]")
}

func (e *encoder) scalar(t *wit.Type, value wit.Value) {
	switch value := value.(type) {
	case bool:
		e.out = strconv.AppendBool(e.out, value)
	case int64:
		e.out = strconv.AppendInt(e.out, value, 10)
	case uint64:
		e.out = strconv.AppendUint(e.out, value, 10)
	case float64:
		e.float(value, int(8*t.Size))
	case rune:
		e.quoted(string(value))
	case string:
		e.quoted(value)
	}
}

// float writes the shortest digits that give the same float of that size back.
func (e *encoder) float(f float64, bits int) {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		e.raw(notANumber)
	case math.IsInf(f, 1):
		e.raw(positiveInfinity)
	case math.IsInf(f, -1):
		e.raw(negativeInfinity)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		e.out = strconv.AppendFloat(e.out, f, 'e', -1, bits)
	default:
		e.out = strconv.AppendFloat(e.out, f, 'f', -1, bits)
	}
}
