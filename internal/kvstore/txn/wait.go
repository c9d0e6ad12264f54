package txn

import (
	"context"
	"errors"
	"time"

	"github.com/wasmtool/wasmtool/abi"
)

const (
	maxWait   = 30 * time.Second
	firstPoll = 100 * time.Microsecond
)

// Wait is how long a call may be held up, and what to say when that is over.
type Wait struct {
	ctx    context.Context
	until  time.Time
	reason string
}

// WaitWithin gives up a little before the deadline, so that the caller hears
// busy, which invites another try, and not timeout.
func WaitWithin(ctx context.Context, reason string) Wait {
	longest := maxWait
	if deadline, ok := ctx.Deadline(); ok {
		longest = min(longest, time.Until(deadline)/10*9)
	}
	return Wait{ctx: ctx, until: time.Now().Add(longest), reason: reason}
}

func (w Wait) failure() error {
	if errors.Is(w.ctx.Err(), context.Canceled) {
		return abi.Errorf(abi.Canceled, "the call was canceled while it waited for the key-value store: %w", w.ctx.Err())
	}
	return abi.Errorf(abi.Busy, "%s; try again", w.reason)
}

// Poll tries until it is told done, with pauses that grow to maxPause.
func (w Wait) Poll(maxPause time.Duration, try func() (done bool, err error)) error {
	for pause := firstPoll; ; pause = min(2*pause, maxPause) {
		if done, err := try(); done || err != nil {
			return err
		}
		if w.ctx.Err() != nil || time.Now().Add(pause).After(w.until) {
			return w.failure()
		}
		time.Sleep(pause)
	}
}

// Mutex is a lock within the process that, unlike a sync.Mutex, can be waited
// for with a deadline. Its waiters are served in order.
type Mutex chan struct{}

// NewMutex returns a free mutex.
func NewMutex() Mutex { return make(Mutex, 1) }

// TryLock takes the mutex if it is free.
func (m Mutex) TryLock() bool {
	select {
	case m <- struct{}{}:
		return true
	default:
		return false
	}
}

// Lock takes the mutex, or fails when the wait is over.
func (m Mutex) Lock(w Wait) error {
	if m.TryLock() {
		return nil
	}
	timer := time.NewTimer(time.Until(w.until))
	defer timer.Stop()
	select {
	case m <- struct{}{}:
		return nil
	case <-timer.C:
	case <-w.ctx.Done():
	}
	return w.failure()
}

// LockBlocking takes the mutex, however long that takes.
func (m Mutex) LockBlocking() { m <- struct{}{} }

// Unlock frees the mutex.
func (m Mutex) Unlock() { <-m }
