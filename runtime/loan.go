package runtime

import (
	"context"
	"slices"
)

// loan is the slot of a call that waits for inner calls and could not park. They
// take turns in it, so they make progress even if their parents hold every slot.
// The scheduler's lock guards it.
type loan struct{ taken bool }

// lend returns what the call's inner calls may borrow: its own slot if it has
// one, and else what it could borrow itself.
func (t *ticket) lend() *loan {
	if t.parked {
		return t.loan
	}
	return new(loan)
}

// enterInner is enter for a call that a tool made. It continues work that was
// admitted already, so it queues as a parked call does, ahead of new calls.
func (s *scheduler) enterInner(ctx context.Context, q *toolQueue, l *loan) (ticket, error) {
	t := ticket{queue: q, parked: true, loan: l}
	name := callerName(ctx)
	s.mu.Lock()
	t.caller = s.retain(name)
	s.countParked(t.caller, 1)
	s.mu.Unlock()
	if s.resume(ctx, &t, now()+s.budget.Wait) == nil {
		return t, nil
	}
	s.leave(t)
	if ctx.Err() != nil {
		return t, contextFailure(ctx)
	}
	return t, s.errWaited()
}

// admitBorrowers gives each free loan to a call that waits for it.
func (s *scheduler) admitBorrowers() {
	canBorrow := func(w *waiter) bool { return w.loan != nil && !w.loan.taken }
	for _, q := range s.queues {
		for len(q.resumers) > 0 && (!q.serial || q.running == 0) {
			position := slices.IndexFunc(q.resumers, canBorrow)
			if position < 0 {
				break
			}
			w := q.resumers[position]
			w.loan.taken, w.borrowed = true, true
			s.admit(q, w.caller)
			s.running-- // the lender's slot is counted already
			s.wake(q, position)
		}
	}
}
