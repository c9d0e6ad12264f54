package registry

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/calltree"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
)

// maxSideBySide is how many calls of one tools.call_many run at once.
const maxSideBySide = 16

// toolFunctions returns the host functions of a tools grant.
func toolFunctions() capability.Set {
	return capability.Set{"tools.call": callOne, "tools.call_many": callMany, "tools.list": listGranted}
}

func outerOf(ctx context.Context) *outerCall { return ctx.Value(outerKey{}).(*outerCall) }

func listGranted(ctx context.Context, _ *capability.Call, _ []byte) ([]byte, error) {
	return jsonscan.AppendValue(nil, map[string]any{"operations": outerOf(ctx).operations(ctx)})
}

func callOne(ctx context.Context, _ *capability.Call, request []byte) ([]byte, error) {
	req, err := parseInnerCall(request)
	if err != nil {
		return nil, err
	}
	output, failure := outerOf(ctx).call(ctx, req)
	if failure != nil {
		return nil, failure
	}
	return output, nil
}

func parseInnerCall(call []byte) (Request, error) {
	if jsonscan.IsObject(call) {
		if uses, ok := jsonscan.String(jsonscan.Field(call, "uses")); ok {
			return Request{Uses: uses, With: jsonscan.Field(call, "with")}, nil
		}
	}
	return Request{}, abi.Errorf(abi.InvalidInput, `a call of a tool needs "uses", as in {"uses": "tool.native.echo", "with": {}}`)
}

func parseInnerCalls(request []byte) (calls []Request, _ error) {
	list := jsonscan.Field(request, "calls")
	if !bytes.HasPrefix(list, []byte("[")) {
		return nil, abi.Errorf(abi.InvalidInput, `tools.call_many needs "calls", a list of {"uses", "with"}`)
	}
	for call := range jsonscan.Elements(list) {
		req, err := parseInnerCall(call)
		if err != nil {
			return nil, err
		}
		if calls = append(calls, req); len(calls) > maxInnerCalls {
			return nil, errTooManyCalls()
		}
	}
	return calls, nil
}

// innerResult is one call's part of the reply of tools.call_many.
type innerResult struct {
	output  []byte
	failure *Error
}

func callMany(ctx context.Context, call *capability.Call, request []byte) ([]byte, error) {
	calls, err := parseInnerCalls(request)
	if err != nil {
		return nil, err
	}
	reply := []byte(`{"results":[`)
	for n, result := range outerOf(ctx).callAll(ctx, calls, call.MaxReply) {
		if n > 0 {
			reply = append(reply, ',')
		}
		if failure := result.failure; failure != nil {
			if failure.Code == abi.Internal { // which ends the outer call, as from tools.call
				return nil, failure
			}
			failure.Message = text.Clip(failure.Message, maxMessage)
			calltree.From(ctx).Failed(failure)
			if reply, err = jsonscan.AppendValue(reply, map[string]*Error{"error": failure}); err != nil {
				return nil, err
			}
		} else {
			reply = append(append(append(reply, `{"output":`...), result.output...), '}')
		}
	}
	return append(reply, "]}"...), nil
}

// callAll runs calls side by side. An output that would take them all past room
// bytes is dropped at once, so that they never pile up.
func (o *outerCall) callAll(ctx context.Context, calls []Request, room int64) []innerResult {
	results := make([]innerResult, len(calls))
	var next, kept atomic.Int64
	var running sync.WaitGroup
	for range min(len(calls), maxSideBySide) {
		running.Go(func() {
			for n := next.Add(1) - 1; n < int64(len(calls)); n = next.Add(1) - 1 {
				results[n].run(ctx, o, calls[n])
				if size := int64(len(results[n].output)); kept.Add(size) > room {
					kept.Add(-size)
					if size > 0 {
						results[n] = innerResult{failure: abi.Errorf(abi.TooLarge,
							"%s ran, but the outputs together are over the message limit of %s; make fewer calls at once", quote(calls[n].Uses), text.Size(room))}
					}
				}
			}
		})
	}
	running.Wait()
	return results
}

// run makes the call on a goroutine of our own, where nothing else would catch a
// panic of the embedder's code.
func (r *innerResult) run(ctx context.Context, o *outerCall, req Request) {
	defer func() {
		if value := recover(); value != nil {
			r.failure = &Error{Code: abi.Internal, Message: "host code panicked during an inner call", Cause: fmt.Errorf("panic: %v", value)}
		}
	}()
	r.output, r.failure = o.call(ctx, req)
}
