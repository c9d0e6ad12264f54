package runtime_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/sandbox/memory"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/runtime"
)

// defaultSlots is how many calls compute at once when Budget.Calls is not set.
const defaultSlots = 64

func TestWaitingCallsLeaveTheirSlots(t *testing.T) {
	const waiting = 3 * defaultSlots
	c := newCrowd(t, runtime.Budget{})
	sleeper := add(t, c.Runtime, runtime.Spec{Limits: patient})
	ctx, cancel := context.WithCancel(t.Context())
	var relays, sleeps []<-chan error
	for range waiting {
		relays = append(relays, goCall(t.Context(), c.hog, with("relay", "{}")))
		sleeps = append(sleeps, goCall(ctx, sleeper, withN("sleep", 1_000_000)))
	}
	eventually(func() bool { return len(c.arrived) == waiting && c.Stats().Running == 2*waiting })
	wantN(t, sleeper, withN("mark", 1), unmarked)

	cancel()
	close(c.pass)
	for n := range waiting {
		wantError(t, <-sleeps[n], abi.Canceled)
		if err := <-relays[n]; err != nil {
			t.Error(err)
		}
	}
}

func TestACallThatHasWaitedNeedsASlotAgain(t *testing.T) {
	c := newCrowd(t, runtime.Budget{})
	impatient := add(t, c.Runtime, runtime.Spec{Functions: c.functions(), Limits: patient})
	ctx, cancel := context.WithCancel(t.Context())
	gaveUp, resumed := c.join(ctx, impatient), c.join(t.Context(), c.hog)
	eventually(func() bool { return len(c.arrived) == 2 })

	// A call that is held at its log line keeps its slot. Each is another tool's,
	// since one tool cannot take them all.
	holding := newTurnstile()
	for range defaultSlots {
		request := with("log", `{"n":1,"message":"held"}`)
		request.OnEvent = func(e runtime.Event) {
			if e.Kind == runtime.EventLog {
				holding.arrived <- struct{}{}
				<-holding.pass
			}
		}
		goCall(t.Context(), add(t, c.Runtime, runtime.Spec{Limits: patient}), request)
	}
	eventually(func() bool { return len(holding.arrived) == defaultSlots })
	close(c.pass)
	select {
	case err := <-resumed:
		t.Errorf("a call went on without a slot: %v", err)
	case <-time.After(50 * time.Millisecond):
		defer func() {
			if err := <-resumed; err != nil {
				t.Error(err)
			}
		}()
	}
	cancel()
	wantError(t, <-gaveUp, abi.Canceled)
	close(holding.pass)
}

func TestCallsThatWaitForMemoryDoNotHoldUpThoseThatHaveIt(t *testing.T) {
	const calls = 3 * defaultSlots // each takes over a MiB, so few get an instance
	c := newCrowd(t, runtime.Budget{Memory: 16 << 20})
	var all []<-chan error
	for range calls {
		all = append(all, goCall(t.Context(), c.hog, with("relay", "{}")))
	}
	eventually(func() bool {
		s := c.Stats()
		return s.Running+s.Waiting == calls && s.Running == defaultSlots+len(c.arrived)
	})
	close(c.pass)
	for _, done := range all {
		if err := testenv.Receive(t, done); err != nil {
			t.Error(err)
		}
	}
}

func TestAStatefulToolsCallsTakeTurnsThoughOneWaits(t *testing.T) {
	c := newCrowd(t, runtime.Budget{})
	keeper := add(t, c.Runtime, runtime.Spec{Functions: c.functions(), Limits: patient, Stateful: true})
	c.join(t.Context(), keeper)
	<-c.arrived
	second := c.join(t.Context(), keeper)
	if stats := c.Stats(); stats.Running != 1 || stats.Waiting != 1 {
		t.Errorf("%+v", stats)
	}
	close(c.pass)
	if err := <-second; err != nil {
		t.Error(err)
	}
}

func TestTheBudgetLeavesOutThePagesThatAWaitingCallShares(t *testing.T) {
	const probeMemory = initialPages << 16
	counted := func(portable bool) int64 {
		gate := newTurnstile()
		defer close(gate.pass)
		r := newRuntime(t, runtime.Config{PortableReset: portable})
		goCall(t.Context(), add(t, r, runtime.Spec{Functions: gate.functions(), Limits: patient}), with("relay", "{}"))
		<-gate.arrived
		return r.Stats().MemoryBytes
	}
	// The portable reset shares nothing. The call has written only its request.
	if saved := counted(true) - counted(false); memory.TracksPages() != (saved > probeMemory/2) || saved >= probeMemory {
		t.Errorf("%d of %d bytes are left out", saved, probeMemory)
	}
}

func TestReservationsMakeNewCallsWait(t *testing.T) {
	const budget = 16 << 20
	r := newRuntime(t, runtime.Config{Budget: runtime.Budget{Memory: budget, Wait: 20 * time.Millisecond}})
	tool := add(t, r, runtime.Spec{Stateful: true}) // its instance cannot be evicted
	wantN(t, tool, withN("mark", 7), unmarked)

	_, err := r.Reserve(t.Context(), budget+1)
	wantError(t, err, abi.TooLarge, "16 MiB")
	answer, err := r.Reserve(t.Context(), budget/2)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Release()
	_, err = r.Reserve(t.Context(), 1<<20) // the other half is for calls
	wantError(t, err, abi.Busy)
	wantN(t, tool, withN("mark", 8), 7)

	answer.Resize(2 * budget)
	wantFailure(t, tool, withN("mark", 9), abi.Busy, "memory budget")
	answer.Release()
	wantN(t, tool, withN("mark", 10), 8)
}

func TestMessagesOfACallCountAgainstTheBudget(t *testing.T) {
	const budget = 16 << 20
	r := newRuntime(t, runtime.Config{Budget: runtime.Budget{Memory: budget}})
	var during int64
	gathering := add(t, r, runtime.Spec{Functions: probeFunction(func(_ context.Context, call *capability.Call, _ []byte) ([]byte, error) {
		err := call.Reserve(2 * budget)
		during = r.Stats().MemoryBytes
		return nil, err
	})})
	mustCall(t, gathering, with("relay", "{}")) // alone, it may overdraw
	if after := r.Stats().MemoryBytes; during < 2*budget || after > budget {
		t.Errorf("%d bytes during the call, and %d after", during, after)
	}

	others, err := r.Reserve(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	defer others.Release()
	others.Resize(budget * 3 / 4)
	wantFailure(t, gathering, with("relay", "{}"), abi.Busy, "memory budget")

	// The budget fills up once this call is running, so its reply finds no room.
	flooding := add(t, r, runtime.Spec{Functions: probeFunction(func(context.Context, *capability.Call, []byte) ([]byte, error) {
		others.Resize(budget) // evicts what is idle
		others.Resize(2*budget - r.Stats().MemoryBytes)
		return []byte(`{"s":"` + strings.Repeat("a", 100<<10) + `"}`), nil
	})})
	wantFailure(t, flooding, with("relay", "{}"), abi.Busy, "memory budget")
}
