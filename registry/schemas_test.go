package registry_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/registry"
)

const limitSchema = `{"type":"object","properties":{"limit":{"type":"integer"}},"additionalProperties":false}`

func TestInputSchemaChecksAndRepairs(t *testing.T) {
	reg := openGuest(t, guest{operations: fmt.Sprintf(`{"name":"write","inputSchema":%s},{"name":"read","readOnly":true,"inputSchema":%[1]s}`, limitSchema)})
	wantOutput(t, reg, "tool.t.write", `{"limit":"20"}`, `{"operation":"write","with":{"limit":20}}`)
	wantOutput(t, reg, "tool.t.read", `{"limit":""}`, `{"operation":"read","with":{}}`)
	_ = wantFailure(t, callError(t, reg, "tool.t.write", `{"limit":""}`), abi.InvalidInput, "limit")
	_ = wantFailure(t, callError(t, reg, "tool.t.read", `{"limt":1}`), abi.InvalidInput, `did you mean "limit"?`)
}

func TestArgumentsGetTheirRealNamesBack(t *testing.T) {
	reg := openGuest(t, guest{operations: `{"name":"run","inputSchema":{"properties":{"$top":{"type":"integer"}},"required":["$top"]}}`})
	for _, with := range []string{`{"_top":"5"}`, `{"$top":5}`} {
		wantOutput(t, reg, "tool.t.run", with, `{"operation":"run","with":{"$top":5}}`)
	}
}

func TestJSONTextIsHeldToTheToolsLimits(t *testing.T) {
	reg := open(t, registry.Options{Tools: tools{"t": {
		Module: guest{operations: `{"name":"run","inputSchema":{"properties":{"a":{"type":"array"}}}}`}.wasm(),
		Limits: registry.Limits{JSONDepth: 8},
	}}})
	wantOutput(t, reg, "tool.t.run", `{"a":"[1]"}`, `{"operation":"run","with":{"a":[1]}}`)
	_ = wantFailure(t, callError(t, reg, "tool.t.run", `{"a":"[[[[[[[[1]]]]]]]]"}`), abi.TooLarge, "the input is over a limit")
}

func TestRefusedOutputCommitsNothing(t *testing.T) {
	committed := true
	save := func(_ context.Context, call *capability.Call, _ []byte) ([]byte, error) {
		call.OnEnd(func(succeeded bool) error { committed = succeeded; return nil })
		return []byte(`{"limit":"20"}`), nil
	}
	reg := open(t, registry.Options{Tools: tools{"t": {
		Module: guest{operations: `{"name":"run","outputSchema":` + limitSchema + `}`, relay: "host.save"}.wasm(),
		Grants: registry.Grants{Functions: []capability.Set{{"host.save": save}}},
	}}})
	if _ = wantFailure(t, callError(t, reg, "tool.t.run", ""), abi.InvalidOutput, "limit"); committed {
		t.Error("the host function was told that the call succeeded")
	}
}

func TestUnusableSchemaIsAnInvalidModule(t *testing.T) {
	for _, member := range []string{`"inputSchema":{"type":7}`, `"outputSchema":{"$ref":"file:///schema.json"}`} {
		reg := openGuest(t, guest{operations: `{"name":"run",` + member + `}`})
		_ = wantFailure(t, callError(t, reg, "tool.t.run", ""), abi.InvalidModule, `"run"`)
		_, err := reg.Describe(t.Context(), "t")
		_ = wantFailure(t, err, abi.InvalidModule, "schema")
	}
}

func TestOperationsListsWhatLoads(t *testing.T) {
	reg := open(t, registry.Options{Tools: tools{
		"bad": {ModuleFile: "missing.wasm"},
		"m":   {Type: "mock"},
		"t":   {Module: guest{operations: `{"name":"a.b","description":"Does.","readOnly":true,"inputSchema":` + limitSchema + `}`}.wasm()},
	}})
	if got := strings.Join(reg.Tools(), " "); got != "bad m native t" {
		t.Errorf("Tools() = %s", got)
	}
	ops, err := reg.Operations(t.Context())
	if !errors.Is(err, abi.InvalidModule) || !strings.Contains(err.Error(), `tool "bad"`) || len(ops) != 3 {
		t.Fatalf("got %d operations and %v", len(ops), err)
	}
	if op := ops[2]; op.Uses != "tool.t.a.b" || op.Description != "Does." || !op.ReadOnly || string(op.InputSchema) != limitSchema || op.OutputSchema != nil {
		t.Errorf("got %+v", op)
	}
	clear(ops[2].InputSchema)
	info, err := reg.Describe(t.Context(), "t")
	if err != nil || info.Type != "wasm" || info.Description != "For tests." || string(info.Operations[0].InputSchema) != limitSchema {
		t.Errorf("got %+v, %v", info, err)
	}
}
