package mcpserver

import (
	"context"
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
}

func (s *Server) callTool(ctx context.Context, x *exchange, request *mcp.CallToolRequest) (mcp.Result, error) {
	set := s.acquire()
	defer set.inFlight.Done()
	op, err := set.find(ctx, request.Params.Name)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		s.metrics.countRefusal("unknown_tool")
		return nil, refusal
	} else if err != nil {
		return s.resultOf(x, err), nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(x.left, func() { time.AfterFunc(s.stdioGrace, cancel) })()
	began := time.Now()
	events := &eventRelay{ctx: ctx, log: s.log, tool: op.tool, request: request}
	result, err := set.registry.Do(ctx, registry.Request{Uses: op.uses, With: x.arguments, OnEvent: events.pass})
	s.metrics.countCall(op.tool, err, time.Since(began))
	if err == nil {
		x.hold.setAnswer(len(result.Output) + len(result.Content)) // at once, since the runtime no longer counts it
		x.answer = s.newAnswer(result, op, request.ProtocolVersion())
	}
	return s.resultOf(x, err), nil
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
	message := failure.Error()
	if failure.ToolCode != "" {
		message = string(failure.Code) + " (" + failure.ToolCode + "): " + failure.Message
	}
	if s.maxResult > 0 {
		message = text.Clip(message, s.maxResult)
	}
	result.Content, result.IsError = []mcp.Content{&mcp.TextContent{Text: message}}, true
	result.Meta = mcp.Meta{"wasmtool/error": failure}
	return result
}
