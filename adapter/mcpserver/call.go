package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/registry"
)

// callResult is the part of a call's result that the SDK encodes: all of a
// failure, and of a success only what goes beside its answer.
type callResult struct {
	mcp.ResultBase
	ResultType string        `json:"resultType,omitempty"`
	Content    []mcp.Content `json:"content,omitempty"`
	IsError    bool          `json:"isError,omitempty"`
	// These two are set while the call waits for an approval.
	InputRequests map[string]json.RawMessage `json:"inputRequests,omitempty"`
	RequestState  string                     `json:"requestState,omitempty"`
}

// toolCall is one call of an operation, and then its outcome.
type toolCall struct {
	server   *Server
	set      *toolSet
	op       *servedOperation
	revision string
	events   *eventRelay

	result registry.Result
	err    error
}

func (s *Server) callTool(ctx context.Context, x *exchange, request *mcp.CallToolRequest) (mcp.Result, error) {
	modern := x.revision >= revisionWithoutHandshake
	if modern && request.Params.RequestState != "" {
		return s.resume(ctx, x, request), nil
	}
	ctx = withClientTrace(ctx, x, request.Params.Meta)
	set := s.acquire()
	defer set.inFlight.Done()
	op, err := set.find(ctx, request.Params.Name)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		s.metrics.countRefusal("unknown_tool")
		return nil, refusal
	} else if err != nil {
		return s.resultOf(x, err), nil
	}
	call := &toolCall{server: s, set: set, op: op, revision: request.ProtocolVersion(), events: &eventRelay{ctx: ctx, log: s.log, tool: op.tool, request: request}}
	switch {
	case !set.registry.Lists(ctx, op.uses):
		// The registry refuses and audits it, but its words would show that the name exists.
		call.run(ctx, x.left, x.arguments)
		return s.resultOf(x, set.unknown(ctx, request.Params.Name)), nil
	case !x.canAsk():
	case modern:
		return s.startResumable(ctx, x, call), nil
	default:
		ctx = registry.WithApprover(ctx, s.askOnStream(x))
	}
	call.run(ctx, x.left, x.arguments)
	return call.finish(x), nil
}

// run gives the call a grace once its client has left.
func (c *toolCall) run(ctx, left context.Context, arguments []byte) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(left, func() {
		select {
		case <-time.After(c.server.stdioGrace):
			cancel()
		case <-ctx.Done(): // a timer that ran on would keep the answer in memory
		}
	})()
	began := time.Now()
	c.result, c.err = c.set.registry.Do(ctx, registry.Request{Uses: c.op.uses, With: arguments, OnEvent: c.events.pass})
	c.server.metrics.countCall(c.op.tool, c.err, time.Since(began))
}

// finish makes the outcome the response to a request.
func (c *toolCall) finish(x *exchange) *callResult {
	if c.err == nil {
		x.hold.setAnswer(len(c.result.Output) + len(c.result.Content)) // at once, since the runtime no longer counts it
		x.answer = c.server.newAnswer(c.result, c.op, c.revision)
	}
	return c.server.resultOf(x, c.err)
}

// resultOf gives a failure no structuredContent, which clients would check against
// the output schema. Programs find the error in _meta, and models in the text.
func (s *Server) resultOf(x *exchange, err error) *callResult {
	result := &callResult{}
	if x.revision >= revisionWithoutHandshake {
		result.ResultType = "complete"
	}
	if err == nil {
		return result
	}
	failure, ok := errors.AsType[*abi.Error](err)
	if !ok {
		failure = abi.Errorf(abi.Internal, "the call failed")
	}
	message := text.ErrorCode(failure.Code, failure.ToolCode) + ": " + failure.Message
	if s.maxResult > 0 {
		message = text.Clip(message, s.maxResult)
	}
	result.Content, result.IsError = []mcp.Content{&mcp.TextContent{Text: message}}, true
	result.Meta = mcp.Meta{"wasmtool/error": failure}
	return result
}
