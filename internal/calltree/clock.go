package calltree

import (
	"context"
	"sync"
	"time"
)

type (
	stoppableKey struct{}
	clockKey     struct{}
)

// WithStoppableClocks returns a context for a call whose inner calls may wait for a
// person. The runtime then times each call that waits on others with a [Clock].
func WithStoppableClocks(ctx context.Context) context.Context {
	return context.WithValue(ctx, stoppableKey{}, true)
}

// ClocksStoppable reports whether ctx comes from [WithStoppableClocks].
func ClocksStoppable(ctx context.Context) bool { return ctx.Value(stoppableKey{}) != nil }

// Clock is a context that ends at a call's time limit, like one with a deadline, except
// that time does not count while it is stopped. Its Deadline is that of the context
// that it was made from, since its own end is not known in advance.
type Clock struct {
	context.Context
	done chan struct{}

	mu      sync.Mutex
	err     error
	timer   *time.Timer
	end     time.Time // if it is not stopped again
	stops   int       // inner calls side by side may each stop it
	since   time.Time // when the present stop began
	stopped time.Duration
}

// NewClock starts a clock that runs out at end. Cancel releases it.
func NewClock(ctx context.Context, end time.Time) (_ *Clock, cancel func()) {
	c := &Clock{Context: ctx, done: make(chan struct{}), end: end}
	c.timer = time.AfterFunc(time.Until(end), func() { c.finish(context.DeadlineExceeded) })
	detach := context.AfterFunc(ctx, func() { c.finish(ctx.Err()) })
	return c, func() {
		detach()
		c.finish(context.Canceled)
		c.timer.Stop()
	}
}

func (c *Clock) finish(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = err
		close(c.done)
	}
}

// Done implements context.Context.
func (c *Clock) Done() <-chan struct{} { return c.done }

// Err implements context.Context.
func (c *Clock) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// Value implements context.Context.
func (c *Clock) Value(key any) any {
	if key == (clockKey{}) {
		return c
	}
	return c.Context.Value(key)
}

// TakeStopped returns for how long the clock was stopped since it was last asked.
func (c *Clock) TakeStopped() (stopped time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	stopped, c.stopped = c.stopped, 0
	return stopped
}

// StopClocks stops the clocks of all the calls above the one with this context, until
// restart is called.
func StopClocks(ctx context.Context) (restart func()) {
	c, ok := ctx.Value(clockKey{}).(*Clock)
	if !ok {
		return func() {}
	}
	restartAbove := StopClocks(c.Context)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stops++; c.stops == 1 {
		c.since = time.Now()
		c.timer.Stop()
	}
	return func() {
		c.restart()
		restartAbove()
	}
}

func (c *Clock) restart() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stops--; c.stops == 0 && c.err == nil {
		waited := time.Since(c.since)
		c.stopped, c.end = c.stopped+waited, c.end.Add(waited)
		c.timer.Reset(time.Until(c.end))
	}
}
