//go:build cgo

package wasmtime

import (
	"runtime"
	"sync"

	"github.com/bytecodealliance/wasmtime-go/v48"

	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
)

const (
	// maxStack is the most that wasmtime allows; it aborts the process on more.
	maxStack = 2 << 20
	// defaultThreadStack is what a thread gets where no limit sets its size.
	defaultThreadStack = 2 << 20
	// hostStack is kept for wasmtime's own frames.
	hostStack = 256 << 10
)

// guestStack fits inside the calling thread's stack, on which the guest runs:
// an overflow of that would end the process.
func guestStack() int {
	thread := threadStack()
	return min(maxStack, max(thread-hostStack, thread/2))
}

// Engine returns the engine, for the Engine field of registry.Options or runtime.Config.
func Engine() engine.Engine { return &adapter{native: sync.OnceValue(newNativeEngine)} }

type adapter struct{ native func() *wasmtime.Engine }

func newNativeEngine() *wasmtime.Engine {
	config := wasmtime.NewConfig()
	config.SetMaxWasmStack(guestStack())
	config.SetMemoryInitCOWSet(false)    // the runtime maps its own snapshot
	config.SetParallelCompilation(false) // the checker bounds the memory for one function at a time
	config.SetNativeUnwindInfo(runtime.GOOS == "windows")
	config.SetWasmRelaxedSIMD(false)
	config.SetWasmMultiMemory(false)
	config.SetWasmMemory64(false)
	config.SetWasmTailCall(false)
	config.SetWasmThreads(false)
	config.SetWasmExceptions(false)
	config.SetWasmGC(false)
	config.SetWasmFunctionReferences(false)
	return wasmtime.NewEngineWithConfig(config)
}

func (*adapter) Name() string { return "wasmtime" }

// AddressSpace is all that a 32-bit index can reach, with guard regions round it.
func (*adapter) AddressSpace() int64 { return 4<<30 + 64<<20 }

func (a *adapter) Compile(source engine.Source) (_ engine.Module, native []byte, err error) {
	m := &module{engine: a.native(), imports: source.Imports}
	if source.Native != nil {
		// This refuses code for another version, configuration or processor.
		if m.compiled, err = wasmtime.NewModuleDeserialize(m.engine, source.Native); err != nil {
			return nil, nil, err
		}
		return m, nil, nil
	}
	if m.compiled, err = wasmtime.NewModule(m.engine, source.Binary); err != nil {
		return nil, nil, err
	}
	native, _ = m.compiled.Serialize() // without it, the module is only not cached
	return m, native, nil
}

type module struct {
	engine   *wasmtime.Engine
	compiled *wasmtime.Module
	imports  []engine.Signature
}

func (m *module) Close() { m.compiled.Close() }
