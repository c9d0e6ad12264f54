package wazero

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero/experimental"

	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
)

var probeSource = engine.Source{Binary: []byte(probeModule), Imports: []engine.Signature{{}}}

// laterWazero returns an engine whose internals have changed.
func laterWazero(change func(*internals)) Engine {
	w := newInternals()
	change(w)
	return Engine{injected: w}
}

func newInstance(t *testing.T, e Engine) (engine.Instance, error) {
	t.Helper()
	m, _, err := e.Compile(probeSource)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	i, err := m.Instantiate(nil, probeMaxPages*engine.PageSize)
	if err == nil {
		t.Cleanup(i.Close)
	}
	return i, err
}

// runsWithWarning checks that the engine makes instances, and gives only that warning.
func runsWithWarning(t *testing.T, e Engine, want string) engine.Instance {
	t.Helper()
	i, err := newInstance(t, e)
	if warnings := e.Warnings(); err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], want) {
		t.Fatalf("got %v and the warnings %q, want one with %q", err, warnings, want)
	}
	return i
}

// reallocator puts a function between wazero and our allocator.
type reallocator func(size uint64) []byte

func (r reallocator) Reallocate(size uint64) []byte { return r(size) }

func (reallocator) Free() {}

func intercept(reallocate func(ours experimental.LinearMemory, size uint64) []byte) func(*internals) {
	return func(w *internals) {
		w.withAllocator = func(ctx context.Context, ours experimental.MemoryAllocator) context.Context {
			return experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(func(capacity, most uint64) experimental.LinearMemory {
				memory := ours.Allocate(capacity, most)
				return reallocator(func(size uint64) []byte { return reallocate(memory, size) })
			}))
		}
	}
}

func TestTheLinkedWazeroPassesTheProbe(t *testing.T) {
	if found := linked.probe(); found.err != nil || !found.canShrink || len(Engine{}.Warnings()) > 0 {
		t.Errorf("got %+v", found)
	}
	goMod, err := os.ReadFile("../../../../go.mod")
	if err != nil || !strings.Contains(string(goMod), "tetratelabs/wazero "+testedVersion+"\n") {
		t.Errorf("go.mod does not have the version that messages advise, %s (%v)", testedVersion, err)
	}
}

func TestNoGuestRunsIfALimitCannotBeKept(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*internals)
		want   string
	}{
		"the stack field is gone":        {func(w *internals) { w.stackField = "renamed" }, "stack cannot be read"},
		"the stack field is not a slice": {func(w *internals) { w.stackField = "stackTop" }, "stack cannot be read"},
		"the allocator is ignored": {func(w *internals) {
			w.withAllocator = func(ctx context.Context, _ experimental.MemoryAllocator) context.Context { return ctx }
		}, "does not use the memory"},
		"the guest gets a copy of the memory": {intercept(func(ours experimental.LinearMemory, size uint64) []byte {
			return append([]byte(nil), ours.Reallocate(size)...)
		}), "does not use the memory"},
	} {
		_, err := newInstance(t, laterWazero(c.change))
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), testedVersion) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestMemoryIsNotShrunkIfWazeroWouldNotFollow(t *testing.T) {
	for name, onShortSlice := range map[string]func(experimental.LinearMemory, uint64) []byte{
		"it keeps the size that it asked for": experimental.LinearMemory.Reallocate,
		"it panics":                           func(experimental.LinearMemory, uint64) []byte { panic("short slice") },
	} {
		i := runsWithWarning(t, laterWazero(intercept(func(ours experimental.LinearMemory, size uint64) []byte {
			if bytes := ours.Reallocate(size); uint64(len(bytes)) == size {
				return bytes
			}
			return onShortSlice(ours, size)
		})), "memory cannot shrink")
		if !i.Resize(2*engine.PageSize) || i.Resize(engine.PageSize) || len(i.Memory()) != 2*engine.PageSize {
			t.Errorf("%s: the memory should grow and then stay, but has %d bytes", name, len(i.Memory()))
		}
	}
}

func TestWithoutTheCacheFieldModulesAreCompiled(t *testing.T) {
	e := laterWazero(func(w *internals) { w.cacheField = "renamed" })
	runsWithWarning(t, e, "cannot be cached")

	m, native, err := Engine{}.Compile(probeSource)
	if err != nil {
		t.Fatal(err)
	}
	m.Close()
	stored := probeSource
	stored.Native = native
	if _, _, err := e.Compile(stored); !errors.Is(err, errNoStore) {
		t.Errorf("loading stored code gave %v", err)
	}
}

func TestCodeForAnotherProcessorIsRefused(t *testing.T) {
	m, native, err := Engine{}.Compile(probeSource)
	if err != nil {
		t.Fatal(err)
	}
	m.Close()
	stored := probeSource
	stored.Native = native
	native[0]++ // in the fingerprint
	if _, _, err := (Engine{}).Compile(stored); !errors.Is(err, errForeign) {
		t.Errorf("got %v", err)
	}
}

func TestATrapInOtherWordsIsStillATrap(t *testing.T) {
	for _, reword := range []*strings.Replacer{strings.NewReplacer("out of bounds", "stray"), strings.NewReplacer(".$", "func ")} {
		e := laterWazero(func(w *internals) { w.trapText = func(err error) string { return reword.Replace(err.Error()) } })
		err := runsWithWarning(t, e, "backtrace").Call(exportLoad, []uint64{engine.PageSize})
		if trap, ok := errors.AsType[*engine.Trap](err); !ok || !strings.Contains(trap.Reason, "memory access") {
			t.Errorf("got %v", err)
		}
	}
}

// BenchmarkProbe measures what the probe adds to a process's start.
func BenchmarkProbe(b *testing.B) {
	for b.Loop() {
		if err := newInternals().probe().err; err != nil {
			b.Fatal(err)
		}
	}
}
