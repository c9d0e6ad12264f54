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
// It is fair between callers in the same way, and that comes first: a free slot goes to
// the waiting caller with the fewest calls running, some are kept for callers with none,
// and one caller cannot fill the queue or the places for parked calls.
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
	callers          map[string]*callerLoad
	nameless         callerLoad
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
	caller   *callerLoad
	parked   bool
	loan     *loan // the slot that an inner call may borrow, or nil
	borrowed bool  // it runs in that slot
}

// waiter is a queued call. It gets exactly one result: nil when it has a slot,
// or else the reason why it will get none.
type waiter struct {
	result   chan error
	caller   *callerLoad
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
// that have none running, and a caller only if it leaves some more for other callers.
func (s *scheduler) hasRoom(q *toolQueue, c *callerLoad, resumes bool) bool {
	taken := s.running
	if resumes {
		// Stalled calls may be waiting for the very memory that parked ones hold.
		taken -= s.stalled
	}
	share := s.budget.Calls / reservedShare
	switch forTools := min(s.idle, share); {
	case q.serial && q.running > 0:
		return false
	case c.name != "" && c.running > 0:
		taken += forTools + max(share, 1)
	case q.running > 0:
		taken += forTools
	}
	return taken < s.budget.Calls
}

func (s *scheduler) admit(q *toolQueue, c *callerLoad) {
	if q.running == 0 {
		s.idle--
	}
	s.admitted++
	s.running, q.running, q.lastAdmitted = s.running+1, q.running+1, s.admitted
	c.running, c.lastAdmitted = c.running+1, s.admitted
}

// enter waits for a slot. If it gets one, the ticket must then be given to leave.
func (s *scheduler) enter(ctx context.Context, q *toolQueue) (ticket, error) {
	t := ticket{queue: q}
	w, err := s.join(&t, callerName(ctx))
	if w == nil {
		return t, err
	}
	timer := time.NewTimer(s.budget.Wait)
	defer timer.Stop()
	select {
	case err := <-w.result:
		return t, err
	case <-timer.C:
		err = s.errWaited()
	case <-ctx.Done():
		err = contextFailure(ctx)
	}
	if !s.withdraw(q, w, err) && <-w.result == nil {
		s.leave(t)
	}
	return t, err
}

func (s *scheduler) errWaited() error {
	return abi.Errorf(abi.Busy, "the call waited %v and its turn did not come; try again later, or raise the budget of %d calls at once", s.budget.Wait, s.budget.Calls)
}

// join admits a call at once, or queues it and returns its waiter.
func (s *scheduler) join(t *ticket, caller string) (*waiter, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q, c := t.queue, s.retain(caller)
	// No call that waits has room, so one that has overtakes none.
	if t.caller = c; s.hasRoom(q, c, false) {
		s.admit(q, c)
		return nil, nil
	}
	if s.waiting >= s.budget.Queue {
		if full := abi.Errorf(abi.Busy, "%d calls are already waiting; try again later", s.waiting); !s.makeWay(q, c, full) {
			s.release(c)
			return nil, full
		}
	}
	w := &waiter{result: make(chan error, 1), caller: c}
	q.waiters = append(q.waiters, w)
	s.waiting, c.waiting = s.waiting+1, c.waiting+1
	return w, nil
}

func (s *scheduler) answer(q *toolQueue, position int, result error) {
	w := q.waiters[position]
	w.result <- result
	q.waiters = slices.Delete(q.waiters, position, position+1)
	s.waiting, w.caller.waiting = s.waiting-1, w.caller.waiting-1
	if result != nil {
		s.release(w.caller)
	}
}

// withdraw reports false if the waiter has already been answered.
func (s *scheduler) withdraw(q *toolQueue, w *waiter, reason error) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	position := slices.Index(q.waiters, w)
	if position >= 0 {
		s.answer(q, position, reason)
	}
	return position >= 0
}

// leave ends a call, parked or not.
func (s *scheduler) leave(t ticket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.release(t.caller)
	if t.parked {
		s.countParked(t.caller, -1)
	} else {
		s.vacate(&t)
	}
}

func (s *scheduler) countParked(c *callerLoad, calls int) {
	s.parked, c.parked = s.parked+calls, c.parked+calls
}

func (s *scheduler) vacate(t *ticket) {
	if t.borrowed {
		t.loan.taken, t.borrowed = false, false
	} else {
		s.running--
	}
	q := t.queue
	t.caller.running--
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
	hasShare := t.caller.name == "" || t.caller.parked < s.maxParked/2
	if s.parked < s.maxParked && hasShare && !t.queue.serial {
		t.parked = true
		s.countParked(t.caller, 1)
		s.vacate(t)
	}
}

// resume waits for a parked call's slot. If it fails, the call stays parked.
func (s *scheduler) resume(ctx context.Context, t *ticket, deadline time.Duration) (err error) {
	if !t.parked {
		return nil
	}
	q, w := t.queue, &waiter{result: make(chan error, 1), caller: t.caller, loan: t.loan}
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
		var next candidate
		for _, q := range s.queues {
			next = s.bestOf(q, q.resumers, true, next)
			next = s.bestOf(q, q.waiters, false, next)
		}
		if next.waiter == nil {
			return
		}
		s.admit(next.queue, next.waiter.caller)
		if next.resumes {
			s.wake(next.queue, next.position)
		} else {
			s.answer(next.queue, next.position, nil)
		}
	}
}

// wake tells a parked call that it has been admitted.
func (s *scheduler) wake(q *toolQueue, position int) {
	w := q.resumers[position]
	w.result <- nil
	q.resumers = slices.Delete(q.resumers, position, position+1)
	s.countParked(w.caller, -1)
	s.resuming--
}

func (q *toolQueue) comesBefore(other *toolQueue) bool {
	if q.running != other.running {
		return q.running < other.running
	}
	return q.lastAdmitted < other.lastAdmitted
}
