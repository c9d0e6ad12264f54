package runtime

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
)

func schedulerWithTools(budget Budget, maxParked, tools int) (*scheduler, []*toolQueue) {
	s, queues := &scheduler{budget: budget.withDefaults(), maxParked: maxParked}, make([]*toolQueue, tools)
	for n := range queues {
		queues[n] = new(toolQueue)
		s.add(queues[n])
	}
	return s, queues
}

// arrival is a call that has joined a scheduler. Its waiter is nil unless it was queued.
type arrival struct {
	ticket ticket
	waiter *waiter
	err    error
}

func arrive(s *scheduler, q *toolQueue, caller string) *arrival {
	a := &arrival{ticket: ticket{queue: q}}
	a.waiter, a.err = s.join(&a.ticket, caller)
	return a
}

func (a *arrival) runs() bool {
	if a.waiter != nil && len(a.waiter.result) > 0 {
		a.waiter, a.err = nil, <-a.waiter.result
	}
	return a.waiter == nil && a.err == nil
}

func TestOneCallerLeavesSlotsForOthers(t *testing.T) {
	for _, calls := range []int{2, 8, 64} {
		s, queues := schedulerWithTools(Budget{Calls: calls}, 0, 20)
		for n := range 2000 {
			arrive(s, queues[n/100], "hog")
		}
		if !arrive(s, queues[0], "ada").runs() {
			t.Errorf("with %d slots, another caller had to wait", calls)
		}
	}
}

func TestCallersTakeTurnsAndShareTheQueue(t *testing.T) {
	s, queues := schedulerWithTools(Budget{Calls: 1, Queue: 10}, 0, 2)
	var hog []*arrival
	for range 11 {
		hog = append(hog, arrive(s, queues[0], "hog"))
	}
	ada := arrive(s, queues[0], "ada")
	if last := hog[10]; ada.err != nil || last.runs() || !errors.Is(last.err, abi.Busy) {
		t.Fatalf("in a full queue, the newcomer got %v and the last call of the caller that filled it got %v", ada.err, last.err)
	}
	for range 20 {
		arrive(s, queues[1], "hog")
	}
	if s.leave(hog[0].ticket); !ada.runs() {
		t.Errorf("the free slot did not go to the caller who had none yet: %v", ada.err)
	}
}

func TestOneCallerLeavesRoomForOthersToPark(t *testing.T) {
	s, queues := schedulerWithTools(Budget{}, 10, 1)
	for range 20 {
		s.park(&arrive(s, queues[0], "hog").ticket)
	}
	ada := arrive(s, queues[0], "ada")
	if s.park(&ada.ticket); !ada.ticket.parked {
		t.Error("another caller's call could not park")
	}
}

func TestTheSchedulerForgetsCallersWithNoCalls(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s, queues := schedulerWithTools(Budget{Calls: 4, Queue: 6}, 4, 3)
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	var present []*arrival
	for step := 0; step < 5000 || len(present) > 0; step++ {
		q, name := queues[random.IntN(3)], []string{"", "ada", "bob", "eve"}[random.IntN(4)]
		if step < 5000 && len(present) < 20 {
			present = append(present, arrive(s, q, name))
		}
		ctx := capability.WithCaller(canceled, capability.Caller{Name: name})
		if held, err := s.enter(ctx, q); err == nil {
			s.leave(held)
		}
		if held, err := s.enterInner(ctx, q, nil); err == nil {
			s.leave(held)
		}
		n := random.IntN(len(present))
		switch a := present[n]; {
		case a.runs() && !a.ticket.parked && random.IntN(2) == 0:
			s.park(&a.ticket)
		case a.waiter == nil:
			if a.err == nil {
				s.leave(a.ticket)
			}
			present = append(present[:n], present[n+1:]...)
		}
	}
	if len(s.callers) != 0 || s.running+s.waiting+s.parked+s.nameless.running+s.nameless.waiting+s.nameless.parked != 0 {
		t.Errorf("left behind: %d callers, %d running, %d waiting, %d parked, %+v", len(s.callers), s.running, s.waiting, s.parked, s.nameless)
	}
}
