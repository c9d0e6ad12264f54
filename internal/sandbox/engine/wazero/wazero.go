// Package wazero adapts the wazero compiler, which needs no cgo, to the engine seam.
package wazero

import (
	"context"
	"fmt"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
)

// Engine is the default engine.
type Engine struct{}

// Name implements engine.Engine.
func (Engine) Name() string { return "wazero" }

// module has a wazero runtime to itself, so modules share no names and no state.
type module struct {
	cache    wazero.CompilationCache
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
}

// Compile implements engine.Engine.
func (Engine) Compile(source engine.Source) (_ engine.Module, native []byte, err error) {
	ctx := context.Background()
	store := &nativeStore{stored: source.Native}
	m := &module{cache: store.cache()}
	m.runtime = wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2|experimental.CoreFeaturesExtendedConst).
		WithDebugInfoEnabled(false).
		WithCompilationCache(m.cache))
	// wazero can compile on several goroutines, but a panic on one of those
	// would end the process. On this one it is only a refused module.
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("the compiler failed on it: %v", failure)
		}
		if err != nil {
			m.Close()
		}
	}()
	if m.compiled, err = m.runtime.CompileModule(ctx, source.Binary); err != nil {
		return nil, nil, err
	}
	imports := m.runtime.NewHostModuleBuilder(engine.ImportModule)
	for n, signature := range source.Imports {
		imports.NewFunctionBuilder().
			WithGoFunction(forward(n, signature.Params), valueTypes(signature.Params), valueTypes(signature.Results)).
			Export(engine.Symbol(n))
	}
	if _, err = imports.Instantiate(ctx); err != nil {
		return nil, nil, err
	}
	native, *store = store.fresh, nativeStore{}
	return m, native, nil
}

func valueTypes(letters string) []api.ValueType {
	types := make([]api.ValueType, len(letters))
	for i := range types {
		types[i] = api.ValueTypeI32
		if letters[i] == 'I' {
			types[i] = api.ValueTypeI64
		}
	}
	return types
}

func forward(n int, params string) api.GoFunc {
	return func(ctx context.Context, stack []uint64) {
		for i := range len(params) {
			if params[i] == 'i' {
				stack[i] = uint64(uint32(stack[i]))
			}
		}
		caller := ctx.(*instance)
		if caller.failure = caller.host.Import(n, stack); caller.failure != nil {
			panic(errEnded) // the only way to unwind a guest; wazero recovers it
		}
	}
}

func (m *module) Close() {
	_ = m.runtime.Close(context.Background())
	_ = m.cache.Close(context.Background())
}
