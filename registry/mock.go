package registry

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

func (c *Call) runMock(ctx context.Context, t *tool) error {
	defer c.Meta.fillDuration(time.Now())
	if err := ctx.Err(); err != nil {
		return withCode(err, abi.ToolError)
	}
	req := ToolCallRequest{Uses: strings.TrimSpace(c.Uses), With: c.withMap}
	if req.With == nil {
		req.With = jsonscan.DecodeObject(c.With)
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
	c.outputMap = resp.Output
	c.Output, err = bounds.check(output)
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
