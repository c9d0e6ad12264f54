// Package detect tells which calling convention a module was written for. It
// holds the one list of conventions, which the runtime and inspect both use.
package detect

import (
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component/ironclaw"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component/toolworld"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/extism"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

// kinds is tried in order. A WASI command comes last, because modules of the
// other kinds may export _start too.
var kinds = []convention.Kind{component.Kind(toolworld.Dialect, ironclaw.Dialect), convention.Native, extism.Kind, convention.Command}

// Kind returns the convention that a module was written for, whether or not it
// keeps that convention's rules. For a module that follows none it returns
// [convention.Unknown], which refuses to bind.
func Kind(module *wasm.Interface) convention.Kind {
	for _, kind := range kinds {
		if kind.Matches(module) {
			return kind
		}
	}
	return convention.Unknown
}
