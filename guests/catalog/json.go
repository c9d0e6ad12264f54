package main

import (
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/wasmtool/wasmtool/abi"
)

// envelopeRoom is enough for the fixed text of any request or output.
const envelopeRoom = 256

// view lets gjson read bytes that will not change, without copying them.
func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// pick reads an object in one pass. It sets values[i] to the JSON text of the
// member names[i], and leaves it empty if that is absent or null. It returns a
// key that is not in names, if there is one.
func pick(object string, names, values []string) (other string, hasOther bool) {
	gjson.Parse(object).ForEach(func(key, value gjson.Result) bool {
		if i := slices.Index(names, key.Str); i < 0 {
			other, hasOther = key.Str, true
		} else if value.Type != gjson.Null {
			values[i] = value.Raw
		}
		return true
	})
	return other, hasOther
}

// arguments is pick for a call's arguments. A misspelt filter must not widen a
// search, even under a host that checks no schema.
func arguments(args []byte, names, values []string) error {
	if other, ok := pick(view(args), names, values); ok {
		return invalidInput("unknown argument " + strconv.Quote(other) + "; use " + strings.Join(names, ", "))
	}
	return nil
}

func requireText(name, value string) error {
	if len(value) <= len(`""`) || value[0] != '"' {
		return invalidInput(name + " is required, as a string that is not empty")
	}
	return nil
}

func invalidInput(message string) error {
	return &abi.Error{Code: abi.InvalidInput, Message: message}
}

// clamp turns a requested number of results into one from 1 to most. It goes by
// way of a float, since 1e30 and 20.0 are integers to JSON Schema.
func clamp(value string, fallback, most int) int {
	if value == "" {
		return fallback
	}
	if n := gjson.Parse(value).Num; n >= 1 {
		return int(min(n, float64(most)))
	}
	return fallback
}

func write(out []byte, pieces ...string) []byte {
	for _, piece := range pieces {
		out = append(out, piece...)
	}
	return out
}

func or(value, fallback string) string {
	if value == "" {
		return fallback
	}
	return value
}

// writeGiven adds to an open object the members whose values are not empty.
func writeGiven(out []byte, names, values []string) []byte {
	for i, value := range values {
		if value != "" && value != `""` {
			out = write(out, `,"`, names[i], `":`, value)
		}
	}
	return out
}
