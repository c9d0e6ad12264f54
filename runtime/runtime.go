// Package runtime runs one WebAssembly module as a tool. Most hosts want package
// registry, which adds names, schemas and the built-in tools.
//
// A module is loaded on first use. It is checked, rewritten so that it counts
// its own fuel and stack, compiled, and started once; its state is then kept as
// a snapshot. Each call takes an instance in that state from a pool, and the
// instance is put back to the snapshot when the call ends, however it ends.
//
// A [Runtime] holds what its tools share: the engine, the compile cache, and a
// [Budget] of calls and memory. [Runtime.Add] gives a [Tool], and [Tool.Call] then
//
//  1. waits for a slot in the budget, which is shared fairly between tools;
//  2. takes an idle instance, or makes one from the snapshot;
//  3. runs the guest on one slice of fuel at a time, and checks the deadline
//     between slices;
//  4. serves the guest's imports, from WASI and from the granted host functions;
//  5. lets those functions commit, if the call succeeded; and
//  6. resets the instance, or throws it away if that cannot be done.
package runtime

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/wasmtool/wasmtool/internal/sandbox/cache"
	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/sandbox/engine/wazero"
)

// Engine compiles and runs WebAssembly. Nil means wazero, and package
// runtime/wasmtime gives the other. Its methods are not for use outside wasmtool.
type Engine = engine.Engine

// Config sets up a Runtime. The zero Config works.
type Config struct {
	// Engine is wazero if nil.
	Engine Engine
	// CacheDir is where compiled modules are kept between processes. If it is
	// empty or cannot be used, each process compiles them.
	CacheDir string
	// Budget is shared by all of the Runtime's tools.
	Budget Budget
	// PortableReset resets by comparing all of an instance's memory, as on
	// systems that cannot say which pages were written.
	PortableReset bool
}

// Runtime runs tools within one budget. It is safe for concurrent use.
type Runtime struct {
	compiler  *compiler
	scheduler *scheduler
	pool      *pool
	portable  bool
	loads     chan struct{} // a semaphore of maxLoads
	mapped    atomic.Int64  // instances made under a limit on address space

	mu     sync.Mutex
	tools  map[*Tool]struct{}
	closed bool
}

// New returns a Runtime with no tools.
func New(config Config) (*Runtime, error) {
	budget := config.Budget.withDefaults()
	if budget.Calls < 0 || budget.Memory < 0 || budget.Queue < 0 || budget.Wait < 0 {
		return nil, errors.New("a budget cannot be negative; leave a field zero for its default")
	}
	if config.Engine == nil {
		config.Engine = wazero.Engine{}
	}
	return &Runtime{
		compiler:  newCompiler(config.Engine, cache.At(config.CacheDir)),
		scheduler: &scheduler{budget: budget, maxParked: config.Budget.maxParked()},
		pool:      newPool(budget),
		loads:     make(chan struct{}, maxLoads),
		portable:  config.PortableReset,
		tools:     map[*Tool]struct{}{},
	}, nil
}

// Stats is a Runtime's load at one moment.
type Stats struct {
	Running, Waiting int // calls
	IdleInstances    int
	MemoryBytes      int64 // as counted against the budget
}

// Stats returns the present load.
func (r *Runtime) Stats() (s Stats) {
	s.Running, s.Waiting = r.scheduler.load()
	s.IdleInstances, s.MemoryBytes = r.pool.load()
	return s
}

// Close refuses new calls, waits for those in flight and releases every tool.
func (r *Runtime) Close() error {
	r.mu.Lock()
	r.closed = true
	tools := make([]*Tool, 0, len(r.tools))
	for t := range r.tools {
		t.refuseCalls()
		tools = append(tools, t)
	}
	r.mu.Unlock()
	var err error
	for _, t := range tools {
		err = errors.Join(err, t.Close())
	}
	return err
}
