package registry

import (
	"bytes"
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

func (c *Call) runMock(ctx context.Context, t *tool, name string) error {
	defer c.Meta.fillDuration(time.Now())
	if err := ctx.Err(); err != nil {
		return withCode(err, abi.ToolError)
	}
	op := &operation{} // with no schemas
	if _, described := t.spec.Operations[name]; described {
		var err error
		if op, err = c.operation(ctx, t, name); err != nil {
			return err
		}
	}
	check := newSchemaCheck(ctx, t, op)
	with, err := c.checkedInput(check)
	if err != nil {
		return err
	}
	req := ToolCallRequest{Uses: strings.TrimSpace(c.Uses), With: c.withMap}
	if req.With == nil || !bytes.Equal(with, c.With) {
		req.With = jsonscan.DecodeObject(with)
	}
	resp, err := askMock(ctx, c.registry.mock, req, t.limits.Timeout)
	c.Meta = resp.Meta
	c.Meta.CostUSD = cmp.Or(t.spec.CostUSD, resp.Meta.CostUSD)
	if err != nil {
		return err
	}
	bounds := outputBounds(&t.limits)
	output, err := bounds.encode(resp.Output)
	if err != nil {
		return err
	}
	if output, err = bounds.check(output); err == nil && op.output != nil {
		err = check.output(output)
	}
	if err == nil {
		c.Output, c.outputMap = output, resp.Output
	}
	return err
}

func askMock(ctx context.Context, mock ToolExecutor, req ToolCallRequest, timeout time.Duration) (resp ToolCallResponse, err error) {
	if mock == nil {
		return ToolCallResponse{Output: map[string]any{"message": "mock", "uses": strings.ToValidUTF8(req.Uses, "\uFFFD")}}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer func() {
		if value := recover(); value != nil {
			err = abi.Errorf(abi.Internal, "the mock executor panicked: %v", value)
		}
	}()
	if resp, err = mock.Call(ctx, req); err != nil {
		return resp, withCode(err, abi.ToolError)
	}
	return resp, nil
}
