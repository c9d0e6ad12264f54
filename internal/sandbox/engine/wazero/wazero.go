// Package wazero implements [engine.Engine] with the wazero compiler, which needs
// no cgo.
//
// The adapter relies on five things that wazero does not promise, and an
// embedder's go.mod may select a later wazero than ours. So before the first
// instance of a process, a probe tries each on a tiny module. Where a limit or
// isolation is at stake, a failure refuses every instance. Otherwise the adapter
// does without, and [Engine.Warnings] says what that costs. The list is in probe.go.
package wazero

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

// Engine is the default engine. Its zero value is ready to use.
type Engine struct {
	// Subprocess, if set, is a command line that runs [ServeSubprocess]. Large
	// modules are then compiled there, on several cores.
	Subprocess []string
	// SubprocessFile, if set, is the file to run in place of the one that the
	// command line names.
	SubprocessFile string

	// injected stands in for the linked wazero's internals in tests.
	injected *internals
}

func (e Engine) internals() *internals { return cmp.Or(e.injected, linked) }

// Warnings says what is slower or less informative because the linked wazero
// differs from the one that the adapter was written for. It is normally empty.
func (e Engine) Warnings() []string { return slices.Clone(e.internals().probe().warnings) }

// Name implements engine.Engine.
func (Engine) Name() string { return "wazero" }

// module is an [engine.Module]. It owns a wazero runtime, so that modules share
// no names and no state, and closing one frees all of its code.
type module struct {
	internals *internals
	cache     wazero.CompilationCache
	runtime   wazero.Runtime
	compiled  wazero.CompiledModule
}

// minReloadedBytes is the size from which a module that has just been compiled is
// loaded again without its bodies, which wazero would keep for ever.
const minReloadedBytes = 256 << 10

// Compile implements engine.Engine.
func (e Engine) Compile(source engine.Source) (_ engine.Module, native []byte, err error) {
	w := e.internals()
	if source.Native != nil {
		m, err := w.load(source.Binary, source.Imports, source.Native)
		return m, nil, err
	}
	if native = e.compileInSubprocess(source.Binary); native != nil {
		if m, err := w.load(wasm.WithoutBodies(source.Binary), source.Imports, native); err == nil {
			return m, native, nil
		}
	}
	m, store, err := w.build(context.Background(), source.Binary, source.Imports, nil)
	if err != nil {
		return nil, nil, err
	}
	if native = w.probe().label(store.code); native != nil && len(source.Binary) >= minReloadedBytes {
		if light, err := w.load(wasm.WithoutBodies(source.Binary), source.Imports, native); err == nil {
			m.Close()
			return light, native, nil
		}
	}
	return m, native, nil
}

// load makes a module of native code, and never compiles.
func (w *internals) load(binary []byte, imports []engine.Signature, native []byte) (engine.Module, error) {
	if len(native) < len(key{}) {
		return nil, errForeign
	}
	go w.probe() // meanwhile, since loading runs none of the code
	m, _, err := w.build(context.Background(), binary, imports, native[len(key{}):])
	if err != nil {
		return nil, err
	}
	if found := w.probe(); !found.canLoad || key(native) != found.fingerprint {
		m.Close()
		return nil, errForeign
	}
	return m, nil
}

// build has wazero compile the binary, or take its code if that is given. It
// returns what the store then held.
func (w *internals) build(ctx context.Context, binary []byte, signatures []engine.Signature, code []byte) (_ *module, held nativeStore, err error) {
	store := &nativeStore{code: code}
	m := &module{internals: w, cache: wazero.NewCompilationCache()}
	if !store.install(m.cache, w.cacheField) && code != nil {
		return nil, held, errNoStore // wazero would compile, which a load must never do
	}
	m.runtime = newRuntime(ctx, m.cache)
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("the compiler failed on it: %v", failure)
		}
		if err != nil {
			m.Close()
		}
	}()
	if m.compiled, err = m.runtime.CompileModule(ctx, binary); err != nil {
		return nil, held, err
	}
	imports := m.runtime.NewHostModuleBuilder(engine.ImportModule)
	for n, signature := range signatures {
		imports.NewFunctionBuilder().
			WithGoFunction(forward(n, signature.Params), valueTypes(signature.Params), valueTypes(signature.Results)).
			Export(engine.Symbol(n))
	}
	if _, err = imports.Instantiate(ctx); err != nil {
		return nil, held, err
	}
	held, *store = *store, nativeStore{}
	return m, held, nil
}

// creating is held while a runtime is made, because the first one stores wazero's
// version in a global, with no lock of its own.
var creating sync.Mutex

func newRuntime(ctx context.Context, cache wazero.CompilationCache) wazero.Runtime {
	creating.Lock()
	defer creating.Unlock()
	return wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2|experimental.CoreFeaturesExtendedConst).
		WithDebugInfoEnabled(false).
		WithCompilationCache(cache))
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

// forward returns the host function for import n. wazero leaves the upper half
// of an i32 parameter undefined, so it is cleared.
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
