// Package eino makes a registry's operations the tools of an Eino agent. It is a
// module of its own, so that only those who use Eino depend on it.
//
// Make a [functions.Set] from the registry, and give what [ToolsConfig] returns
// for it to an agent or to a tools node. The folder example holds a whole agent.
package eino

import (
	"context"
	"fmt"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/wasmtool/wasmtool/adapter/functions"
)

// ToolsConfig returns a [tool.InvokableTool] for each function of the set, and a
// handler for the names that a model makes up. Tools of your own can be appended.
//
// Eino ends the whole run at a tool's error. So a failed call is a result, the
// reply of [functions.Set.Call], and only the end of the run's context is an error.
func ToolsConfig(set *functions.Set) (compose.ToolsNodeConfig, error) {
	config := compose.ToolsNodeConfig{UnknownToolsHandler: func(ctx context.Context, name, arguments string) (string, error) {
		return call(ctx, set, name, arguments)
	}}
	for _, f := range set.Functions() {
		t := &sandboxed{set, f}
		if _, err := t.Info(context.Background()); err != nil {
			return compose.ToolsNodeConfig{}, err
		}
		config.Tools = append(config.Tools, t)
	}
	return config, nil
}

type sandboxed struct {
	set      *functions.Set
	function functions.Function
}

var _ tool.InvokableTool = (*sandboxed)(nil)

// Info makes the schema anew each time, as Eino's models may change it in place.
func (t *sandboxed) Info(context.Context) (*schema.ToolInfo, error) {
	parameters, err := parseSchema(t.function.Parameters)
	if err != nil {
		return nil, fmt.Errorf("the schema of %s: %w", t.function.Name, err)
	}
	return &schema.ToolInfo{Name: t.function.Name, Desc: t.function.Description, ParamsOneOf: schema.NewParamsOneOfByJSONSchema(parameters)}, nil
}

func (t *sandboxed) InvokableRun(ctx context.Context, arguments string, _ ...tool.Option) (string, error) {
	return call(ctx, t.set, t.function.Name, arguments)
}

func call(ctx context.Context, set *functions.Set, name, arguments string) (string, error) {
	reply, err := set.Call(ctx, name, []byte(arguments))
	if err != nil && ctx.Err() != nil {
		return "", ctx.Err()
	}
	return string(reply), nil
}
