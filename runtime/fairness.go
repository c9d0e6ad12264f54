package runtime

import (
	"context"
	"slices"

	"github.com/wasmtool/wasmtool/capability"
)

// callerLoad is one caller's part of the scheduler, whose lock guards it. It exists only
// while the caller has calls there. Calls without a caller share one that has no name,
// and are not held to a caller's share.
type callerLoad struct {
	name                     string
	calls                    int // in any state
	running, waiting, parked int
	lastAdmitted             uint64
}

func callerName(ctx context.Context) string {
	caller, _ := capability.CallerFrom(ctx)
	return caller.Name
}

// retain counts a call for a caller, until release.
func (s *scheduler) retain(name string) *callerLoad {
	if name == "" {
		return &s.nameless
	}
	c := s.callers[name]
	if c == nil {
		if s.callers == nil {
			s.callers = map[string]*callerLoad{}
		}
		c = &callerLoad{name: name}
		s.callers[name] = c
	}
	c.calls++
	return c
}

func (s *scheduler) release(c *callerLoad) {
	if c.name == "" {
		return
	}
	if c.calls--; c.calls == 0 {
		delete(s.callers, c.name)
	}
}

func (c *callerLoad) comesBefore(other *callerLoad) bool {
	if c.running != other.running {
		return c.running < other.running
	}
	return c.lastAdmitted < other.lastAdmitted
}

// candidate is a queued call that there is room for.
type candidate struct {
	queue    *toolQueue
	waiter   *waiter // nil if there is none
	position int
	resumes  bool
}

// comesBefore decides between callers first, and between one caller's tools second.
func (c candidate) comesBefore(other candidate) bool {
	if other.waiter == nil {
		return true
	}
	if c.waiter.caller != other.waiter.caller {
		return c.waiter.caller.comesBefore(other.waiter.caller)
	}
	return c.queue.comesBefore(other.queue)
}

// bestOf returns the call in one of a tool's lists that should run next, or else best.
func (s *scheduler) bestOf(q *toolQueue, list []*waiter, resumes bool, best candidate) candidate {
	if len(s.callers) == 0 {
		list = list[:min(len(list), 1)] // first come, first served
	}
	for position, w := range list {
		if c := (candidate{q, w, position, resumes}); c.comesBefore(best) && s.hasRoom(q, w.caller, resumes) {
			best = c
		}
	}
	return best
}

// makeWay frees a place in the full queue for a call, if another caller has more calls
// waiting than its own, or another of its caller's tools has.
func (s *scheduler) makeWay(q *toolQueue, c *callerLoad, reason error) bool {
	heaviest := &s.nameless
	for _, other := range s.callers {
		if other.waiting > heaviest.waiting {
			heaviest = other
		}
	}
	if heaviest.waiting <= c.waiting+1 {
		heaviest = c
	}
	longest, most := q, q.waitersOf(heaviest)
	own := most
	for _, other := range s.queues {
		if n := other.waitersOf(heaviest); n > most {
			longest, most = other, n
		}
	}
	if heaviest == c && most <= own+1 {
		return false
	}
	for position, w := range slices.Backward(longest.waiters) {
		if w.caller == heaviest {
			s.answer(longest, position, reason)
			break
		}
	}
	return true
}

func (q *toolQueue) waitersOf(c *callerLoad) (n int) {
	for _, w := range q.waiters {
		if w.caller == c {
			n++
		}
	}
	return n
}
