package wazero

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/sandbox/memory"
)

var errEnded = errors.New("the host ended the call")

// instance is an [engine.Instance]. It owns the region behind its memory, and
// releases that in Close. It is also the context of its calls, which is how a
// host function finds it.
type instance struct {
	context.Context
	internals *internals
	canShrink bool // as the probe found
	host      engine.Host
	failure   error // of the latest host function
	module    api.Module
	memory    linearMemory
	meter     api.MutableGlobal
	functions map[int]function
	running   function
	stacks    int // the bytes that the functions hold
}

// linearMemory is the allocator that gives wazero a mapping that grows in place.
type linearMemory struct {
	region   *memory.Region
	bytes    []byte
	shrinkTo []byte // set only during Resize: the answer to the next Reallocate
}

func (l *linearMemory) Reallocate(size uint64) []byte {
	if l.shrinkTo != nil {
		l.bytes, l.shrinkTo = l.shrinkTo, nil
		return l.bytes
	}
	bytes, err := l.region.Commit(int(size))
	if err != nil {
		return nil
	}
	l.bytes = bytes
	return bytes
}

// Free does nothing, since wazero skips it after some traps. Close releases.
func (*linearMemory) Free() {}

func (m *module) Instantiate(host engine.Host, maxMemory int64) (engine.Instance, error) {
	found := m.internals.probe()
	if found.err != nil {
		return nil, found.err
	}
	i, err := m.instantiate(host, maxMemory)
	if err != nil {
		return nil, err
	}
	i.canShrink = found.canShrink
	return i, nil
}

// instantiate does not wait for the probe, which itself needs an instance.
func (m *module) instantiate(host engine.Host, maxMemory int64) (_ *instance, err error) {
	region, err := memory.Reserve(int(maxMemory))
	if err != nil {
		return nil, err
	}
	defer func() {
		if failure := recover(); failure != nil { // as when the first pages cannot be committed
			err = fmt.Errorf("instantiating: %v", failure)
		}
		if err != nil {
			region.Release()
		}
	}()
	i := &instance{Context: context.Background(), internals: m.internals, host: host, memory: linearMemory{region: region}, functions: map[int]function{}}
	allocator := experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return &i.memory })
	unnamed := wazero.NewModuleConfig().WithName("").WithStartFunctions().WithRandSource(noRandom{})
	if i.module, err = m.runtime.InstantiateModule(m.internals.withAllocator(i, allocator), m.compiled, unnamed); err != nil {
		return nil, err
	}
	i.meter = i.module.ExportedGlobal(engine.MeterExport).(api.MutableGlobal)
	return i, nil
}

// noRandom spares wazero from seeding a generator for its own WASI, which is not linked.
type noRandom struct{}

func (noRandom) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

func (i *instance) Call(n int, stack []uint64) error {
	i.failure = nil
	i.takeFunction(n)
	err := i.running.CallWithStack(i, stack)
	i.keepFunction()
	if err != nil {
		return parseTrap(i.internals.trapText(err), i.failure)
	}
	return nil
}

var reasons = map[string]string{
	"unreachable":                   engine.Unreachable,
	"out of bounds memory access":   engine.MemoryOutOfBounds,
	"invalid table access":          engine.BadTableAccess,
	"indirect call type mismatch":   engine.BadSignature,
	"integer overflow":              engine.IntegerOverflow,
	"integer divide by zero":        engine.DivisionByZero,
	"invalid conversion to integer": engine.BadConversion,
	"stack overflow":                engine.StackOverflow,
}

// parseTrap reads wazero's error text, the only form in which it reports a
// trap. A frame of an unnamed function looks like "\t.$12(i32) i64".
func parseTrap(text string, cause error) *engine.Trap {
	reason, frames, _ := strings.Cut(strings.TrimPrefix(text, "wasm error: "), "\n")
	trap := &engine.Trap{Cause: cause, Reason: reason}
	if known, ok := reasons[reason]; ok {
		trap.Reason = known
	}
	for line := range strings.Lines(frames) {
		if frame, ok := strings.CutPrefix(line, "\t.$"); ok {
			digits, _, _ := strings.Cut(frame, "(")
			if index, err := strconv.ParseUint(digits, 10, 32); err == nil {
				trap.Frames = append(trap.Frames, uint32(index))
			}
		}
	}
	return trap
}

func (i *instance) Memory() []byte { return i.memory.bytes }

// Resize shrinks by asking wazero to grow and answering with the shorter slice:
// wazero takes the memory's size from whatever its allocator returns.
func (i *instance) Resize(size int) bool {
	pages := (size - len(i.memory.bytes)) / engine.PageSize
	if pages < 0 {
		if !i.canShrink {
			return false
		}
		pages, i.memory.shrinkTo = 1, i.memory.bytes[:size:size]
	}
	exported := i.module.ExportedMemory(engine.MemoryExport)
	_, ok := exported.Grow(uint32(pages))
	i.memory.shrinkTo = nil
	return ok && int(exported.Size()) == size
}

func (i *instance) Meter() int64 { return int64(i.meter.Get()) }

func (i *instance) SetMeter(value int64) { i.meter.Set(uint64(value)) }

func (i *instance) Close() {
	_ = i.module.Close(i)
	i.memory.region.Release()
}
