package runtime

import (
	"context"
	"sync/atomic"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/calltree"
)

// callsTools reports whether a host function runs other tools.
func callsTools(function string) bool {
	return function == "tools.call" || function == "tools.call_many"
}

// parent is a call, for as long as it is in a host function that runs other tools.
// Those inner calls find it in their context. They draw on its fuel, and on its
// slot if it kept one.
type parent struct {
	above *parent // nil for the outermost call
	tool  *Tool
	call  *capability.Call
	loan  *loan // nil if no call from here up has a slot

	fuelLimit int64        // what the inner calls may use together, or 0 for any amount
	fuelUsed  atomic.Int64 // by them, and by the calls that they made
	failures  []*abi.Error
	ended     atomic.Bool // an embedder's code may keep the context for longer
}

// parentOf returns the call that made the one with this context, or nil.
func (r *Runtime) parentOf(ctx context.Context) *parent {
	if p, ok := calltree.From(ctx).(*parent); ok && p.tool.runtime == r && !p.ended.Load() {
		return p
	}
	return nil
}

// Includes implements calltree.Parent.
func (p *parent) Includes(call any) bool {
	return p != nil && !p.ended.Load() && (call == any(p.call) || p.above.Includes(call))
}

// Failed implements calltree.Parent.
func (p *parent) Failed(failure *abi.Error) { p.failures = append(p.failures, failure) }

// runs reports whether this call, or one above it, is a call of the tool.
func (p *parent) runs(t *Tool) bool { return p != nil && (p.tool == t || p.above.runs(t)) }

// drawFuel counts an inner call's fuel against every call above it. It reports
// whether they all had that much.
func (p *parent) drawFuel(fuel int64) bool {
	enough := true
	for ; p != nil; p = p.above {
		if used := p.fuelUsed.Add(fuel); p.fuelLimit > 0 && used > p.fuelLimit {
			enough = false
		}
	}
	return enough
}

// limitFuel lowers an inner call's own limit to what its parent has left.
func (p *parent) limitFuel(own int64) int64 {
	if p == nil || p.fuelLimit == 0 {
		return own
	}
	if left := max(p.fuelLimit-p.fuelUsed.Load(), 1); own == 0 || left < own {
		return left
	}
	return own
}

// asParent runs a host function that calls tools. The instance is parked.
func (i *instance) asParent(name string, function capability.Func, request []byte) ([]byte, error) {
	r, h, g := i.tool.runtime, &i.run.hosts, &i.run.fuel
	p := &parent{above: i.run.parent, tool: i.tool, call: h.shared, loan: i.ticket.lend()}
	if g.limit > 0 {
		p.fuelLimit = max(g.limit-g.spent, 1)
	}
	r.pool.block(1)
	defer func() {
		r.pool.block(-1)
		p.ended.Store(true)
		if clock, ok := h.ctx.(*calltree.Clock); ok { // a wait for approval is not the tool's time
			i.run.deadline += clock.TakeStopped()
		}
		// The inner calls have already drawn this from the calls above.
		used := p.fuelUsed.Load()
		g.spent, g.drawn = g.spent+used, g.drawn+used
		for _, failure := range p.failures {
			failure = hostFailure(name, failure)
			h.remember(failure)
			i.emitRefusal(name, failure)
		}
	}()
	return function(calltree.With(h.ctx, p), h.shared, request)
}

// admit waits for a call's slot, which it must then leave.
func (t *Tool) admit(ctx context.Context, p *parent) (ticket, error) {
	switch {
	case p == nil:
		return t.runtime.scheduler.enter(ctx, &t.queue)
	case t.spec.Stateful && p.runs(t):
		return ticket{}, abi.Errorf(abi.Denied, "the tool %q is stateful, so it takes one call at a time, and this call comes from within one of its own", t.spec.Name)
	}
	return t.runtime.scheduler.enterInner(ctx, &t.queue, p.loan)
}
