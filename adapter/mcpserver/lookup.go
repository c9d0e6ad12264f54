package mcpserver

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/suggest"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/internal/toolname"
)

// listed describes the operations that have loaded so far and that the context's
// caller may see, and reports whether there are others.
func (set *toolSet) listed(ctx context.Context) (shown []*mcp.Tool, partial bool) {
	shown = []*mcp.Tool{}
	for _, t := range set.tools {
		if outcome := t.outcome.Load(); outcome != nil {
			for _, op := range outcome.listed {
				if set.registry.Lists(ctx, op.uses) {
					shown = append(shown, op.listed)
				} else {
					partial = true
				}
			}
		}
	}
	return shown, partial
}

// find returns the operation of an MCP name, waiting only for the tools
// that might have it. An error that is no *jsonrpc.Error is a failed call.
func (set *toolSet) find(ctx context.Context, name string) (*servedOperation, error) {
	if op, ok := set.operations.Load(name); ok {
		return op.(*servedOperation), nil
	}
	var broken error
	// Of two tools that fit, the longer name comes later and is the likelier owner.
	for _, t := range slices.Backward(set.tools) {
		if !toolname.CouldName(t.name, name, set.nameLimit) {
			continue
		}
		select {
		case <-t.tried:
		case <-ctx.Done():
			return nil, abi.Errorf(abi.Canceled, "the call was given up while its module loaded")
		}
		if op, ok := set.operations.Load(name); ok {
			return op.(*servedOperation), nil
		}
		if err := t.outcome.Load().err; broken == nil && err != nil && set.showsTool(ctx, t.name) {
			broken = err
		}
	}
	if broken != nil {
		return nil, broken
	}
	return nil, set.unknown(ctx, name)
}

// showsTool reports whether the context's caller may know of a tool that will not load.
func (set *toolSet) showsTool(ctx context.Context, name string) bool {
	if _, known := capability.CallerFrom(ctx); !known {
		return true
	}
	_, err := set.registry.Describe(ctx, name)
	return !errors.Is(err, abi.UnknownTool)
}

// unknown refuses a name that is not in the caller's list. A caller who is shown only
// a part gets the same denial whether or not the name exists.
func (set *toolSet) unknown(ctx context.Context, name string) error {
	shown, partial := set.listed(ctx)
	var known []string
	for _, tool := range shown {
		known = append(known, tool.Name)
	}
	name = text.Clip(name, 128)
	ending := strconv.Quote(name) + suggest.Hint(name, known)
	if partial {
		return abi.Errorf(abi.Denied, "none of your roles allows a tool named %s", ending)
	}
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "unknown tool " + ending}
}

func (s *Server) listTools(ctx context.Context, request *mcp.ListToolsRequest) (mcp.Result, error) {
	if request.Params != nil && request.Params.Cursor != "" {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "the list has one page; leave the cursor out"}
	}
	set := s.acquire()
	defer set.inFlight.Done()
	select {
	case <-set.listable:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	shown, _ := set.listed(ctx)
	return &mcp.ListToolsResult{Tools: shown, Cacheable: mcp.Cacheable{CacheScope: "private"}}, nil
}
