package runtime

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/wasmtool/wasmtool/abi"
)

// scheduler decides when each call of a Runtime may run, so that at most
// Budget.Calls do at once. It is fair between tools: a free slot goes to the
// waiting tool with the fewest calls running, and some slots are kept for tools
// with none. A tool whose calls all spin therefore cannot make the others wait
// out its time limit.
//
// Unless the host set Budget.Calls, a call that waits for another system parks: it
// gives up its slot, and gets one back ahead of its tool's new calls.
type scheduler struct {
	budget    Budget
	maxParked int

	mu               sync.Mutex // guards these fields and every toolQueue
	queues           []*toolQueue
	idle             int    // queues with no call running
	running, waiting int    // calls that have a slot, and new calls that wait for one
	stalled          int    // calls that have a slot, but no instance yet
	parked, resuming int    // calls that gave theirs up, and those of them that want it back
	admitted         uint64 // counts admissions, to break ties between tools
}

// toolQueue holds one tool's calls. Its Tool owns it, and the scheduler's lock
// guards it.
type toolQueue struct {
	serial       bool // one call at a time, as a stateful tool needs
	running      int
	resumers     []*waiter // parked calls that want a slot
	waiters      []*waiter // first come, first served
	lastAdmitted uint64
}

// ticket is one admitted call's claim on a slot.
type ticket struct {
	queue    *toolQueue
	parked   bool
	loan     *loan // the slot that an inner call may borrow, or nil
	borrowed bool  // it runs in that slot
}

// waiter is a queued call. It gets exactly one result: nil when it has a slot,
// or else the reason why it will get none.
type waiter struct {
	result   chan error
	loan     *loan
	borrowed bool // set before the result is sent
}

func (s *scheduler) add(q *toolQueue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queues = append(s.queues, q)
	s.idle++
}

// remove takes out a queue that has no calls.
func (s *scheduler) remove(q *toolQueue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queues = slices.DeleteFunc(s.queues, func(other *toolQueue) bool { return other == q })
	s.idle--
	s.dispatch()
}

func (s *scheduler) load() (running, waiting int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running + s.parked, s.waiting
}

// contended reports whether another call could use the processor.
func (s *scheduler) contended() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running > 1
}

// hasRoom lets a tool run a further call only if that leaves slots for the tools
// that have none running.
func (s *scheduler) hasRoom(q *toolQueue) bool {
	taken := s.running
	if len(q.resumers) > 0 {
		// Stalled calls may be waiting for the very memory that parked ones hold.
		taken -= s.stalled
	}
	if q.running == 0 {
		return taken < s.budget.Calls
	}
	return !q.serial && taken+min(s.idle, s.budget.Calls/reservedShare) < s.budget.Calls
}

func (s *scheduler) admit(q *toolQueue) {
	if q.running == 0 {
		s.idle--
	}
	s.admitted++
	s.running, q.running, q.lastAdmitted = s.running+1, q.running+1, s.admitted
}

// enter waits for a slot, which the caller must then leave.
func (s *scheduler) enter(ctx context.Context, q *toolQueue) error {
	w, err := s.join(q)
	if w == nil {
		return err
	}
	timer := time.NewTimer(s.budget.Wait)
	defer timer.Stop()
	select {
	case err := <-w.result:
		return err
	case <-timer.C:
		err = s.errWaited()
	case <-ctx.Done():
		err = contextFailure(ctx)
	}
	if !s.withdraw(q, w) && <-w.result == nil {
		s.leave(ticket{queue: q})
	}
	return err
}

func (s *scheduler) errWaited() error {
	return abi.Errorf(abi.Busy, "the call waited %v and its turn did not come; try again later, or raise the budget of %d calls at once", s.budget.Wait, s.budget.Calls)
}

// join admits a call at once, or queues it and returns its waiter.
func (s *scheduler) join(q *toolQueue) (*waiter, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(q.waiters)+len(q.resumers) == 0 && s.hasRoom(q) {
		s.admit(q)
		return nil, nil
	}
	if s.waiting >= s.budget.Queue {
		full := abi.Errorf(abi.Busy, "%d calls are already waiting; try again later", s.waiting)
		// The tool that filled the queue makes way for one that did not.
		longest := slices.MaxFunc(s.queues, func(a, b *toolQueue) int { return len(a.waiters) - len(b.waiters) })
		last := len(longest.waiters) - 1
		if last <= len(q.waiters) {
			return nil, full
		}
		s.answer(longest, last, full)
	}
	w := &waiter{result: make(chan error, 1)}
	q.waiters = append(q.waiters, w)
	s.waiting++
	return w, nil
}

func (s *scheduler) answer(q *toolQueue, position int, result error) {
	q.waiters[position].result <- result
	q.waiters = slices.Delete(q.waiters, position, position+1)
	s.waiting--
}

// withdraw reports false if the waiter has already been answered.
func (s *scheduler) withdraw(q *toolQueue, w *waiter) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	position := slices.Index(q.waiters, w)
	if position >= 0 {
		s.answer(q, position, nil)
	}
	return position >= 0
}

// leave ends a call, parked or not.
func (s *scheduler) leave(t ticket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.parked {
		s.parked--
	} else {
		s.vacate(&t)
	}
}

func (s *scheduler) vacate(t *ticket) {
	if t.borrowed {
		t.loan.taken, t.borrowed = false, false
	} else {
		s.running--
	}
	q := t.queue
	if q.running--; q.running == 0 {
		s.idle++
	}
	s.dispatch()
}

// stall counts calls that keep their slot while they wait for an instance.
func (s *scheduler) stall(calls int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stalled += calls
	s.dispatch()
}

// park gives up a call's slot, if the budget allows. A stateful tool keeps it,
// since no other call may have its instance.
func (s *scheduler) park(t *ticket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.parked < s.maxParked && !t.queue.serial {
		t.parked = true
		s.parked++
		s.vacate(t)
	}
}

// resume waits for a parked call's slot. If it fails, the call stays parked.
func (s *scheduler) resume(ctx context.Context, t *ticket, deadline time.Duration) (err error) {
	if !t.parked {
		return nil
	}
	q, w := t.queue, &waiter{result: make(chan error, 1), loan: t.loan}
	s.mu.Lock()
	q.resumers = append(q.resumers, w)
	s.resuming++
	s.dispatch()
	s.mu.Unlock()
	select {
	case <-w.result:
	default:
		timer := time.NewTimer(deadline - now())
		defer timer.Stop()
		select {
		case <-w.result:
		case <-timer.C:
			err = context.DeadlineExceeded
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	t.parked = err != nil && s.withdrawResumer(q, w)
	t.borrowed = w.borrowed
	return err
}

// withdrawResumer reports false if the call has already got its slot back.
func (s *scheduler) withdrawResumer(q *toolQueue, w *waiter) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	position := slices.Index(q.resumers, w)
	if position >= 0 {
		q.resumers = slices.Delete(q.resumers, position, position+1)
		s.resuming--
	}
	return position >= 0
}

// dispatch admits waiting calls while there are slots.
func (s *scheduler) dispatch() {
	if s.resuming > 0 {
		s.admitBorrowers()
	}
	for s.waiting+s.resuming > 0 {
		var next *toolQueue
		for _, q := range s.queues {
			if len(q.waiters)+len(q.resumers) > 0 && s.hasRoom(q) && (next == nil || q.comesBefore(next)) {
				next = q
			}
		}
		if next == nil {
			return
		}
		s.admit(next)
		if len(next.resumers) == 0 {
			s.answer(next, 0, nil)
			continue
		}
		s.wake(next, 0)
	}
}

// wake tells a parked call that it has been admitted.
func (s *scheduler) wake(q *toolQueue, position int) {
	q.resumers[position].result <- nil
	q.resumers = slices.Delete(q.resumers, position, position+1)
	s.parked, s.resuming = s.parked-1, s.resuming-1
}

func (q *toolQueue) comesBefore(other *toolQueue) bool {
	if q.running != other.running {
		return q.running < other.running
	}
	return q.lastAdmitted < other.lastAdmitted
}
