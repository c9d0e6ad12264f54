package modelschema

import (
	"encoding/json"
	"slices"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

// object is a JSON object that keeps its order, in which a model tends to write
// its arguments. Values are as encoding/json has them, with *object and
// json.Number. A nil object is empty.
type object struct {
	keys   []string
	values map[string]any
}

func (o *object) lookup(key string) (value any, ok bool) {
	if o != nil {
		value, ok = o.values[key]
	}
	return value, ok
}

func (o *object) get(key string) any {
	value, _ := o.lookup(key)
	return value
}

func (o *object) set(key string, value any) *object {
	if _, ok := o.values[key]; !ok {
		o.keys = append(o.keys, key)
	}
	if o.values == nil {
		o.values = map[string]any{}
	}
	o.values[key] = value
	return o
}

func (o *object) all(yield func(string, any) bool) {
	for i := 0; o != nil && i < len(o.keys); i++ {
		if !yield(o.keys[i], o.values[o.keys[i]]) {
			return
		}
	}
}

// without returns a copy that lacks some keys.
func (o *object) without(keys ...string) *object {
	rest := &object{}
	for key, value := range o.all {
		if !slices.Contains(keys, key) {
			rest.set(key, value)
		}
	}
	return rest
}

// as returns the value if it is a T, and else the zero T.
func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

// decode reads one value of JSON that is known to be valid.
func decode(d *json.Decoder) any {
	token, _ := d.Token()
	switch token {
	case json.Delim('{'):
		o := &object{}
		for d.More() {
			o.set(as[string](decode(d)), decode(d))
		}
		_, _ = d.Token()
		return o
	case json.Delim('['):
		list := []any{}
		for d.More() {
			list = append(list, decode(d))
		}
		_, _ = d.Token()
		return list
	}
	return token
}

// encode appends a value, and gives up once dst is over maxBytes.
func encode(dst []byte, value any) []byte {
	if len(dst) > maxBytes {
		return dst
	}
	switch value := value.(type) {
	case *object:
		dst = append(dst, '{')
		for i, key := range value.keys {
			dst = append(encode(separate(dst, i), key), ':')
			dst = encode(dst, value.values[key])
		}
		return append(dst, '}')
	case []any:
		dst = append(dst, '[')
		for i, element := range value {
			dst = encode(separate(dst, i), element)
		}
		return append(dst, ']')
	case string:
		return jsonscan.AppendString(dst, value)
	}
	scalar, _ := json.Marshal(value) // a number that was read from JSON, a boolean or null
	return append(dst, scalar...)
}

func separate(dst []byte, index int) []byte {
	if index == 0 {
		return dst
	}
	return append(dst, ',')
}
