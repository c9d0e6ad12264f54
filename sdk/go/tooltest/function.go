//go:build !wasip1

package tooltest

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
)

// Function grants one of an embedder's own functions, "host.<name>", and lets fn
// stand in for it. Its errors are those of a [Func].
func Function[In, Out any](h *Host, name string, fn func(In) (Out, error)) {
	name = "host." + strings.TrimPrefix(name, "host.")
	h.Handle(name, typed(name, fn))
}

// typed decodes the request for fn.
func typed[In, Out any](name string, fn func(In) (Out, error)) Func {
	return func(request json.RawMessage) (any, error) {
		var in In
		decoder := json.NewDecoder(bytes.NewReader(request))
		decoder.UseNumber()
		if err := decoder.Decode(&in); err != nil {
			return nil, abi.Errorf(abi.InvalidInput, "the request to %s: %w", name, err)
		}
		return fn(in)
	}
}
