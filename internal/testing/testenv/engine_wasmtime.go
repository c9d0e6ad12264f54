//go:build wasmtime

package testenv

import (
	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/runtime/wasmtime"
)

// Engine returns the engine under test, which is wazero without the build tag wasmtime.
func Engine() engine.Engine { return wasmtime.Engine() }
