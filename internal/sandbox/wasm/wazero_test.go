package wasm_test

import (
	"context"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	adapter "github.com/wasmtool/wasmtool/internal/sandbox/engine/wazero"
)

// subjects are the engines under test. The build tag wasmtime adds the second.
var subjects = []subject{{adapter.Engine{}, onWazero(wazero.NewRuntimeConfig)}}

func newWazero(config wazero.RuntimeConfig) wazero.Runtime {
	return wazero.NewRuntimeWithConfig(context.Background(), config.WithCoreFeatures(api.CoreFeaturesV2|experimental.CoreFeaturesExtendedConst))
}

type wazeroMachine struct {
	runtime wazero.Runtime
	module  api.Module
	failure error
}

func onWazero(config func() wazero.RuntimeConfig) func(testing.TB, []byte, host) machine {
	return func(t testing.TB, binary []byte, h host) machine {
		t.Helper()
		ctx, m := t.Context(), &wazeroMachine{runtime: newWazero(config())}
		compiled, err := m.runtime.CompileModule(ctx, binary)
		if err != nil {
			t.Fatalf("wazero refuses the original: %v", err)
		}
		var imports wazero.HostModuleBuilder
		for _, f := range compiled.ImportedFunctions() {
			module, name, _ := f.Import()
			if imports == nil {
				imports = m.runtime.NewHostModuleBuilder(module)
			}
			imports.NewFunctionBuilder().WithGoFunction(m.serve(h, f), f.ParamTypes(), f.ResultTypes()).Export(name)
		}
		if imports != nil {
			if _, err := imports.Instantiate(ctx); err != nil {
				t.Fatal(err)
			}
		}
		if m.module, err = m.runtime.InstantiateModule(ctx, compiled, wazero.NewModuleConfig().WithStartFunctions()); err != nil {
			t.Fatal(err)
		}
		return m
	}
}

func (m *wazeroMachine) serve(h host, f api.FunctionDefinition) api.GoFunc {
	_, name, _ := f.Import()
	return func(_ context.Context, stack []uint64) {
		args := slices.Clone(stack[:len(f.ParamTypes())])
		for i, t := range f.ParamTypes() {
			if t == api.ValueTypeI32 {
				args[i] = uint64(uint32(args[i]))
			}
		}
		var result uint64
		if result, m.failure = h(name, m.memory(), args); m.failure != nil {
			panic(m.failure)
		}
		if len(f.ResultTypes()) > 0 {
			stack[0] = result
		}
	}
}

func (m *wazeroMachine) call(name string, args ...uint64) ([]uint64, string) {
	m.failure = nil
	results, err := m.module.ExportedFunction(name).Call(context.Background(), args...)
	switch {
	case m.failure != nil:
		return nil, m.failure.Error()
	case err != nil:
		return nil, reasonOf(err)
	}
	return results, ""
}

func (m *wazeroMachine) memory() []byte {
	bytes, _ := m.module.Memory().Read(0, m.module.Memory().Size())
	return bytes
}

func (m *wazeroMachine) close() { _ = m.runtime.Close(context.Background()) }
