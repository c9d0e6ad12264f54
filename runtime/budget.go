package runtime

import (
	"context"
	"slices"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/text"
)

func (p *pool) errFull() error {
	return abi.Errorf(abi.Busy, "other calls are using the memory budget of %s; try again later, or raise the budget", text.Size(p.budget.Memory))
}

func (p *pool) errNeverFits(bytes int64) error {
	return abi.Errorf(abi.OutOfMemory, "the tool needs %s with its snapshot; the memory budget of all tools is %s", text.Size(bytes), text.Size(p.budget.Memory))
}

// admit counts a new instance of that many bytes, once there is room.
func (p *pool) admit(ctx context.Context, i *instance, bytes int64) error {
	if err := p.await(ctx, &i.tool.pooled, bytes, 1); err != nil {
		return err
	}
	i.reserved = bytes
	return nil
}

// await counts bytes, and new instances, once there is room.
func (p *pool) await(ctx context.Context, tp *toolPool, bytes int64, instances int) error {
	var expired <-chan time.Time
	for {
		freed, err := p.reserveOrWatch(tp, bytes, instances)
		if freed == nil {
			return err
		}
		if expired == nil {
			expired = time.After(p.budget.Wait)
		}
		select {
		case <-freed:
		case <-expired:
			return p.errFull()
		case <-ctx.Done():
			return contextFailure(ctx)
		}
	}
}

// reserveOrWatch counts the bytes, or fails, or returns a channel to wait on.
func (p *pool) reserveOrWatch(tp *toolPool, bytes int64, instances int) (<-chan struct{}, error) {
	p.mu.Lock()
	defer p.unlock()
	tp.instances += instances
	if p.reserve(tp, bytes) {
		return nil, nil
	}
	alone := tp.instances == 1
	tp.instances -= instances
	if alone && tp.used+bytes > p.budget.Memory {
		return nil, p.errNeverFits(tp.used + bytes)
	}
	if p.freed == nil {
		p.freed = make(chan struct{})
	}
	return p.freed, nil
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
	case !p.reserve(&i.tool.pooled, bytes):
		return p.errFull()
	}
	i.reserved += bytes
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

func (p *pool) evictInstance(tp *toolPool) {
	p.drop(tp.idle[0])
	tp.idle = slices.Delete(tp.idle, 0, 1)
}
