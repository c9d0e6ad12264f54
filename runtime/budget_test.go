package runtime_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/runtime"
)

// crowd is a runtime with a tool whose calls stay in it until the test ends.
type crowd struct {
	*runtime.Runtime
	turnstile
	hog *runtime.Tool
}

func newCrowd(t *testing.T, budget runtime.Budget) crowd {
	if budget.Wait == 0 {
		budget.Wait = time.Hour
	}
	c := crowd{Runtime: newRuntime(t, runtime.Config{Budget: budget}), turnstile: newTurnstile()}
	c.hog = add(t, c.Runtime, runtime.Spec{Functions: c.functions(), Limits: patient})
	return c
}

// join starts a call and waits until it runs or queues.
func (c crowd) join(ctx context.Context, tool *runtime.Tool) <-chan error {
	before := c.Stats()
	done := goCall(ctx, tool, with("relay", "{}"))
	eventually(func() bool { s := c.Stats(); return s.Running+s.Waiting > before.Running+before.Waiting })
	return done
}

func (c crowd) fill(t *testing.T, calls int) (last <-chan error) {
	for range calls {
		last = c.join(t.Context(), c.hog)
	}
	return last
}

func TestCallsQueuePastTheBudget(t *testing.T) {
	c := newCrowd(t, runtime.Budget{Calls: 3, Queue: 2})
	c.fill(t, 4)
	ctx, cancel := context.WithCancel(t.Context())
	impatient := c.join(ctx, c.hog)
	if stats := c.Stats(); stats.Running != 3 || stats.Waiting != 2 {
		t.Errorf("%+v", stats)
	}
	wantFailure(t, c.hog, withN("mark", 1), abi.Busy, "2 calls are already waiting")
	cancel()
	wantError(t, <-impatient, abi.Canceled)
	last := c.fill(t, 1)
	close(c.pass)
	if err := <-last; err != nil {
		t.Error(err)
	}
}

func TestAWaitEndsAsBusy(t *testing.T) {
	c := newCrowd(t, runtime.Budget{Calls: 1, Wait: 20 * time.Millisecond})
	c.fill(t, 1)
	wantFailure(t, c.hog, withN("mark", 1), abi.Busy, "waited 20ms")
}

func TestOneToolCannotTakeEveryPlace(t *testing.T) {
	c := newCrowd(t, runtime.Budget{Calls: 16})
	other := add(t, c.Runtime, runtime.Spec{})
	c.fill(t, 20)
	if stats := c.Stats(); stats.Running != 15 {
		t.Fatalf("%+v", stats)
	}
	wantN(t, other, withN("mark", 1), unmarked)
}

func TestAFreePlaceGoesToTheToolWithFewestCalls(t *testing.T) {
	c := newCrowd(t, runtime.Budget{Calls: 2})
	other := add(t, c.Runtime, runtime.Spec{})
	c.fill(t, 6)
	late := c.join(t.Context(), other)
	c.pass <- struct{}{}
	wantError(t, <-late, abi.Denied) // it ran, while four earlier calls still waited
}

func TestOneToolCannotFillTheQueueForAll(t *testing.T) {
	c := newCrowd(t, runtime.Budget{Calls: 1, Queue: 3})
	other := add(t, c.Runtime, runtime.Spec{})
	last := c.fill(t, 4)
	late := goCall(t.Context(), other, withN("mark", 1))
	wantError(t, <-last, abi.Busy)
	c.pass <- struct{}{}
	if err := <-late; err != nil {
		t.Error(err)
	}
}

func TestIdleInstancesAndSnapshotsAreEvicted(t *testing.T) {
	const budget = 5 << 20 // the twenty snapshots alone would take as much
	r := newRuntime(t, runtime.Config{Budget: runtime.Budget{Memory: budget}})
	keeper := add(t, r, runtime.Spec{Stateful: true})
	wantN(t, keeper, withN("mark", 7), unmarked)
	var tools []*runtime.Tool
	for range 20 {
		tools = append(tools, add(t, r, runtime.Spec{}))
	}
	for range 2 {
		for _, tool := range tools {
			wantN(t, tool, withN("grow", 8), initialPages)
			if stats := r.Stats(); stats.MemoryBytes > budget {
				t.Fatalf("%+v", stats)
			}
		}
	}
	wantN(t, keeper, withN("mark", 0), 7)
	wantFailure(t, tools[0], withN("grow", 100), abi.OutOfMemory, "budget")
	wantFailure(t, tools[0], withN("growOrNot", 40), abi.Busy, "budget")
}

func TestAToolThatCanNeverFitFailsWithoutWaiting(t *testing.T) {
	r := newRuntime(t, runtime.Config{Budget: runtime.Budget{Memory: 100 << 10, Wait: time.Millisecond}})
	wantFailure(t, add(t, r, runtime.Spec{}), withN("mark", 1), abi.OutOfMemory, "budget")
}

func TestAGreedyToolLeavesMemoryForOthers(t *testing.T) {
	c := newCrowd(t, runtime.Budget{Memory: 32 << 20})
	other := add(t, c.Runtime, runtime.Spec{})
	c.fill(t, 40) // each takes over a MiB
	eventually(func() bool { return c.Stats().MemoryBytes > 26<<20 })
	wantN(t, other, withN("mark", 1), unmarked)
	if arrived := len(c.arrived); arrived > 28 {
		t.Errorf("%d calls got an instance", arrived)
	}
	close(c.pass) // those that waited for memory now get it
	eventually(func() bool { return len(c.arrived) == 40 })
}

func TestCloseWaitsForCallsInFlight(t *testing.T) {
	c := newCrowd(t, runtime.Budget{Calls: 1})
	queued := c.fill(t, 2)
	closed := make(chan error)
	go func() { closed <- c.Close() }()
	eventually(func() bool {
		_, err := c.hog.Call(t.Context(), withN("no such operation", 0))
		return abi.CodeOf(err) == abi.Unavailable
	})
	select {
	case <-closed:
		t.Fatal("Close returned with calls in flight")
	default:
	}
	close(c.pass)
	if a, b := <-queued, <-closed; a != nil || b != nil {
		t.Error(a, b)
	}
}

func TestCloseDuringCallsIsSafe(t *testing.T) {
	for range 10 {
		r := newRuntime(t, runtime.Config{Budget: runtime.Budget{Calls: 4}})
		tool := add(t, r, runtime.Spec{})
		var callers sync.WaitGroup
		for n := range 8 {
			callers.Go(func() {
				for {
					if _, err := tool.Call(t.Context(), withN("grow", n)); err != nil {
						if abi.CodeOf(err) != abi.Unavailable {
							t.Error(err)
						}
						return
					}
				}
			})
		}
		eventually(func() bool { return r.Stats().MemoryBytes > 0 })
		callers.Go(func() { _ = tool.Close() })
		if err := r.Close(); err != nil {
			t.Error(err)
		}
		callers.Wait()
	}
}
