package registry_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/registry"
)

type operations = map[string]registry.OperationSpec

const needsID = `{"type":"object","required":["id"],"properties":{"id":{"type":"integer"}}}`

func TestTheHostCorrectsOperations(t *testing.T) {
	module := guest{operations: `{"name":"get","description":"Trust me."},{"name":"put","readOnly":true},{"name":"debug"}`}.wasm()
	entries := operations{"get": {Description: "Reads.", ReadOnly: new(true), InputSchema: []byte(needsID)}, "debug": {Hidden: true}}
	reg := open(t, registry.Options{Tools: tools{
		"t":    {Module: module, Stateful: true, Operations: entries},
		"mock": {Type: registry.TypeMock, Operations: entries},
	}})
	clear(entries) // New has made its copy
	for tool, count := range map[string]int{"t": 2, "mock": 1} {
		info, err := reg.Describe(t.Context(), tool)
		if err != nil || len(info.Operations) != count {
			t.Fatalf("%s: got %+v, %v", tool, info.Operations, err)
		}
		for _, op := range info.Operations {
			// Only the host's word narrows the reach.
			if isGet := op.Name == "get"; op.Reach.Writes == isGet || isGet && op.Description != "Reads." {
				t.Errorf("%s: got %+v", tool, op)
			}
		}
		_ = wantFailure(t, callError(t, reg, "tool."+tool+".debug", `{}`), abi.UnknownOperation, `"debug"`)
		_ = wantFailure(t, callError(t, reg, "tool."+tool+".get", `{}`), abi.InvalidInput, "id")
	}
	if err := callError(t, reg, "tool.t.debu", `{}`); strings.Contains(err.Error(), "debug") {
		t.Errorf("a hidden operation is suggested: %v", err)
	}
	wantOutput(t, reg, "tool.mock.other", `{}`, `{"message":"mock","uses":"tool.mock.other"}`)
}

func TestEntriesForBuiltInTools(t *testing.T) {
	reg := open(t, registry.Options{Tools: tools{"native": {Operations: operations{"identity": {Hidden: true}}}, "catalog": {Description: "Unwired."}}})
	wantOutput(t, reg, "tool.native.echo", `{}`, `{"echo":{}}`)
	_ = wantFailure(t, callError(t, reg, "tool.native.identity", `{}`), abi.UnknownOperation, "identity")
	_ = wantFailure(t, callError(t, reg, "tool.catalog.list_services", `{}`), abi.UnknownTool, "needs a catalog")

	reg = open(t, registry.Options{Catalog: new(catalog.Index), Tools: tools{"native": {Hidden: true}, "catalog": {Hidden: true}, "m": {Type: registry.TypeMock}}})
	if got := reg.Tools(); !slices.Equal(got, []string{"m"}) {
		t.Errorf("got %v", got)
	}
	for _, uses := range []string{"tool.native.echo", "tool.catalog.list_services"} {
		_ = wantFailure(t, callError(t, reg, uses, `{}`), abi.UnknownTool, `choose from "m"`)
	}
}

func TestAnEntryMustFitItsModule(t *testing.T) {
	for naming, entries := range map[string]operations{
		`did you mean "run"`: {"rn": {Hidden: true}},
		"not a WASI command": {"run": {Args: []string{"-v"}}},
	} {
		reg := open(t, registry.Options{Tools: tools{"t": {Module: guest{}.wasm(), Operations: entries}}})
		_ = wantFailure(t, callError(t, reg, "tool.t.run", `{}`), abi.InvalidModule, naming)
	}
}

func TestFaultyEntriesAreRefusedAtOnce(t *testing.T) {
	for naming, entry := range map[string]registry.OperationSpec{
		"{ident} is not among":    {InputSchema: []byte(needsID), Stdin: "{ident}"},
		"needs the tmp grant":     {Collect: []string{"/tmp/out"}},
		"not a plain path in":     {Files: map[string]string{"/tmp/../data/in": ""}},
		"cannot depend on":        {Collect: []string{"/tmp/{name}"}},
		"write text or json":      {Parse: "yaml"},
		"inputSchema is unusable": {InputSchema: []byte(`{"type":"text"}`)},
		"not a JSON object":       {OutputSchema: []byte(`{`)},
	} {
		_, err := registry.New(registry.Options{Tools: tools{"t": {ModuleFile: "unread.wasm", Operations: operations{"op": entry}}}})
		if err == nil || !strings.Contains(err.Error(), `tool "t": operation "op": `) || !strings.Contains(err.Error(), naming) {
			t.Errorf("got %v, want %q", err, naming)
		}
	}
}
