package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/registry"
)

// client tells a call when its caller has gone, which the SDK does not pass on.
// Each transport puts one in the context of its requests.
type client struct {
	connected context.Context // ends when the client disconnects
	grace     time.Duration   // how long its calls may go on after that
}

type clientKey struct{}

func withClient(ctx context.Context, c client) context.Context {
	return context.WithValue(ctx, clientKey{}, c)
}

func clientOf(ctx context.Context) client { return ctx.Value(clientKey{}).(client) }

// callResult stands in for the SDK's result, which would encode each part
// several times over.
type callResult struct {
	mcp.ResultBase
	ResultType        string          `json:"resultType,omitempty"`
	Content           []any           `json:"content"`
	StructuredContent json.RawMessage `json:"structuredContent,omitempty"`
	IsError           bool            `json:"isError,omitempty"`
}

func (s *Server) callTool(ctx context.Context, request *mcp.CallToolRequest) (mcp.Result, error) {
	set := s.acquire()
	defer set.inFlight.Done()
	var result *callResult
	op, err := set.find(ctx, request.Params.Name)
	if err == nil {
		began := time.Now()
		result, err = s.run(ctx, set.registry, op, request)
		s.metrics.countCall(op.tool, err, time.Since(began))
	} else if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		s.metrics.countRefusal("unknown_tool")
		return nil, refusal
	}
	if err != nil {
		result = failedResult(err)
	}
	if request.ProtocolVersion() >= revisionWithoutHandshake {
		result.ResultType = "complete"
	}
	return result, nil
}

func (s *Server) run(ctx context.Context, reg *registry.Registry, op *servedOperation, request *mcp.CallToolRequest) (*callResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	client := clientOf(ctx)
	defer context.AfterFunc(client.connected, func() { time.AfterFunc(client.grace, cancel) })()

	events := &eventRelay{ctx: ctx, log: s.log, tool: op.tool, request: request}
	answer, err := reg.Do(ctx, registry.Request{Uses: op.uses, With: request.Params.Arguments, OnEvent: events.pass})
	if err != nil {
		return nil, err
	}
	return &callResult{Content: contentOf(answer, request.ProtocolVersion()), StructuredContent: answer.Output}, nil
}

// failedResult has no structuredContent, which clients would check against the
// output schema. Programs find the error in _meta, and models in the text.
func failedResult(err error) *callResult {
	failure, ok := errors.AsType[*abi.Error](err)
	if !ok {
		failure = abi.Errorf(abi.Internal, "the call failed")
	}
	message := failure.Error()
	if failure.ToolCode != "" {
		message = string(failure.Code) + " (" + failure.ToolCode + "): " + failure.Message
	}
	result := &callResult{Content: []any{newText(message)}, IsError: true}
	result.Meta = mcp.Meta{"wasmtool/error": failure}
	return result
}
