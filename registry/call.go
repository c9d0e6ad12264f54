package registry

import (
	"context"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/runtime"
)

// Request is a call for [Registry.Do]. Later releases may add fields.
type Request struct {
	// Uses has the form tool.<name>.<operation>.
	Uses string
	// With is a JSON object. Nothing at all, or null, means {}.
	With []byte
	// OnEvent, if set, hears of logs, progress, host calls, refusals and
	// compilation as they happen. The call waits for it.
	OnEvent func(Event)
}

// Result is the answer from [Registry.Do]. Its slices belong to the caller.
type Result struct {
	// Output is a JSON object, or nil if the call failed.
	Output []byte
	// Content is a JSON list of MCP content blocks, or nil.
	Content []byte
	Meta    ToolCallMeta
}

// Call runs one operation with its arguments and output as maps. Unless there
// are [Options.Steps], a mock executor gets the caller's own map, and its output
// is passed on as it is.
func (r *Registry) Call(ctx context.Context, req ToolCallRequest) (ToolCallResponse, error) {
	c := Call{Request: Request{Uses: req.Uses}, registry: r, withMap: req.With}
	if req.With != nil {
		bounds := inputBounds(c.limits())
		c.With, c.unencodable = bounds.encode(req.With)
	}
	err := c.run(ctx)
	output := c.outputMap
	switch {
	case err != nil:
		output = map[string]any{}
	case output == nil:
		output = jsonscan.DecodeObject(c.Output)
	}
	return ToolCallResponse{Output: output, Meta: c.Meta}, err
}

// CallJSON runs one operation with its arguments and output as JSON objects,
// which is faster than [Registry.Call].
func (r *Registry) CallJSON(ctx context.Context, uses string, with []byte) ([]byte, ToolCallMeta, error) {
	result, err := r.Do(ctx, Request{Uses: uses, With: with})
	return result.Output, result.Meta, err
}

// Do is [Registry.CallJSON] with events and content blocks.
func (r *Registry) Do(ctx context.Context, req Request) (Result, error) {
	c := Call{Request: req, registry: r}
	err := c.run(ctx)
	return c.Result, err
}

// Call is one call on its way through the registry, as a [Step] sees it. It is
// valid until the step returns.
type Call struct {
	Request
	// Result is empty until the tool has run.
	Result

	registry *Registry
	admitted bool       // it began before Close, which waits for it
	approved bool       // a person agreed to it
	outer    *outerCall // the call that made this one, or nil
	number   int64      // in the audit
	// The arguments and the output, where a caller or a mock gave them as a map.
	withMap, outputMap map[string]any
	observe            func(Event) // the audit's listener, which no step can replace
	unencodable        error       // why withMap has no JSON form
	// What the tool answered, and so has been checked.
	toolOutput, toolContent []byte
}

// run is the one path of every call: the steps, and then the tool.
func (c *Call) run(ctx context.Context) error {
	r := c.registry
	// Close waits for the steps too, so that what they use can be closed after it.
	if c.outer != nil {
		c.admitted = true // Close is waiting for the outer call
	} else if c.admitted = r.beginCall(); c.admitted {
		defer r.endCall()
	}
	if len(r.steps) == 0 {
		return c.runTool(ctx)
	}
	// The steps get a copy, so that a call without them stays off the heap.
	stepped := *c
	defer func() { *c = stepped }()
	return stepped.runSteps(ctx, r.steps)
}

func (c *Call) runTool(ctx context.Context) error {
	err := c.withTool(ctx, func(t *tool, operation string) error {
		if t.sandbox == nil {
			return c.runMock(ctx, t, operation)
		}
		return c.runGuest(ctx, t, operation)
	})
	c.toolOutput, c.toolContent = c.Output, c.Content
	return err
}

// withTool finds the tool and checks the arguments' form, and then runs use.
func (c *Call) withTool(ctx context.Context, use func(t *tool, operation string) error) error {
	name, operation, err := ParseUses(c.Uses)
	if err != nil {
		return err
	}
	switch t := c.registry.tools[name]; {
	case !c.admitted:
		err = errClosed()
	case t == nil && c.outer != nil:
		err = abi.Errorf(abi.UnknownTool, "there is no tool %s%s", quote(name), alternatives(name, c.callableTools(c.registry.viewOf(ctx))))
	case t == nil || c.outer == nil && !c.registry.offers(name):
		err = c.registry.unknownTool(ctx, name)
	default:
		if err = c.checkInput(&t.limits); err == nil {
			err = use(t, operation)
		}
	}
	if err != nil {
		return attribute(err, name, operation)
	}
	return nil
}

// listener returns what hears the call's events, or nil if nothing does.
func (c *Call) listener() func(Event) {
	observe, onEvent := c.observe, c.OnEvent
	switch {
	case observe == nil:
		return onEvent
	case onEvent == nil:
		return observe
	}
	return func(e Event) {
		observe(e)
		onEvent(e)
	}
}

// tool returns the tool that the call names, or nil.
func (c *Call) tool() *tool {
	name, _, _ := ParseUses(c.Uses)
	return c.registry.tools[name]
}

// limits returns those of the call's tool, or the defaults if it names none.
func (c *Call) limits() *Limits {
	if t := c.tool(); t != nil {
		return &t.limits
	}
	return new(Limits{}.WithDefaults())
}

// checkInput leaves With a well-formed JSON object within the limits.
func (c *Call) checkInput(limits *Limits) error {
	if c.unencodable != nil {
		return c.unencodable
	}
	bounds := inputBounds(limits)
	checked, err := bounds.check(c.With)
	if err == nil { // what was refused stays, for the audit
		c.With = checked
	}
	return err
}

// checkedInput returns the arguments for the tool. Approved ones have been repaired
// already, and a second repair must not make others of them.
func (c *Call) checkedInput(check *schemaCheck) ([]byte, error) {
	if c.approved {
		return c.With, nil
	}
	return check.input(c.With)
}

func (c *Call) runGuest(ctx context.Context, t *tool, operation string) error {
	op, err := c.operation(ctx, t, operation)
	if err != nil {
		return err
	}
	var outer *outerCall
	if len(t.grant.patterns) > 0 {
		ctx, outer = c.beginOuter(ctx, t)
	}
	check := newSchemaCheck(ctx, t, op)
	defer c.Meta.fillDuration(check.began)

	req := runtime.Request{Operation: operation, OnEvent: c.listener()}
	if req.With, err = c.checkedInput(check); err != nil {
		return err
	}
	if op.output != nil {
		req.Accept = check.output
	}
	result, err := t.sandbox.Call(ctx, req)
	c.Meta = ToolCallMeta{CostUSD: t.spec.CostUSD + outer.innerCost(), Fuel: result.Fuel, MemoryBytes: result.MemoryBytes, HostCalls: result.HostCalls}
	if err == nil {
		c.Output, c.Content = result.Output, result.Content
	}
	return err
}

var processStart = time.Now()

// now is for durations. It reads one clock, where time.Now reads two.
func now() time.Time { return processStart.Add(time.Since(processStart)) }

// fillDuration sets the durations that are still zero. A mock may have set either.
func (m *ToolCallMeta) fillDuration(began time.Time) {
	switch {
	case m.DurationUs != 0:
	case m.DurationMs != 0:
		m.DurationUs = m.DurationMs * 1000
	default:
		m.DurationUs = time.Since(began).Microseconds()
	}
	if m.DurationMs == 0 {
		m.DurationMs = m.DurationUs / 1000
	}
}
