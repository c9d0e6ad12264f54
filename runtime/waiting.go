package runtime

import (
	"strings"
	"time"

	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
)

// minParkedSleep is the shortest sleep for which it pays to park.
const minParkedSleep = time.Millisecond

// waitsOnOthers reports whether a host function spends its time waiting for
// another system or tool. The rest keep their slot, unless they use package parking.
func waitsOnOthers(function string) bool {
	return function == "http.request" || callsTools(function) || strings.HasPrefix(function, convention.EmbedderPrefix)
}

// park gives back what a call does not need while it waits: its slot, its thread,
// and the budget for the pages that it shares with its snapshot. The guest must
// not run again until resume has succeeded.
func (i *instance) park() {
	r := i.tool.runtime
	if !i.run.scheduled {
		return
	}
	i.unpin()
	r.pool.park(i, i.sharedBytes())
	r.scheduler.park(&i.ticket)
}

// parkForHost parks the call until the running host function has returned.
func (i *instance) parkForHost() {
	if h := &i.run.hosts; !h.parked {
		h.parked = true
		i.park()
	}
}

// resume waits until a parked call may run again, or its time is up.
func (i *instance) resume() error {
	r := i.tool.runtime
	if !i.run.scheduled {
		return nil
	}
	// Both fail only when the context has ended or the deadline has passed.
	if r.scheduler.resume(i.run.ctx, &i.ticket, i.run.deadline) != nil {
		return i.errOutOfTime(ranTooLong)
	}
	if r.pool.resume(i.run.ctx, i, i.run.deadline-now()) != nil {
		return i.errOutOfTime(waitedForMemory)
	}
	return nil
}

// Sleep implements wasi.Guest.
func (i *instance) Sleep(d time.Duration) error {
	timer := time.NewTimer(min(d, i.run.deadline-now()))
	defer timer.Stop()
	if d >= minParkedSleep {
		i.park()
	}
	select {
	case <-timer.C:
	case <-i.run.ctx.Done():
	}
	if err := i.checkDeadline(now()); err != nil || d < minParkedSleep {
		return err
	}
	return i.resume()
}
