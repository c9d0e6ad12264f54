//go:build !wasip1

package tooltest

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
)

// Tool grants an operation of another tool, such as "tool.notes.get", and lets fn
// stand in for it in all the functions of package tools. An [*abi.Error] from fn
// reaches the tool as it is, and any other error as tool_error.
func Tool[In, Out any](h *Host, uses string, fn func(In) (Out, error)) {
	h.Handle(uses, typed(uses, fn))
	h.Handle("tools.list", h.listTools)
	h.Handle("tools.call", typed("tools.call", func(call innerCall) (any, error) {
		output, failure := h.callTool(call)
		if failure != nil {
			return nil, failure
		}
		return output, nil
	}))
	h.Handle("tools.call_many", typed("tools.call_many", func(request struct{ Calls []innerCall }) (any, error) {
		results := make([]abi.Response, len(request.Calls))
		for i, call := range request.Calls {
			results[i].Output, results[i].Error = h.callTool(call)
		}
		return map[string]any{"results": results}, nil
	}))
}

type innerCall struct {
	Uses string
	With json.RawMessage
}

func (h *Host) callTool(call innerCall) (json.RawMessage, *abi.Error) {
	h.mu.Lock()
	fn := h.functions[call.Uses]
	h.mu.Unlock()
	if fn == nil {
		return nil, abi.Errorf(abi.Denied, "the fake host has no %s; add it with tooltest.Tool", call.Uses)
	}
	with, err := object(call.With)
	if err != nil {
		return nil, abi.Errorf(abi.InvalidInput, "the arguments of %s: %w", call.Uses, err)
	}
	output, err := fn(with)
	if failure, ok := errors.AsType[*abi.Error](err); ok {
		return nil, failure
	} else if err != nil {
		return nil, abi.Errorf(abi.ToolError, "%w", err)
	}
	text, err := object(output)
	if err != nil {
		return nil, abi.Errorf(abi.InvalidOutput, "the output of %s: %w", call.Uses, err)
	}
	return text, nil
}

func (h *Host) listTools(json.RawMessage) (any, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	operations := []map[string]string{}
	for _, uses := range slices.Sorted(maps.Keys(h.functions)) {
		if rest, isTool := strings.CutPrefix(uses, "tool."); isTool {
			tool, name, _ := strings.Cut(rest, ".")
			operations = append(operations, map[string]string{"uses": uses, "tool": tool, "name": name})
		}
	}
	return map[string]any{"operations": operations}, nil
}
