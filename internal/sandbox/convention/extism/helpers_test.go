package extism_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
	"github.com/wasmtool/wasmtool/runtime"
)

// plugin is a module in a registry of its own, with what its last call reported.
type plugin struct {
	*testing.T
	*registry.Registry
	last     registry.Result
	logs     []string
	progress []registry.Event
}

func load(t *testing.T, spec registry.ToolSpec) *plugin {
	t.Helper()
	if spec.Module == nil {
		spec.Module = testenv.Module(t, "plugin")
	}
	reg, err := registry.New(registry.Options{
		Tools: map[string]registry.ToolSpec{"p": spec}, Limits: registry.Limits{Timeout: time.Minute},
		Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = reg.Close() })
	return &plugin{T: t, Registry: reg}
}

func (p *plugin) do(operation, with string) (_ string, err error) {
	p.logs, p.progress = nil, nil
	p.last, err = p.Do(p.Context(), registry.Request{Uses: "tool.p." + operation, With: []byte(with), OnEvent: func(e registry.Event) {
		switch e.Kind {
		case runtime.EventLog:
			p.logs = append(p.logs, e.Level+" "+e.Message)
		case runtime.EventProgress:
			p.progress = append(p.progress, e)
		}
	}})
	return string(p.last.Output), err
}

func field(key, value string) string {
	object, _ := json.Marshal(map[string]string{key: value})
	return string(object)
}

// says checks the text that an operation returns for a text.
func (p *plugin) says(operation, input, want string) {
	p.Helper()
	if got, err := p.do(operation, field("rawInput", input)); err != nil || got != field("text", want) {
		p.Errorf("%s(%.40q) = %.80s, %v; want %.80q", operation, input, got, err, want)
	}
}

func (p *plugin) fails(operation, input string, code abi.Code, words string) {
	p.Helper()
	if _, err := p.do(operation, field("rawInput", input)); abi.CodeOf(err) != code || !strings.Contains(err.Error(), words) {
		p.Errorf("%s(%.40q): %v; want %s with %q", operation, input, err, code, words)
	}
}

// answering grants a host function that keeps its last request.
func answering(name string, request, reply *string) registry.Grants {
	return registry.Grants{Functions: []capability.Set{{name: func(_ context.Context, _ *capability.Call, sent []byte) ([]byte, error) {
		*request = string(sent)
		return []byte(*reply), nil
	}}}}
}
