package runtime

import (
	"context"
	"sync"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/sandbox/memory"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	// heapHeadroom is the address space that instances leave to Go's heap and
	// threads. Go ends the process when it cannot have more.
	heapHeadroom = 1 << 30
	// addressPoll is how often a call looks again for address space.
	addressPoll = 5 * time.Millisecond
)

// addressSpace makes checking for room and taking it one step. Like the limit,
// it is the whole process's.
var addressSpace sync.Mutex

// instantiate gives an admitted instance its engine. Under a limit on address
// space (ulimit -v), idle instances make way for it, and else it waits.
func (t *Tool) instantiate(ctx context.Context, i *instance) (err error) {
	if !memory.AddressSpaceIsLimited() {
		if i.engine, err = t.compiled.module.Instantiate(i, t.spec.Limits.Memory); err != nil {
			return abi.Errorf(abi.Internal, "the engine could not make an instance: %w", err)
		}
		return nil
	}
	p, needed := t.runtime.pool, t.spec.Limits.Memory
	if sizer, ok := t.runtime.compiler.engine.(engine.AddressSpaceUser); ok {
		needed = sizer.AddressSpace()
	}
	for giveUp := now() + p.budget.Wait; ; {
		if made, err := t.instantiateWithin(i, needed); made || err != nil {
			return err
		}
		switch {
		case ctx.Err() != nil:
			return contextFailure(ctx)
		case p.evictAnyInstance():
		case now() > giveUp:
			return abi.Errorf(abi.Busy, "an instance needs %s of address space, and other calls are using it; try again later, or raise ulimit -v", text.Size(needed))
		default:
			time.Sleep(addressPoll)
		}
	}
}

// instantiateWithin reports false if there is no room yet. A runtime's only
// instance may use the headroom, since nothing would come free for it.
func (t *Tool) instantiateWithin(i *instance, needed int64) (made bool, err error) {
	addressSpace.Lock()
	defer addressSpace.Unlock()
	left := memory.AddressSpaceLeft()
	if left < needed+heapHeadroom && t.runtime.mapped.Load() > 0 {
		return false, nil
	}
	if i.engine, err = t.compiled.module.Instantiate(i, t.spec.Limits.Memory); err != nil {
		return false, abi.Errorf(abi.Busy, "an instance needs %s of address space, and %s is left; raise ulimit -v, or lower the memory limit: %w", text.Size(needed), text.Size(left), err)
	}
	i.mapped = true
	t.runtime.mapped.Add(1)
	return true, nil
}
