package runtime

import (
	"context"
	"slices"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/text"
)

func (p *pool) errNeverFits(bytes int64) error {
	return abi.Errorf(abi.OutOfMemory, "the tool needs %s with its snapshot; the memory budget of all tools is %s", text.Size(bytes), text.Size(p.budget.Memory))
}

// smallMessage is the size up to which messages are not worth counting or delaying.
const smallMessage = 64 << 10

// await calls try, with the lock held, each time that memory may have come free,
// until it succeeds or fails, or the wait is over.
func (p *pool) await(ctx context.Context, wait time.Duration, try func() (bool, error)) error {
	var expired <-chan time.Time
	for {
		p.mu.Lock()
		done, err := try()
		if !done && p.freed == nil {
			p.freed = make(chan struct{})
		}
		freed := p.freed
		p.unlock()
		if done || err != nil {
			return err
		}
		if expired == nil {
			expired = time.After(wait)
		}
		select {
		case <-freed:
		case <-expired:
			p.mu.Lock()
			defer p.unlock()
			return p.errFull(callerName(ctx))
		case <-ctx.Done():
			return contextFailure(ctx)
		}
	}
}

// admit counts a new, active instance of that many bytes, once there is room.
func (p *pool) admit(ctx context.Context, i *instance, bytes int64) error {
	tp, caller := &i.tool.pooled, callerName(ctx)
	inner := i.tool.runtime.parentOf(ctx) != nil
	return p.await(ctx, p.budget.Wait, func() (fits bool, err error) {
		tp.instances++
		if p.withinShare(caller, 0, bytes) {
			fits, err = p.reserveOrRefuse(tp, bytes)
		}
		if fits {
			i.reserved, i.active = bytes, true
			p.assign(i, caller)
			p.active++
		} else {
			tp.instances--
		}
		if !fits && err == nil && inner {
			err = p.checkProgress()
		}
		return fits, err
	})
}

// block counts instances that cannot come free before an inner call has run.
func (p *pool) block(instances int) {
	p.mu.Lock()
	defer p.unlock()
	if p.blocked += instances; instances > 0 {
		p.wake() // inner calls that wait must check their progress again
	}
}

// checkProgress fails if an inner call would wait for memory in vain, because all
// the instances in use are themselves waiting for inner calls.
func (p *pool) checkProgress() error {
	inUse := 0
	for _, tp := range p.tools {
		if inUse += tp.instances - len(tp.idle); tp.stateful != nil {
			inUse--
		}
	}
	if inUse > p.blocked {
		return nil
	}
	return abi.Errorf(abi.Busy, "the memory budget of %s is taken by the calls that wait for this one; try again later, or raise the budget", text.Size(p.budget.Memory))
}

// admitSnapshot counts a new snapshot of that many bytes, once there is room.
func (p *pool) admitSnapshot(ctx context.Context, tp *toolPool, bytes int64) error {
	return p.await(ctx, p.budget.Wait, func() (bool, error) { return p.reserveOrRefuse(tp, bytes) })
}

// reserveOrRefuse is reserve, with an error if no wait could help.
func (p *pool) reserveOrRefuse(tp *toolPool, bytes int64) (bool, error) {
	fits := p.reserve(tp, bytes)
	if !fits && tp.instances == 1 && tp.used+bytes > p.budget.Memory {
		return false, p.errNeverFits(tp.used + bytes)
	}
	return fits, nil
}

// activate counts an idle or parked instance in full, if there is room.
func (p *pool) activate(i *instance) bool {
	if !i.active && p.reserve(&i.tool.pooled, i.shared) {
		p.markActive(i)
	}
	return i.active
}

// markActive is for an instance whose shared bytes the budget has just counted.
func (p *pool) markActive(i *instance) {
	p.hold(i.caller, i.shared)
	i.shared, i.active = 0, true
	p.active++
}

// activateIdle gives an idle instance to a caller, if there is room for it. A stateful
// tool's is held to no share: the caller has the tool's turn, and everyone would wait.
func (p *pool) activateIdle(i *instance, caller string) bool {
	if (i.tool.spec.Stateful || p.withinShare(caller, 0, i.reserved)) && p.activate(i) {
		p.assign(i, caller)
	}
	return i.active
}

// deactivate stops counting the bytes that an active instance shares.
func (p *pool) deactivate(i *instance, shared int64) {
	if i.active {
		i.shared, i.active = shared, false
		p.active--
		p.count(&i.tool.pooled, -shared)
		p.hold(i.caller, -shared)
		p.wake()
	}
}

// awaitActive is for an instance that take found no room for.
func (p *pool) awaitActive(ctx context.Context, i *instance) error {
	inner := i.tool.runtime.parentOf(ctx) != nil
	if inner {
		p.block(1)
		defer p.block(-1)
	}
	return p.await(ctx, p.budget.Wait, func() (bool, error) {
		if active := p.activateIdle(i, callerName(ctx)); active || !inner {
			return active, nil
		}
		return false, p.checkProgress()
	})
}

func (p *pool) park(i *instance, shared int64) {
	p.mu.Lock()
	defer p.unlock()
	p.deactivate(i, shared)
}

// resume waits for room for a parked instance. If no other is active, nothing may
// ever come free, so it may overdraw the budget, as it may its caller's share. All
// else must still fit, or each instance in turn could write its pages and park again.
func (p *pool) resume(ctx context.Context, i *instance, wait time.Duration) error {
	return p.await(ctx, wait, func() (bool, error) {
		if p.held[i.caller]-i.counted() > p.callerShare() {
			return false, nil
		}
		if !p.activate(i) && p.active == 0 && p.used-i.counted() <= p.budget.Memory {
			p.count(&i.tool.pooled, i.shared)
			p.markActive(i)
		}
		return i.active, nil
	})
}

// buffer counts more bytes for the messages of an instance's call. Like grow, it
// does not wait. A call that has the budget to itself may overdraw it, so that a
// small budget does not lower the limits on messages.
func (p *pool) buffer(i *instance, bytes int64) error {
	p.mu.Lock()
	defer p.unlock()
	if !p.withinShare(i.caller, i.counted(), bytes) {
		return p.errFull(i.caller)
	}
	if tp := &i.tool.pooled; !p.reserve(tp, bytes) {
		if tp.instances > 1 || p.used-tp.used > p.budget.Memory/2 {
			return p.errFull(i.caller)
		}
		p.count(tp, bytes)
	}
	i.buffered += bytes
	p.hold(i.caller, bytes)
	return nil
}

// grow counts more bytes for a running instance. It does not wait, because
// instances that all wait to grow would wait for each other.
func (p *pool) grow(i *instance, bytes int64) error {
	p.mu.Lock()
	defer p.unlock()
	needed := i.reserved + bytes
	if i.snapshot != nil {
		needed += i.snapshot.size()
	}
	switch {
	case needed > p.budget.Memory:
		return p.errNeverFits(needed)
	case !p.withinShare(i.caller, i.counted(), bytes) || !p.reserve(&i.tool.pooled, bytes):
		return p.errFull(i.caller)
	}
	i.reserved += bytes
	p.hold(i.caller, bytes)
	return nil
}

// reserve counts the bytes if evicting what is idle makes room. A tool with
// several instances must leave a share of the budget to other tools.
func (p *pool) reserve(tp *toolPool, bytes int64) bool {
	share := p.budget.Memory - p.budget.Memory/reservedShare
	for len(p.tools) > 1 && tp.instances > 1 && tp.used+bytes > share {
		if len(tp.idle) == 0 {
			return false
		}
		p.evictInstance(tp)
	}
	for p.used+bytes > p.budget.Memory {
		if !p.evict() {
			return false
		}
	}
	p.count(tp, bytes)
	return true
}

// evict drops the instance that has been idle longest, or else the snapshot
// that has been unused longest: an instance is far cheaper to make again.
func (p *pool) evict() bool {
	var withIdle, withSnapshot *toolPool
	for _, tp := range p.tools {
		if len(tp.idle) > 0 && (withIdle == nil || tp.idle[0].idleSince < withIdle.idle[0].idleSince) {
			withIdle = tp
		}
		if tp.snapshot != nil && tp.snapshot.users == 1 && (withSnapshot == nil || tp.lastUse < withSnapshot.lastUse) {
			withSnapshot = tp
		}
	}
	switch {
	case withIdle != nil:
		p.evictInstance(withIdle)
	case withSnapshot != nil:
		p.unref(withSnapshot, withSnapshot.snapshot)
		withSnapshot.snapshot = nil
	default:
		return false
	}
	return true
}

// evictAnyInstance drops the instance that has been idle longest, if there is one.
func (p *pool) evictAnyInstance() bool {
	p.mu.Lock()
	defer p.unlock()
	return slices.ContainsFunc(p.tools, func(tp *toolPool) bool { return len(tp.idle) > 0 }) && p.evict()
}

func (p *pool) evictInstance(tp *toolPool) {
	p.drop(tp.idle[0])
	tp.idle = slices.Delete(tp.idle, 0, 1)
}
