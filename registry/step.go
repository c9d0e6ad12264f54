package registry

import (
	"context"
	"fmt"

	"github.com/wasmtool/wasmtool/abi"
)

// A Step wraps every call of a registry, whether it comes from Go, from an MCP
// client or from a model's function call. Use one for a policy, a cache or a
// measurement, and set it in [Options.Steps].
//
// A step calls next to carry on, at most once and before it returns. Before
// that it may change call.Request, and afterwards call.Result. To refuse the
// call, it returns an error without calling next; an error that has no code
// from package abi becomes [abi.Internal]. To answer in the tool's place, it
// sets call.Output and returns nil.
//
// Steps run for many calls at once. They see a request before anything about it
// is checked: to judge the arguments that the tool will get, use [Call.Arguments].
type Step func(ctx context.Context, call *Call, next func(context.Context) error) error

// Arguments returns the arguments as the tool will get them: checked against the
// operation's schema, and repaired. It loads the module if need be. An error is
// the one with which the call would fail.
func (c *Call) Arguments(ctx context.Context) (with []byte, err error) {
	err = c.withTool(ctx, func(t *tool, operation string) error {
		with = c.With
		if _, described := t.spec.Operations[operation]; t.sandbox == nil && !described {
			return nil
		}
		op, err := c.operation(ctx, t, operation)
		if err == nil {
			with, err = newSchemaCheck(ctx, t, op).input(c.With)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return with, nil
}

// steps returns the chain round each call, the outermost first. A built-in step
// that is off is left out, and so costs nothing.
func (o *Options) steps(approves bool) (chain []Step) {
	if o.Trace != nil {
		chain = append(chain, o.Trace)
	}
	if o.Audit != nil {
		chain = append(chain, newAuditor(o).step)
	}
	if o.Roles != nil {
		chain = append(chain, enforceRoles)
	}
	if o.anyRole(func(r Role) bool { return r.Rate.Per > 0 }) {
		chain = append(chain, limitRate)
	}
	if len(o.Steps) > 0 {
		chain = append(append(chain, checkAnswer), o.Steps...)
		if o.Roles != nil {
			chain = append(chain, enforceRoles) // again, since a step may change the request
		}
	}
	if o.anyRole(func(r Role) bool { return r.Spend.Per > 0 }) {
		chain = append(chain, limitSpend)
	}
	if approves {
		chain = append(chain, requireApproval)
	}
	return chain
}

// runSteps runs the steps in order, and then the tool. Each step gets an [*Error]
// or nil from the ones inside it.
func (c *Call) runSteps(ctx context.Context, steps []Step) error {
	if len(steps) == 0 {
		return c.runTool(ctx)
	}
	var inner error
	err := steps[0](ctx, c, func(ctx context.Context) error {
		inner = c.runSteps(ctx, steps[1:])
		return inner
	})
	if err == nil {
		return nil
	}
	c.Output, c.Content = nil, nil
	if err == inner { //nolint:errorlint // it is passed on as it came, not wrapped
		return err
	}
	name, operation, _ := ParseUses(c.Uses)
	return attribute(withCode(err, abi.Internal), name, operation)
}

// checkAnswer is the step round the embedder's own. It holds an output that one
// of them wrote to the rules for a tool's, on which the adapters rely, and turns
// a panic into an error.
func checkAnswer(ctx context.Context, c *Call, next func(context.Context) error) (err error) {
	if !c.admitted { // what the steps use may be closed by now
		return c.runTool(ctx) // which refuses the call
	}
	c.withMap = nil // a step may change With, which a mock must then see
	defer func() {
		if value := recover(); value != nil { // which would else end a server
			err = &Error{Code: abi.Internal, Message: "a step panicked", Cause: fmt.Errorf("panic: %v", value)}
		}
	}()
	err = next(ctx)
	c.outputMap = nil
	if err != nil {
		return err
	}
	bounds := outputBounds(c.limits())
	if !sameSlice(c.Output, c.toolOutput) {
		c.Output, err = bounds.check(c.Output)
	}
	if err == nil && len(c.Content) > 0 && !sameSlice(c.Content, c.toolContent) {
		err = bounds.checkContent(c.Content)
	}
	return err
}

// sameSlice reports whether a and b are the same, non-empty bytes in memory.
func sameSlice(a, b []byte) bool { return len(a) > 0 && len(a) == len(b) && &a[0] == &b[0] }
