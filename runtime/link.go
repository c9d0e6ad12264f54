package runtime

import (
	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/extism"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

// linkage says who serves each of a module's imports.
type linkage struct {
	convention convention.Convention
	// system holds the WASI function of each import; the convention serves the rest.
	system []wasi.Function
}

// link refuses a module that needs anything the host does not have.
func link(module *wasm.Interface, spec *Spec) (l linkage, err error) {
	settings := convention.Settings{
		MaxOutput: spec.Limits.Output, MaxMessage: spec.Limits.Message, JSON: spec.Limits.json(),
		Config: spec.Config, Env: spec.Env, Storage: spec.Functions["kv.get"] != nil && spec.Functions["kv.set"] != nil,
	}
	_, _, hasStart := module.Export("_start")
	switch {
	case convention.IsNative(module):
		l.convention, err = convention.Native(module, settings)
	case extism.Is(module):
		l.convention, err = extism.New(module, settings)
	case hasStart && spec.Stateful:
		err = abi.Errorf(abi.InvalidModule, "it is a WASI command, which ends with each call and so cannot be stateful; remove that setting, and grant it a folder instead")
	case hasStart:
		l.convention, err = convention.Command(module, settings)
	default:
		err = convention.Unrecognised(module)
	}
	if err != nil {
		return l, err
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
