package runtime

import (
	"context"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/text"
)

// Reservation counts bytes that the host holds outside any instance, such as a
// request that it has read or an answer that it has yet to send, against
// Budget.Memory. While they fill the budget, new calls wait. It is safe for
// concurrent use.
type Reservation struct {
	pool   *pool
	caller string
	bytes  int64 // under the pool's lock
}

// Reserve waits until the bytes fit the budget. It fails with [abi.Busy] after
// Budget.Wait, and at once with [abi.TooLarge] if they exceed the whole budget.
// So that calls can still run, it also waits while other reservations and this
// one would take more than half of the budget. The bytes count against the share of
// the caller in ctx, if there is one.
func (r *Runtime) Reserve(ctx context.Context, bytes int64) (*Reservation, error) {
	p, bytes, caller := r.pool, max(bytes, 0), callerName(ctx)
	if bytes > p.budget.Memory {
		return nil, abi.Errorf(abi.TooLarge, "the message needs %s; the memory budget is %s", text.SizeOver(bytes, p.budget.Memory), text.Size(p.budget.Memory))
	}
	err := p.await(ctx, p.budget.Wait, func() (bool, error) {
		fits := !p.crowded(caller, bytes) && p.withinShare(caller, 0, bytes) && p.reserve(&p.reservations, bytes)
		if fits {
			p.hold(caller, bytes)
		}
		return fits, nil
	})
	if err != nil {
		return nil, err
	}
	return &Reservation{pool: p, caller: caller, bytes: bytes}, nil
}

// crowded reports whether a message must wait so that calls can run. A caller who holds
// little may go further, or one caller's large messages would shut out everyone's.
func (p *pool) crowded(caller string, bytes int64) bool {
	limit := p.budget.Memory / 2
	if caller != "" && p.isLittle(p.held[caller]+bytes) {
		limit = p.callerShare()
	}
	return p.reservations.used > 0 && bytes > smallMessage && p.reservations.used+bytes > limit
}

// Resize changes what is counted. It is for bytes that exist already, so it never
// waits or fails, and may overdraw the budget.
func (r *Reservation) Resize(bytes int64) {
	p, bytes := r.pool, max(bytes, 0)
	p.mu.Lock()
	defer p.unlock()
	if more := bytes - r.bytes; more <= 0 || !p.reserve(&p.reservations, more) {
		p.count(&p.reservations, more)
	}
	p.hold(r.caller, bytes-r.bytes)
	r.bytes = bytes
}

// Release stops counting the bytes. It may be called more than once.
func (r *Reservation) Release() { r.Resize(0) }
