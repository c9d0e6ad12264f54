package reload

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
)

// AsCaller returns a context that has one of the config's callers. It follows reloads:
// the caller gets its new tenant and roles, and once the config drops it, the context
// has no caller.
func (h *Host) AsCaller(ctx context.Context, name string) (context.Context, error) {
	callers := h.setup().Callers
	if len(callers) == 0 {
		return nil, fmt.Errorf("there is no caller %s; add it under callers in a config", yamlnode.Quote(name))
	}
	if _, known := callers[name]; !known {
		return nil, fmt.Errorf("there is no caller %s%s", yamlnode.Quote(name), yamlnode.Choices(name, slices.Sorted(maps.Keys(callers))))
	}
	return &callerContext{Context: ctx, host: h, name: name}, nil
}

func (h *Host) setup() *sharedSetup {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.current.setup
}

type callerContext struct {
	context.Context
	host   *Host
	name   string
	latest atomic.Pointer[callerOfSetup]
}

// callerOfSetup is a context with the caller as one reading of the config has it.
type callerOfSetup struct {
	context.Context
	setup *sharedSetup
}

func (c *callerContext) Value(key any) any {
	setup, latest := c.host.setup(), c.latest.Load()
	if latest == nil || latest.setup != setup {
		latest = &callerOfSetup{capability.WithCaller(c.Context, setup.Callers[c.name].Caller), setup}
		c.latest.Store(latest)
	}
	return latest.Value(key)
}
