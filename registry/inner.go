package registry

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/calltree"
	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	maxCallDepth  = 8    // calls within each other, the outermost included
	maxInnerCalls = 1000 // below one outermost call, at all depths together
)

// outerCall is a running call of a tool that has a tools grant. The grant's host
// functions find it in their context, and through it the registry that the call
// came to: the tool itself may belong to several.
type outerCall struct {
	registry *Registry
	tool     *tool
	number   int64 // in the audit
	depth    int   // 1 for the outermost
	tree     *callTree

	mu   sync.Mutex
	cost float64
}

// callTree is shared by an outermost call and all the calls below it.
type callTree struct {
	calls atomic.Int64

	mu        sync.Mutex
	questions int // calls that wait for approval
}

type outerKey struct{}

func (c *Call) beginOuter(ctx context.Context, t *tool) (context.Context, *outerCall) {
	o := &outerCall{registry: c.registry, tool: t, number: c.number, depth: 1}
	if c.outer != nil {
		o.depth, o.tree = c.outer.depth+1, c.outer.tree
	} else {
		o.tree = new(callTree)
		c.registry.preload(ctx, t, c.OnEvent)
		if c.registry.approves {
			ctx = calltree.WithStoppableClocks(ctx)
		}
	}
	return context.WithValue(ctx, outerKey{}, o), o
}

// innerCost returns the prices of the calls made so far. o may be nil.
func (o *outerCall) innerCost() float64 {
	if o == nil {
		return 0
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.cost
}

// call makes an inner call. Several may run at once.
func (o *outerCall) call(ctx context.Context, req Request) ([]byte, *Error) {
	if refusal := o.permit(req.Uses); refusal != nil {
		return nil, refusal
	}
	c := Call{Request: req, registry: o.registry, outer: o}
	err := c.run(ctx)
	o.mu.Lock()
	o.cost += c.Meta.CostUSD
	o.mu.Unlock()
	if err == nil {
		return c.Output, nil
	}
	// If the guest passes the error on, its caller must learn which call failed.
	failure := withCode(err, abi.Internal)
	if !strings.HasPrefix(failure.Message, usesPrefix) {
		failure.Message = fmt.Sprintf("%.*s: %s", maxShownName, strings.TrimSpace(req.Uses), failure.Message)
	}
	return nil, failure
}

// permit holds a call to the grant and the caps, before any step hears of it.
func (o *outerCall) permit(uses string) *Error {
	name, operation, err := ParseUses(uses)
	switch {
	case err != nil:
		return withCode(err, abi.InvalidUses)
	case o.registry.roles != nil && !o.tool.grant.allows(name, operation): // the grant may name what the caller must not see
		return abi.Errorf(abi.Denied, "the tool %q may not call %s; name that in grants.tools of the config", o.tool.name, quote(name+"."+operation))
	case !o.tool.grant.allows(name, operation):
		return abi.Errorf(abi.Denied, "the tool %q may not call %s; name that in grants.tools of the config, or with --allow tools=NAME. Its grant is: %s",
			o.tool.name, quote(name+"."+operation), text.Clip(strings.Join(o.tool.spec.Grants.Tools, ", "), maxMessage/4))
	case o.depth >= maxCallDepth:
		return abi.Errorf(abi.TooLarge, "calls of tools are nested %d deep, which is the limit on their depth; does %s lead back to its caller?", maxCallDepth, quote(uses))
	case o.tree.calls.Add(1) > maxInnerCalls:
		return errTooManyCalls()
	}
	return nil
}

func errTooManyCalls() *Error {
	return abi.Errorf(abi.TooLarge, "one call may lead to at most %d calls of other tools; split the work between several", maxInnerCalls)
}

// operations lists what the tool may call. A tool that does not load is left out.
func (o *outerCall) operations(ctx context.Context) []Operation {
	r, grant := o.registry, o.tool.grant
	all, _ := operationsOf(ctx, r.viewOf(ctx).toolsAmong(grant.toolsAmong(r.allNames)), func(ctx context.Context, name string) (ToolInfo, error) {
		return r.describe(ctx, r.tools[name])
	})
	granted := make([]Operation, 0, len(all))
	for _, op := range all {
		if op.Tool == rule.CatalogTool && op.OutputSchema == nil {
			op.OutputSchema = []byte(catalogOutputs[op.Name])
		}
		if grant.allows(op.Tool, op.Name) {
			granted = append(granted, op)
		}
	}
	return granted
}
