package wasip2_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component/wasip2"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/testing/componentgen"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
	"github.com/wasmtool/wasmtool/registry"
	"github.com/wasmtool/wasmtool/runtime"
)

// droppable lists the resources for which the puppet has an operation such as drop-fields.
var droppable = []string{
	"wasi:filesystem/types#descriptor", "wasi:io/streams#input-stream", "wasi:io/streams#output-stream", "wasi:http/types#fields",
	"wasi:http/types#outgoing-request", "wasi:http/types#outgoing-body",
}

// buildPuppet returns a component with an operation for each of WASI's functions, such as
// descriptor-open-at or wall-clock-now, and the names of their parameters.
var buildPuppet = sync.OnceValues(func() ([]byte, map[string][]wit.Field) {
	g, params := componentgen.Guest{TupleResults: true}, map[string][]wit.Field{}
	all := wasip2.Interfaces()
	for _, id := range slices.Sorted(maps.Keys(all)) {
		for _, name := range slices.Sorted(maps.Keys(all[id])) {
			operation := strings.NewReplacer("[method]", "", "[static]", "", "[constructor]", "new-", ".", "-").Replace(name)
			if operation == name {
				operation = path.Base(id) + "-" + name
			}
			g.Forward(operation, id+"@0.2.0", name, all[id][name].Type)
			params[operation] = all[id][name].Type.Params.Fields
		}
	}
	var drops []int
	for _, resource := range droppable {
		drops = append(drops, g.ImportBuiltin(componentgen.ResourceDrop, resource))
	}
	for n, resource := range droppable {
		_, name, _ := strings.Cut(resource, "#")
		of := wit.Scope{}.Func("(handle: u32)")
		g.Export("", "drop-"+name, of, "", gen.LocalGet, 0, gen.Call, gen.U(drops[n]))
		params["drop-"+name] = of.Params.Fields
	}
	return g.Bytes(), params
})

// puppet lets a test act as a component, one function at a time. It is stateful, so that
// its handles last from one call to the next.
type puppet struct {
	*testing.T
	*registry.Registry
	refusals []string // of the last call
}

func newPuppet(t *testing.T, spec registry.ToolSpec) *puppet {
	spec.Module, _ = buildPuppet()
	spec.Stateful = true
	return load(t, spec)
}

func load(t *testing.T, spec registry.ToolSpec) *puppet {
	t.Helper()
	reg, err := registry.New(registry.Options{
		Tools: map[string]registry.ToolSpec{"p": spec}, Limits: registry.Limits{Timeout: time.Minute},
		Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = reg.Close() })
	return &puppet{T: t, Registry: reg}
}

type object = map[string]any

// try returns the function's result as encoding/json reads it, or the error that ended the call.
func (p *puppet) try(operation string, args ...any) (any, error) {
	_, params := buildPuppet()
	with := object{}
	for n, arg := range args {
		with[params[operation][n].Name] = arg
	}
	input, _ := json.Marshal(with)
	p.refusals = nil
	result, err := p.Do(p.Context(), registry.Request{Uses: "tool.p." + operation, With: input, OnEvent: func(e registry.Event) {
		if e.Kind == runtime.EventRefusal {
			p.refusals = append(p.refusals, e.Message)
		}
	}})
	var output struct{ Result []any }
	if err != nil || json.Unmarshal(result.Output, &output) != nil || output.Result == nil {
		return nil, err
	}
	return output.Result[0], nil
}

func (p *puppet) do(operation string, args ...any) any {
	p.Helper()
	result, err := p.try(operation, args...)
	if err != nil {
		p.Fatalf("%s%v: %v", operation, args, err)
	}
	return result
}

// ok returns the ok value of a result.
func (p *puppet) ok(operation string, args ...any) any {
	p.Helper()
	result := p.do(operation, args...)
	value, succeeded := result.(object)["ok"]
	if !succeeded {
		p.Fatalf("%s%v gave %v, after the refusals %q", operation, args, result, p.refusals)
	}
	return value
}

// is compares a result with what fmt prints of the wanted one, less the word "map".
func (p *puppet) is(result any, want string) {
	p.Helper()
	if got := strings.ReplaceAll(fmt.Sprint(result), "map[", "["); got != want {
		p.Errorf("got %s; want %s", got, want)
	}
}

// refused checks a result, and that the last call was refused in those words.
func (p *puppet) refused(result any, want, words string) {
	p.Helper()
	if p.is(result, want); len(p.refusals) != 1 || !strings.Contains(p.refusals[0], words) {
		p.Errorf("got the refusals %q; want one with %q", p.refusals, words)
	}
}

// ends checks that a function ends the call.
func (p *puppet) ends(code abi.Code, words, operation string, args ...any) {
	p.Helper()
	if _, err := p.try(operation, args...); abi.CodeOf(err) != code || !strings.Contains(err.Error(), words) {
		p.Errorf("%s: got %v; want %s with %q", operation, err, code, words)
	}
}

// drain reads a stream to its end.
func (p *puppet) drain(stream any) string {
	p.Helper()
	var all []byte
	for {
		result := p.do("input-stream-read", stream, uint64(1<<63)).(object)
		if result["err"] != nil {
			p.is(result, "[err:[tag:closed]]")
			return string(all)
		}
		all = append(all, decode(result["ok"])...)
	}
}

func decode(bytes any) string {
	data, _ := base64.StdEncoding.DecodeString(bytes.(string))
	return string(data)
}
