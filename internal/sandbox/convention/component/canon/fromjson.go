package canon

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/text"
)

// FromJSON reads a value whose type holds no handles from checked JSON. It does not rely
// on the schema: a value of another shape is abi.InvalidInput, with its path.
func FromJSON(t *wit.Type, data []byte, budget *Budget) (wit.Value, error) {
	value, err := decoder{budget}.value(t, data)
	if wrong, ok := errors.AsType[*mismatch](err); ok {
		slices.Reverse(wrong.path)
		path := strings.TrimPrefix(strings.Join(wrong.path, ""), ".")
		if path == "" {
			path = "the input"
		}
		return nil, abi.Errorf(abi.InvalidInput, "%s: %s", text.Clip(path, 200), wrong.problem)
	} else if err != nil {
		return nil, err
	}
	return value, budget.settle()
}

// mismatch is JSON that does not fit its type. The path grows as the walk unwinds.
type mismatch struct {
	problem string
	path    []string
}

func (m *mismatch) Error() string { return m.problem }

func want(what string, got []byte) error {
	if got == nil {
		return &mismatch{problem: "is required, and must be " + what}
	}
	return &mismatch{problem: fmt.Sprintf("must be %s, not %s", what, text.Clip(string(got), 60))}
}

func at(step string, err error) error {
	if wrong, ok := errors.AsType[*mismatch](err); ok {
		wrong.path = append(wrong.path, step)
	}
	return err
}

func isAbsent(data []byte) bool { return data == nil || string(data) == "null" }
func isArray(data []byte) bool  { return len(data) > 0 && data[0] == '[' }

const scannedPerFuel = 8 // bytes

type decoder struct{ budget *Budget }

// value takes nil for a value that was left out.
func (d decoder) value(t *wit.Type, data []byte) (wit.Value, error) {
	// Finding a value's end took a pass over it, and so it does again at each level.
	d.budget.owed += int64(len(data) / scannedPerFuel)
	if err := d.budget.spend(1, 0); err != nil {
		return nil, err
	}
	switch t.Kind {
	case wit.String, wit.Char:
		return d.text(t, data)
	case wit.List, wit.Tuple:
		if t.Kind == wit.List && t.Elem.Kind == wit.U8 {
			return d.bytes(t.Elem, data)
		}
		return d.elements(t, data)
	case wit.Record:
		return d.record(t, data)
	case wit.Variant, wit.Enum, wit.Option, wit.Result:
		return d.variant(t, data)
	case wit.Flags:
		return d.flags(t, data)
	}
	return parseScalar(t, data)
}

func (d decoder) text(t *wit.Type, data []byte) (wit.Value, error) {
	s, ok := jsonscan.String(data)
	switch {
	case t.Kind == wit.Char:
		if r, size := utf8.DecodeRuneInString(s); size > 0 && size == len(s) {
			return r, nil
		}
		return nil, want("a string of one character", data)
	case !ok:
		return nil, want("a string", data)
	}
	return s, d.budget.spend(0, int64(len(s)))
}

func (d decoder) bytes(u8 *wit.Type, data []byte) (wit.Value, error) {
	decoded := []byte{}
	if isArray(data) {
		for element := range jsonscan.Elements(data) {
			b, err := parseScalar(u8, element)
			if err != nil {
				return nil, at("["+strconv.Itoa(len(decoded))+"]", err)
			}
			decoded = append(decoded, byte(b.(uint64)))
		}
		return decoded, d.budget.spend(0, int64(len(decoded)))
	}
	s, ok := jsonscan.String(data)
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(s, "=\r\n"))
	if !ok || err != nil {
		return nil, want("bytes in base64, or an array of numbers from 0 to 255", data)
	}
	return decoded, d.budget.spend(0, int64(len(decoded)))
}

func (d decoder) elements(t *wit.Type, data []byte) (wit.Value, error) {
	if !isArray(data) {
		return nil, want("an array", data)
	}
	values, tooMany := []wit.Value{}, false
	for element := range jsonscan.Elements(data) {
		if tooMany = t.Kind == wit.Tuple && len(values) == len(t.Fields); tooMany {
			break
		}
		value, err := d.value(partOf(t, len(values)), element)
		if err != nil {
			return nil, at("["+strconv.Itoa(len(values))+"]", err)
		}
		values = append(values, value)
	}
	if tooMany || len(values) < len(t.Fields) {
		return nil, want(fmt.Sprintf("an array of %d items", len(t.Fields)), data)
	}
	return values, nil
}

// find returns the position of a field, or -1. A type may have thousands, so it pays.
func (d decoder) find(t *wit.Type, name string) (int, error) {
	return slices.IndexFunc(t.Fields, func(f wit.Field) bool { return f.Name == name }), d.budget.work(int64(len(t.Fields)))
}

func (d decoder) record(t *wit.Type, data []byte) (wit.Value, error) {
	if !jsonscan.IsObject(data) {
		return nil, want("an object", data)
	}
	values := make([]wit.Value, len(t.Fields))
	for key, member := range jsonscan.Members(data) {
		n, err := d.find(t, string(key))
		if err == nil && n < 0 {
			err = &mismatch{problem: "is not known; the names here are " + namesOf(t)}
		} else if err == nil {
			values[n], err = d.value(t.Fields[n].Type, member)
		}
		if err != nil {
			return nil, at("."+string(key), err)
		}
	}
	for n, field := range t.Fields {
		if values[n] == nil {
			var err error
			if values[n], err = d.value(field.Type, nil); err != nil {
				return nil, at("."+field.Name, err)
			}
		}
	}
	return values, nil
}

func (d decoder) variant(t *wit.Type, data []byte) (_ wit.Value, err error) {
	var c wit.Case
	var payload []byte
	var key string
	switch t.Kind {
	case wit.Option:
		if !isAbsent(data) {
			c.Index = 1
			c.Payload, err = d.value(t.Fields[1].Type, data)
		}
		return c, err
	case wit.Enum:
		c.Index, err = d.named(t, data)
		return c, err
	case wit.Result:
		ok, failed := jsonscan.Field(data, "ok"), jsonscan.Field(data, "err")
		if (ok == nil) == (failed == nil) {
			return nil, want(`{"ok": ...} or {"err": ...}`, data)
		}
		if key, payload = ".ok", ok; failed != nil {
			c.Index, key, payload = 1, ".err", failed
		}
	default:
		if !jsonscan.IsObject(data) {
			return nil, want(`an object with a "tag"`, data)
		}
		if c.Index, err = d.named(t, jsonscan.Field(data, "tag")); err != nil {
			return nil, at(".tag", err)
		}
		key, payload = ".val", jsonscan.Field(data, "val")
	}
	if of := t.Fields[c.Index].Type; of != nil {
		c.Payload, err = d.value(of, payload)
	} else if !isAbsent(payload) {
		err = want("null", payload)
	}
	return c, at(key, err)
}

// named returns the position of the case or flag that a string names.
func (d decoder) named(t *wit.Type, data []byte) (int, error) {
	name, _ := jsonscan.String(data)
	n, err := d.find(t, name)
	if n < 0 && err == nil {
		err = want("one of "+namesOf(t), data)
	}
	return n, err
}

func (d decoder) flags(t *wit.Type, data []byte) (wit.Value, error) {
	if !isArray(data) {
		return nil, want("an array of names", data)
	}
	var bits uint64
	for element := range jsonscan.Elements(data) {
		n, err := d.named(t, element)
		if err != nil {
			return nil, err
		}
		bits |= 1 << n
	}
	return bits, nil
}

func namesOf(t *wit.Type) string {
	var names []string
	for _, field := range t.Fields[:min(len(t.Fields), 100)] {
		names = append(names, field.Name)
	}
	return "[" + text.Clip(strings.Join(names, ", "), 300) + "]"
}
