package runtime

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/text"
)

// Tool is one configured module. It is safe for concurrent use, and every error
// from its Load and Call is an *abi.Error.
type Tool struct {
	runtime *Runtime
	spec    Spec
	world   *wasi.World
	queue   toolQueue // its calls, under the scheduler's lock
	pooled  toolPool  // its memory, under the pool's lock

	// These belong to the one load that runs at a time. They do not change once
	// described is set.
	file     moduleFile
	compiled *compiled
	linkage  linkage
	warnings []string

	described atomic.Pointer[description]

	mu       sync.Mutex
	loading  *loading
	closed   bool
	inFlight sync.WaitGroup
	closing  sync.Once
}

// Request is one call.
type Request struct {
	// Operation is one of the names in the module's manifest.
	Operation string
	// With is a JSON object that the caller has checked; nil means {}.
	With []byte
	// Accept, if set, sees the output before host functions commit their work.
	// Its error fails the call.
	Accept func(output []byte) error
	// OnEvent, if set, is told what happens as it happens.
	OnEvent func(Event)
}

// Result is a call's output and its cost. A failed call has a cost too.
type Result struct {
	// Output is a JSON object. Content is a JSON list of MCP content blocks, or nil.
	Output, Content []byte
	// Fuel is the work done by the guest and by the host functions that it called.
	Fuel int64
	// MemoryBytes is the size of the guest's memory when the call ended.
	MemoryBytes int64
	// HostCalls counts the calls of host functions, WASI aside.
	HostCalls int
	// Duration is the time that counts against the limit.
	Duration time.Duration
}

// Add checks a spec and opens its mounts. The module is not read until it is used.
func (r *Runtime) Add(spec Spec) (*Tool, error) {
	t := &Tool{runtime: r}
	var err error
	if t.spec, err = spec.validated(); err == nil {
		t.world, err = t.spec.openWorld()
	}
	if err != nil {
		return nil, fmt.Errorf("tool %q: %w", spec.Name, err)
	}
	t.queue.serial = spec.Stateful

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		_ = t.world.Close()
		return nil, errClosed()
	}
	r.tools[t] = struct{}{}
	r.scheduler.add(&t.queue)
	r.pool.add(&t.pooled)
	return t, nil
}

// Load reads, compiles and starts the module, unless that has been done. It is
// done once however many callers wait, and each of them can give up. The result
// must not be changed. onEvent may be nil.
func (t *Tool) Load(ctx context.Context, onEvent func(Event)) (*Info, error) {
	if d := t.described.Load(); d != nil {
		return &d.info, nil
	}
	err := t.enter()
	if err == nil {
		defer t.inFlight.Done()
		err = t.awaitLoad(ctx, onEvent)
	}
	if err != nil {
		return nil, t.report(err, "")
	}
	return &t.described.Load().info, nil
}

// Call runs an operation in an instance that no other call has left a trace in,
// unless the tool is stateful.
func (t *Tool) Call(ctx context.Context, request Request) (Result, error) {
	result, err := t.call(ctx, &request)
	if err != nil {
		result.Output, result.Content = nil, nil
		return result, t.report(err, request.Operation)
	}
	return result, nil
}

func (t *Tool) call(ctx context.Context, request *Request) (_ Result, err error) {
	if err := t.enter(); err != nil {
		return Result{}, err
	}
	defer t.inFlight.Done()
	if err := t.prepare(ctx, request); err != nil {
		return Result{}, err
	}
	parent := t.runtime.parentOf(ctx)
	held, err := t.admit(ctx, parent)
	if err != nil {
		return Result{}, err
	}
	defer func() { t.runtime.scheduler.leave(held) }()
	i, err := t.checkOut(ctx, request.OnEvent)
	if err != nil {
		return Result{}, err
	}
	// Unless the call returns, as when the caller's own code exits the
	// goroutine, the instance is in no known state.
	outcome := abi.Internal
	defer func() {
		held = i.ticket
		t.checkIn(i, outcome)
	}()
	if i.ticket = held; !t.spec.Stateful {
		i.resetter.Pin()
	}
	result, err := i.call(ctx, request, parent)
	if code := abi.CodeOf(err); err == nil || code != "" {
		outcome = code
	}
	return result, err
}

// prepare refuses what needs no slot to refuse, and loads the module if need be.
func (t *Tool) prepare(ctx context.Context, request *Request) error {
	if ctx.Err() != nil {
		return contextFailure(ctx)
	}
	if size := int64(len(request.With)); size > t.spec.Limits.Input {
		return abi.Errorf(abi.TooLarge, "the input is %s; the input limit is %s", text.SizeOver(size, t.spec.Limits.Input), text.Size(t.spec.Limits.Input))
	} else if size == 0 {
		request.With = emptyObject
	}
	if t.described.Load() == nil {
		if err := t.awaitLoad(ctx, request.OnEvent); err != nil {
			return err
		}
	}
	if !t.described.Load().operations[request.Operation] {
		return abi.Errorf(abi.UnknownOperation, "the tool has no operation %q", text.Clip(request.Operation, 200))
	}
	return nil
}

// checkOut returns an idle instance or a new one, starting the guest again if
// its snapshot was evicted.
func (t *Tool) checkOut(ctx context.Context, onEvent func(Event)) (*instance, error) {
	caller := callerName(ctx)
	idle, from := t.runtime.pool.take(&t.pooled, caller)
	if idle != nil && idle.active {
		return idle, nil
	}
	t.runtime.scheduler.stall(1)
	defer t.runtime.scheduler.stall(-1)
	for giveUp := time.Duration(0); ; idle, from = t.runtime.pool.take(&t.pooled, caller) {
		switch {
		case idle != nil:
			if err := t.runtime.pool.awaitActive(ctx, idle); err != nil {
				t.runtime.pool.put(idle, t.spec.Stateful, 0)
				return nil, err
			}
			return idle, nil
		case from != nil:
			return t.clone(ctx, from)
		case giveUp == 0:
			giveUp = now() + t.runtime.pool.budget.Wait
		case now() > giveUp:
			return nil, t.runtime.pool.errOthers()
		}
		if err := t.awaitLoad(ctx, onEvent); err != nil {
			return nil, err
		}
	}
}

// checkIn returns an instance to the pool after a call, or throws it away if it
// cannot be reset. The outcome is "" for a call that succeeded.
func (t *Tool) checkIn(i *instance, outcome abi.Code) {
	switch {
	case t.spec.Stateful && outcome == "":
		t.runtime.pool.put(i, keepsState, 0)
	case outcome != abi.Internal && i.reset():
		t.runtime.pool.put(i, pristine, i.sharedBytes())
	default:
		i.unpin()
		t.runtime.pool.discard(i)
	}
}

// enter keeps Close waiting until inFlight.Done, unless the tool is closed.
func (t *Tool) enter() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return errClosed()
	}
	t.inFlight.Add(1)
	return nil
}

func (t *Tool) refuseCalls() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
}

// Close refuses new calls, waits for those in flight and releases the tool.
func (t *Tool) Close() (err error) {
	t.closing.Do(func() {
		t.refuseCalls()
		t.inFlight.Wait()
		t.abandonLoad()
		r := t.runtime
		r.scheduler.remove(&t.queue)
		r.pool.remove(&t.pooled)
		if t.compiled != nil {
			r.compiler.release(t.compiled)
		}
		err = t.world.Close()
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.tools, t)
	})
	return err
}
