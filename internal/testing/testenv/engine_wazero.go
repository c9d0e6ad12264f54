//go:build !wasmtime

package testenv

import (
	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/sandbox/engine/wazero"
)

// Engine returns the engine under test. The build tag wasmtime picks the other.
func Engine() engine.Engine { return wazero.Engine{} }
