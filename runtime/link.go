package runtime

import (
	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/detect"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

// linkage says who serves each of a module's imports.
type linkage struct {
	name       string // of the convention
	convention convention.Convention
	// system holds the WASI function of each import; the convention serves the rest.
	system []wasi.Function
}

// link refuses a module that needs anything the host does not have.
func link(module *wasm.Interface, spec *Spec) (l linkage, err error) {
	settings := convention.Settings{
		MaxOutput: spec.Limits.Output, MaxMessage: spec.Limits.Message, JSON: spec.Limits.json(),
		Config: spec.Config, Env: spec.Env, Storage: spec.Functions["kv.get"] != nil && spec.Functions["kv.set"] != nil,
		Stateful: spec.Stateful, Commands: spec.commands, Payload: spec.payload,
	}
	kind := detect.Kind(module)
	l.name = kind.Name
	if l.convention, err = kind.Bind(module, settings); err != nil {
		return l, err
	}
	if !convention.IsCommand(l.convention) {
		if err := spec.refuseCommands(); err != nil {
			return l, err
		}
	}
	l.system = make([]wasi.Function, len(module.Imports))
	for n, imported := range module.Imports {
		if imported.Module != convention.WASIModule {
			continue
		}
		function, ok := wasi.Lookup(imported.Name)
		if !ok {
			return l, abi.Errorf(abi.InvalidModule, "it imports %q, which is not a function of WASI preview 1", imported.Name)
		}
		if err := convention.CheckImport(imported, wasm.Signature{Params: function.Params, Results: function.Results}); err != nil {
			return l, err
		}
		l.system[n] = function
	}
	return l, nil
}
