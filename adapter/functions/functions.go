// Package functions offers a registry's operations to a model through the
// function calling of the OpenAI, Anthropic and Gemini APIs.
//
// An agent's loop uses it in three steps:
//
//  1. [New] loads the tools once, and makes each operation a [Function].
//  2. [Set.Definitions] gives the "tools" of each request to the model.
//  3. For each function call in the model's answer, [Set.Call] takes the name and
//     the arguments, and returns the reply to send back. A failure is a reply
//     too, so that the model can correct itself.
//
// Definitions and replies are plain JSON, so no provider's SDK is needed, and any
// can be used.
package functions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/modelschema"
	"github.com/wasmtool/wasmtool/internal/suggest"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/internal/toolname"
	"github.com/wasmtool/wasmtool/registry"
)

// Function is an operation as a model sees it. Later releases may add fields.
type Function struct {
	// Name is the one that the operation also has over MCP.
	Name string
	// Uses is the operation's name in the registry, such as "tool.native.echo".
	Uses string
	// Description is the module's own text for the model.
	Description string
	// Parameters is the operation's input schema, reduced to the JSON Schema that
	// model APIs take. Calls are checked against the whole schema.
	Parameters json.RawMessage
}

// Set is the functions offered to a model. It never changes, and is safe for
// concurrent use. It calls the registry that it was made from, and does not close it.
type Set struct {
	registry  *registry.Registry
	functions []Function
	maxResult int
}

// New loads the named tools of a registry, or all if none is named. The Set is
// never nil: it holds the tools that load, and the error joins the failures of
// the others. A mock declares no operation, so it adds no function.
//
// If the context has a caller, the Set holds only what its roles name. Each call is
// still judged by the caller in its own context.
func New(ctx context.Context, reg *registry.Registry, tools ...string) (*Set, error) {
	if len(tools) == 0 {
		tools = reg.ToolsFor(ctx)
	}
	tools = slices.Compact(slices.Sorted(slices.Values(tools)))
	lists, failures := make([][]Function, len(tools)), make([]error, len(tools))
	var loading sync.WaitGroup
	for i, tool := range tools {
		loading.Go(func() {
			lists[i], failures[i] = functionsOf(ctx, reg, tool)
		})
	}
	loading.Wait()
	set := &Set{registry: reg, functions: slices.Concat(lists...)}
	return set.WithMaxNameLength(toolname.MaxLength), errors.Join(failures...)
}

// WithMaxNameLength returns a Set whose names have at most this many characters,
// to leave room for a prefix. Only the longer names change. The length is kept
// within 32 to 63, and zero means the default, 63.
func (s *Set) WithMaxNameLength(length int) *Set {
	usesByTool := map[string][]string{}
	for _, f := range s.functions {
		tool, _ := toolname.Split(f.Uses)
		usesByTool[tool] = append(usesByTool[tool], f.Uses)
	}
	rivals, names := toolname.Rivals(s.registry.Tools()), map[string]string{}
	for tool, uses := range usesByTool {
		maps.Copy(names, toolname.Assign(rivals[tool], uses, toolname.Limit(length)))
	}
	named := *s
	named.functions = slices.Clone(s.functions)
	for i, f := range named.functions {
		named.functions[i].Name = names[f.Uses]
	}
	return &named
}

func functionsOf(ctx context.Context, reg *registry.Registry, tool string) ([]Function, error) {
	info, err := reg.Describe(ctx, tool)
	if err != nil {
		return nil, fmt.Errorf("tool %q: %w", tool, err)
	}
	functions := make([]Function, len(info.Operations))
	for i, op := range info.Operations {
		parameters := modelschema.Input(slices.Concat(op.InputSchema, op.UncheckedInputSchema)) // at most one is set
		functions[i] = Function{Uses: op.Uses, Description: op.Description, Parameters: parameters}
	}
	return functions, nil
}

// Functions lists the functions by tool, and then in their module's order.
func (s *Set) Functions() []Function {
	functions := slices.Clone(s.functions)
	for i := range functions {
		functions[i].Parameters = slices.Clone(functions[i].Parameters)
	}
	return functions
}

// Uses returns the operation behind a function's name. Any other name is an
// error with the code [abi.UnknownTool].
func (s *Set) Uses(name string) (string, error) {
	return s.uses(name, func(string) bool { return true })
}

// uses suggests only the functions whose operations are listed.
func (s *Set) uses(name string, listed func(uses string) bool) (string, error) {
	if i := slices.IndexFunc(s.functions, func(f Function) bool { return f.Name == name }); i >= 0 {
		return s.functions[i].Uses, nil
	}
	var names []string
	for _, f := range s.functions {
		if listed(f.Uses) {
			names = append(names, f.Name)
		}
	}
	const longestShown = 256
	name = text.Clip(name, longestShown)
	return "", abi.Errorf(abi.UnknownTool, "there is no function %q%s", name, suggest.Hint(name, names))
}
