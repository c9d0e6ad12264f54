// Package engine is the interface between the runtime and a WebAssembly compiler.
//
// An [Engine] compiles a [Source] to a [Module], once. A Module makes any number of
// [Instance] values, each with its own memory and a [Host] that serves its imports.
//
// That is all that an engine does. It is given only modules that package wasm has
// checked and rewritten, and metering, reset, WASI, limits and grants all lie above
// it, so every engine behaves alike. Rewritten modules all have one shape: imports
// and exported functions go by number, and there is one memory and one meter.
//
// The implementations are engine/wazero and runtime/wasmtime.
package engine

import "github.com/wasmtool/wasmtool/internal/sandbox/wasm"

// The parts of a rewritten module's shape that an engine needs.
const (
	ImportModule = wasm.ImportModule
	MemoryExport = wasm.MemoryExport
	MeterExport  = wasm.MeterExport
	PageSize     = wasm.PageSize
)

// Signature is a function's type.
type Signature = wasm.Signature

// Symbol is the name of import or export n.
func Symbol(n int) string { return wasm.Symbol(n) }

// Engine compiles modules. It is safe for concurrent use.
//
// It is public as runtime.Engine, so it must gain no method. An engine may also
// have the method Warnings() []string, whose result is reported with each tool.
type Engine interface {
	// Name tells engines apart, in the compile cache too.
	Name() string
	// Compile returns the native code for a later Source, and its error means an
	// invalid module. Given source.Native, it only loads that and never compiles;
	// an error then means code of another version or for another processor.
	Compile(source Source) (module Module, native []byte, err error)
}

// AddressSpaceUser is an Engine whose instances each reserve a fixed amount of
// address space. Those of any other reserve their maximum memory.
type AddressSpaceUser interface{ AddressSpace() int64 }

// Source is a rewritten module, as an Engine takes it. The engine only reads it.
type Source struct {
	Binary []byte
	// Imports take and give only i32 and i64 values.
	Imports []Signature
	// Native is what Compile returned for the same module, verified, or nil. With it,
	// Binary may be that of [wasm.WithoutBodies]. It is valid only during Compile.
	Native []byte
}

// Module is compiled code, shared by all of its instances. It is safe for
// concurrent use. Whoever compiled it must close it.
type Module interface {
	// Instantiate runs no guest code. The memory never moves, and the host lets
	// it grow to maxMemory bytes at most.
	Instantiate(host Host, maxMemory int64) (Instance, error)
	// Close is called after every instance is closed.
	Close()
}

// Host serves one instance's imports. It is called on the goroutine that runs
// [Instance.Call], while the guest waits.
type Host interface {
	// Import finds its parameters in stack, zero-extended, and leaves its result
	// in stack[0]. An error ends the guest's call. It never panics.
	Import(n int, stack []uint64) error
}

// Instance is a module's running state: its memory, globals and tables. Its owner
// uses it from one goroutine at a time, and must close it, since its memory lies
// outside Go's heap.
type Instance interface {
	// Call runs export n, whose parameters and results are integers that it
	// takes from and leaves in stack. Its error is a *Trap.
	Call(n int, stack []uint64) error
	// Memory returns the linear memory at its present size. It is the guest's own
	// and no copy, and must not be touched after Close.
	Memory() []byte
	// Resize sets the memory's size between calls, and reports whether it could.
	// Bytes that it cuts off keep their values if the memory grows again.
	Resize(size int) bool
	// Meter and SetMeter read and write the global that holds a [wasm.Meter].
	Meter() int64
	SetMeter(value int64)
	// StackSize is the memory that the engine has taken for the stack of the call
	// in progress, or 0 if the engine bounds that tightly by itself.
	StackSize() int
	// Close releases everything at once.
	Close()
}

// Trap is the error of a call that did not return: the guest faulted, or its Host
// ended the call.
type Trap struct {
	// Cause is the error of the Host that ended the call, if one did.
	Cause error
	// Reason says what happened otherwise: one of the constants, where one fits.
	Reason string
	// Frames are function indices, innermost first.
	Frames []uint32
}

// The reasons for a trap.
const (
	Unreachable       = "unreachable code was reached"
	MemoryOutOfBounds = "memory access out of bounds"
	BadTableAccess    = "table access out of bounds, or call of a null entry"
	BadSignature      = "indirect call with the wrong signature"
	IntegerOverflow   = "integer overflow"
	DivisionByZero    = "integer division by zero"
	BadConversion     = "invalid conversion to integer"
	StackOverflow     = "stack overflow"
)

func (t *Trap) Error() string {
	if t.Cause != nil {
		return t.Cause.Error()
	}
	return t.Reason
}

// Unwrap returns the Cause.
func (t *Trap) Unwrap() error { return t.Cause }
