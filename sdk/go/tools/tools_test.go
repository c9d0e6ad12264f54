package tools_test

import (
	"errors"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	tool "github.com/wasmtool/wasmtool/sdk/go"
	"github.com/wasmtool/wasmtool/sdk/go/tools"
	"github.com/wasmtool/wasmtool/sdk/go/tooltest"
)

type number struct {
	N int `json:"n"`
}

func init() {
	tool.Handle("run", "", func(c *tool.Call, in number) (map[string]any, error) {
		listed, err := tools.List(c)
		if err != nil {
			return nil, err
		}
		one, err := tools.Call[number](c, listed[0].Uses, in)
		if err != nil {
			return nil, err
		}
		many, err := tools.CallMany[number](c, tools.Request{Uses: listed[0].Uses, With: one}, tools.Request{Uses: "tool.other.run"})
		return map[string]any{"name": listed[0].Name, "n": many[0].Output.N, "refused": abi.CodeOf(many[1].Err)}, errors.Join(err, many[0].Err)
	})
}

func TestCallsReachTheFakeTools(t *testing.T) {
	var host tooltest.Host
	if _, err := host.Call("run", nil); !errors.Is(err, abi.Denied) {
		t.Errorf("without a grant: %v", err)
	}
	tooltest.Tool(&host, "tool.math.double", func(in number) (number, error) {
		if in.N < 0 {
			return in, errors.New("too low")
		}
		return number{2 * in.N}, nil
	})
	if result, err := host.Call("run", number{3}); err != nil || string(result.Output) != `{"n":12,"name":"double","refused":"denied"}` {
		t.Errorf("got %s, %v", result.Output, err)
	}
	if _, err := host.Call("run", number{-1}); !errors.Is(err, abi.ToolError) {
		t.Errorf("the inner failure came as %v", err)
	}
}
