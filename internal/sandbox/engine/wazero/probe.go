package wazero

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/tetratelabs/wazero/experimental"

	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

// testedVersion is the wazero of our go.mod, which messages tell an embedder to pin.
const testedVersion = "v1.12.0"

const pinAdvice = "use github.com/tetratelabs/wazero " + testedVersion + " in go.mod, or upgrade wasmtool"

// internals is the adapter's only way to what wazero does not promise, so that a
// test can stand in for a later version. Its fields never change once it is in use.
//
//	We rely on                   for                       If the probe fails
//	a function's private stack   the limit on the stack    error
//	the experimental allocator   memory limits and reset   error
//	shrinking through that       reusing a grown instance  new instances; warning
//	the cache's private store    loading compiled code     compiles; warning
//	the text of a trap           reasons and backtraces    wazero's words; warning
type internals struct {
	stackField, cacheField string
	withAllocator          func(context.Context, experimental.MemoryAllocator) context.Context
	trapText               func(error) string

	once   sync.Once
	result probeResult
}

// linked is the wazero in this program.
var linked = newInternals()

func newInternals() *internals {
	return &internals{stackField: "stack", cacheField: "fileCache", withAllocator: experimental.WithMemoryAllocator, trapText: error.Error}
}

// privateField returns a field of the struct that pointer points to, or the zero Value.
func privateField(pointer any, name string) reflect.Value {
	if v := reflect.ValueOf(pointer); v.Kind() == reflect.Pointer && v.Elem().Kind() == reflect.Struct {
		return v.Elem().FieldByName(name)
	}
	return reflect.Value{}
}

// probeResult is what the probe found. It is shared, and read-only.
type probeResult struct {
	err       error // if set, no guest may run
	canShrink bool
	// canLoad is set if compiled code can be kept, and loaded without the bodies.
	canLoad bool
	// fingerprint is wazero's cache key for probeModule, and so stands for all that
	// code depends on beside its module, such as the processor's features.
	fingerprint key
	warnings    []string
}

// label puts the fingerprint before code, for a later load. It returns nil if there
// can be none.
func (r *probeResult) label(code []byte) []byte {
	if !r.canLoad || code == nil {
		return nil
	}
	return slices.Concat(r.fingerprint[:], code)
}

// probe runs the checks at its first call, and returns their result ever after.
func (w *internals) probe() *probeResult {
	w.once.Do(func() {
		if err := w.runChecks(); err != nil {
			w.result.err = fmt.Errorf("tools cannot run safely on this version of wazero: %w; %s", err, pinAdvice)
		}
	})
	return &w.result
}

func (w *internals) runChecks() error {
	compiled, store, err := w.build(context.Background(), []byte(probeModule), probeImports, nil)
	if err != nil {
		return err
	}
	defer compiled.Close()
	var p prober
	if p.instance, err = compiled.instantiate(&p, probeMaxPages*engine.PageSize); err != nil {
		return err
	}
	defer p.Close()

	if !passes(p.usesOurMemory) {
		return errors.New("it does not use the memory that it is given, so memory cannot be limited or reset")
	}
	if !passes(p.showsStackSize) {
		return errors.New("the size of a guest's stack cannot be read, so it cannot be limited")
	}
	warnUnless := func(ok bool, effect string) {
		if !ok {
			w.result.warnings = append(w.result.warnings, "on this version of wazero "+effect+"; "+pinAdvice)
		}
	}
	w.result.fingerprint = store.key
	w.result.canLoad = store.code != nil && passes(func() bool { return w.loadsWithoutBodies(store.code) })
	warnUnless(w.result.canLoad, "compiled code cannot be cached, so every process compiles its modules again")
	warnUnless(passes(p.explainsTraps), "a trap may lack its usual reason and its backtrace")
	w.result.canShrink = passes(p.shrinksMemory) // last, since a failure may spoil the instance
	warnUnless(w.result.canShrink, "memory cannot shrink, so a call that grows it costs a new instance")
	return nil
}

// loadsWithoutBodies checks that wazero runs stored code, and not the bodies that
// it is given with it, which only trap.
func (w *internals) loadsWithoutBodies(code []byte) bool {
	loaded, _, err := w.build(context.Background(), wasm.WithoutBodies([]byte(probeModule)), probeImports, code)
	if err != nil {
		return false
	}
	defer loaded.Close()
	var p prober
	if p.instance, err = loaded.instantiate(&p, probeMaxPages*engine.PageSize); err != nil {
		return false
	}
	defer p.Close()
	return p.returns(exportRecurse, 3, 3) && p.returns(exportPages, 0, 1)
}

// passes counts a panic as a failure: wazero may well answer an unforeseen use with one.
func passes(check func() bool) (ok bool) {
	defer func() { _ = recover() }()
	return check()
}

// probeModule has the imports and exports of a rewritten module, and three
// functions of the type (i32) -> i32.
const probeModule = "\x00asm\x01\x00\x00\x00" +
	"\x01\x09\x02\x60\x00\x00\x60\x01\x7f\x01\x7f" + // types: () and (i32) -> i32
	"\x02\x0a\x01\x04host\x010\x00\x00" + // function 0 is the import
	"\x03\x04\x03\x01\x01\x01" + // functions 1 to 3
	"\x05\x04\x01\x01\x01\x03" + // a memory of 1 to probeMaxPages pages
	"\x06\x06\x01\x7e\x01\x42\x00\x0b" + // the meter
	"\x07\x1e\x05\x06memory\x02\x00\x05meter\x03\x00\x010\x00\x01\x011\x00\x02\x012\x00\x03" + // exports
	"\x0a\x23\x03" + // code:
	"\x14\x00\x20\x00\x04\x40\x20\x00\x41\x01\x6b\x10\x01\x1a\x05\x10\x00\x0b\x20\x00\x0b" + // exportRecurse
	"\x07\x00\x20\x00\x2d\x00\x00\x0b" + // exportLoad
	"\x04\x00\x3f\x00\x0b" // exportPages

var probeImports = []engine.Signature{{}}

// The exports of probeModule.
const (
	exportRecurse = iota // if n != 0 { recurse(n-1) } else { the import }; returns n
	exportLoad           // i32.load8_u
	exportPages          // memory.size
)

const (
	probeMaxPages = 3
	loadFunction  = 2 // exportLoad's index among the functions
)

// prober is an instance of probeModule, and its host.
type prober struct {
	*instance
	stackAtImport int
}

func (p *prober) Import(int, []uint64) error {
	p.stackAtImport = p.StackSize()
	return nil
}

// returns reports whether an export, given the argument, returns want.
func (p *prober) returns(export int, argument, want uint32) bool {
	stack := []uint64{uint64(argument)}
	return p.Call(export, stack) == nil && uint32(stack[0]) == want
}

// usesOurMemory checks that the guest sees what we write, before and after growth.
func (p *prober) usesOurMemory() bool {
	for pages := 1; pages <= 2; pages++ {
		size := pages * engine.PageSize
		if !p.Resize(size) || len(p.Memory()) != size {
			return false
		}
		p.Memory()[size-1] = 1
		if !p.returns(exportLoad, uint32(size-1), 1) {
			return false
		}
	}
	return true
}

// showsStackSize checks that the size grows with the depth of a call, since a
// field of the right name might hold something else.
func (p *prober) showsStackSize() bool {
	// That many frames outgrow wazero's first stack, and fit its interpreter's limit.
	const depth, minFrameBytes = 1000, 8
	if !p.returns(exportRecurse, 0, 0) {
		return false
	}
	shallow := p.stackAtImport
	return p.returns(exportRecurse, depth, depth) && p.stackAtImport > shallow && p.stackAtImport >= depth*minFrameBytes
}

func (p *prober) explainsTraps() bool {
	trap, ok := errors.AsType[*engine.Trap](p.Call(exportLoad, []uint64{probeMaxPages * engine.PageSize}))
	return ok && trap.Reason == engine.MemoryOutOfBounds && slices.Equal(trap.Frames, []uint32{loadFunction})
}

// shrinksMemory asks the guest itself, whose code has its own copy of the bounds.
func (p *prober) shrinksMemory() bool {
	p.canShrink = true
	return p.Resize(engine.PageSize) && p.returns(exportPages, 0, 1) && p.Call(exportLoad, []uint64{engine.PageSize}) != nil &&
		p.Resize(2*engine.PageSize) && p.returns(exportPages, 0, 2)
}
