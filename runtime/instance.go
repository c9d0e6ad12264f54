package runtime

import (
	"context"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/sandbox/memory"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

// instance is one copy of a guest, with its own memory. One goroutine owns it at
// a time: a call, a load, or the pool while it is idle. An idle instance is in the
// state of its snapshot, unless the tool is stateful.
//
// It joins three parts. It serves the imports of the engine's instance
// (engine.Host), and is what the WASI process and the convention's session use to
// reach the guest's memory, fuel and grants (wasi.Guest and convention.Guest).
type instance struct {
	tool    *Tool
	program *wasm.Program
	engine  engine.Instance
	process *wasi.Process
	session convention.Session
	started bool // the guest's start-up has run

	snapshot *snapshot // the state that it is reset to
	resetter memory.Resetter
	words    []uint64 // room for a group of globals

	// reserved is the bytes that count against the budget: the most that the memory
	// and the extra have been together, and the program's overhead.
	reserved int64
	// shared is the part of reserved that is not counted while it is not active, and
	// buffered what is counted for its call's messages. See pool.
	shared, buffered int64
	active           bool
	caller           string // whose share it counts against
	mapped           bool   // counted in Runtime.mapped
	// extra is what the session holds on the host since the last reset.
	extra int64
	// tainted is set once the guest has changed what no reset restores.
	tainted   bool
	idleSince uint64

	ticket ticket // of the call in progress
	run    run
}

// newInstance returns an instance whose memory has the given size and no content.
func (t *Tool) newInstance(ctx context.Context, world *wasi.World, size int64) (*instance, error) {
	i := &instance{tool: t, program: t.compiled.program}
	if err := t.runtime.pool.admit(ctx, i, size+i.program.Overhead); err != nil {
		return nil, err
	}
	if err := t.instantiate(ctx, i); err != nil {
		t.runtime.pool.discard(i)
		return nil, err
	}
	i.process, i.session = world.NewProcess(i), t.linkage.convention.NewSession(i)
	if !i.engine.Resize(int(size)) {
		t.runtime.pool.discard(i)
		return nil, abi.Errorf(abi.Internal, "the engine could not give an instance its memory")
	}
	memory.PlanPages(i.Memory(), 0, int(size), 0) // only growth touches huge pages one by one
	return i, nil
}

// boot returns an instance as the module declares it, before any code has run.
func (t *Tool) boot(ctx context.Context, world *wasi.World) (*instance, error) {
	i, err := t.newInstance(ctx, world, t.initialMemory())
	if err == nil {
		i.program.InitMemory(i.Memory())
	}
	return i, err
}

func (i *instance) close() {
	if i.process != nil {
		i.process.Close()
	}
	if i.engine != nil {
		i.engine.Close()
	}
	if i.mapped {
		i.tool.runtime.mapped.Add(-1)
	}
}

// startUp runs the start function and the convention's set-up, unless they have run.
func (i *instance) startUp() error {
	if i.started {
		return nil
	}
	i.started = true
	if i.program.Start >= 0 {
		if err := i.Invoke(i.program.Start, nil); err != nil {
			return err
		}
	}
	return i.session.Start()
}

// Memory implements convention.Guest and wasi.Guest.
func (i *instance) Memory() []byte { return i.engine.Memory() }

// Invoke implements convention.Guest.
func (i *instance) Invoke(export int, stack []uint64) error { return i.engine.Call(export, stack) }

// Buffer implements convention.Guest.
func (i *instance) Buffer(bytes int64) error {
	if more := bytes - i.buffered; more > smallMessage {
		return i.tool.runtime.pool.buffer(i, more)
	}
	return nil
}

// Import implements engine.Host.
func (i *instance) Import(n int, stack []uint64) (err error) {
	defer recoverAsInternal(&err)
	system := i.tool.linkage.system
	switch n - len(system) {
	case wasm.HookMeter:
		return i.refuel(stack)
	case wasm.HookGrow:
		return i.permitGrowth(stack)
	}
	if err := i.Charge(importFuel); err != nil {
		return err
	}
	if call := system[n].Call; call != nil {
		err = call(i.process, stack)
	} else {
		err = i.session.Import(n, stack)
	}
	i.trimSlice(len(i.Memory()))
	return err
}
