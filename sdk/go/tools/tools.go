// Package tools lets a tool call other tools. Its tools grant must name them; any
// other call fails with denied.
//
//	note, err := tools.Call[Note](c, "tool.notes.get", map[string]any{"title": "plan"})
//
// An inner call draws on this call's time and fuel. It commits by itself, so what
// it wrote stays even if this call then fails.
//
// Under go test, tooltest.Tool supplies a stand-in for an operation.
package tools

import (
	"encoding/json"

	"github.com/wasmtool/wasmtool/abi"
	tool "github.com/wasmtool/wasmtool/sdk/go"
)

var (
	call     = tool.HostFunc{Name: "tools.call", Import: importCall}
	callMany = tool.HostFunc{Name: "tools.call_many", Import: importCallMany}
	list     = tool.HostFunc{Name: "tools.list", Import: importList}
)

// Request is one call.
type Request struct {
	// Uses has the form tool.<name>.<operation>.
	Uses string `json:"uses"`
	// With holds the arguments: any value that encodes as a JSON object, or nil.
	With any `json:"with,omitempty"`
}

// Call runs an operation and decodes its output. A handler passes on its error by
// returning it.
func Call[Out any](c *tool.Call, uses string, with any) (Out, error) {
	return tool.Invoke[Out](c, call, Request{uses, with})
}

// Result is how one call of [CallMany] ended.
type Result[Out any] struct {
	Output Out
	// Err is nil or an [*abi.Error].
	Err error
}

// CallMany runs calls side by side, and returns their results in order. One that
// fails does not stop the others. For outputs of several types, Out can be
// [json.RawMessage].
func CallMany[Out any](c *tool.Call, calls ...Request) ([]Result[Out], error) {
	reply, err := tool.Invoke[struct {
		Results []struct {
			Output Out        `json:"output"`
			Error  *abi.Error `json:"error"`
		} `json:"results"`
	}](c, callMany, map[string][]Request{"calls": append([]Request{}, calls...)})
	if err != nil {
		return nil, err
	}
	results := make([]Result[Out], len(reply.Results))
	for i, result := range reply.Results {
		if results[i].Output = result.Output; result.Error != nil {
			results[i].Err = result.Error
		}
	}
	return results, nil
}

// Operation is something that the tool may call.
type Operation struct {
	// Uses is what a call names, and Tool and Name are its parts.
	Uses        string `json:"uses"`
	Tool        string `json:"tool"`
	Name        string `json:"name"`
	Description string `json:"description"`
	// InputSchema and OutputSchema are JSON Schemas, or nil.
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema"`
	// ReadOnly is that tool's claim that the operation changes nothing.
	ReadOnly bool `json:"readOnly"`
}

// List returns the operations that the tool may call.
func List(c *tool.Call) ([]Operation, error) {
	reply, err := tool.Invoke[struct {
		Operations []Operation `json:"operations"`
	}](c, list, struct{}{})
	return reply.Operations, err
}
