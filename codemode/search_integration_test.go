//go:build integration

package codemode_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/adapter/functions"
	"github.com/wasmtool/wasmtool/registry"
)

type operations = map[string]registry.OperationSpec

func mockWith(ops operations) registry.ToolSpec {
	return registry.ToolSpec{Type: registry.TypeMock, Operations: ops}
}

func search(t *testing.T, reg *registry.Registry, with map[string]any) string {
	return must(reg.Call(t.Context(), registry.ToolCallRequest{Uses: "tool.code.search", With: with})).Output["declarations"].(string)
}

func TestIntegrationSchemasBecomeTypeScript(t *testing.T) {
	cases := []struct{ schema, want string }{
		{`{"type":"object"}`, `Record<string, unknown>`},
		{`{"properties":{"a":{"type":"integer"},"b-c":{"type":["string","null"]}},"required":["a"]}`, `{a: number; "b-c"?: string | null}`},
		{`{"properties":{"a":{"type":"array","items":{"enum":["x",1]}}}}`, `{a?: ("x" | 1)[]}`},
		{`{"properties":{"a":{"anyOf":[{"const":true},{"$ref":"#/$defs/n"}]}},"$defs":{"n":{"type":"number"}}}`, `{a?: true | number}`},
		{`{"allOf":[{"properties":{"a":{}}},{"properties":{"b":false}}]}`, `{a?: unknown} & {b?: never}`},
		{`{"type":"object","additionalProperties":{"type":"array","prefixItems":[{"type":"string"},{"type":"boolean"}]}}`, `Record<string, [string, boolean]>`},
		{`{"properties":{"next":{"$ref":"#"}}}`, `{next?: unknown /* nests like the type round it */}`},
		{`{"properties":{"n":{"type":"number","description":"Ends */ here.\nOr not.","maximum":5}}}`, "{\n   /** Ends *\\/ here. Or not. (maximum 5) */\n   n?: number;\n  }"},
	}
	ops := operations{}
	for n, c := range cases {
		ops[fmt.Sprint("op.", n)] = registry.OperationSpec{Description: "Does it.", InputSchema: json.RawMessage(c.schema), OutputSchema: json.RawMessage(c.schema)}
	}
	reg := open(t, registry.Options{Tools: map[string]registry.ToolSpec{"my-tool": mockWith(ops)}}, "my-tool")
	for n, c := range cases {
		want := fmt.Sprintf("declare const tools: {\n \"my-tool\": {\n  /** Does it. */\n  \"op.%d\"(input: %s): Promise<%[2]s>;\n };\n};\n", n, c.want)
		if got := search(t, reg, map[string]any{"query": fmt.Sprint("my-tool.op.", n), "limit": 1}); !strings.HasPrefix(got, want) {
			t.Errorf("%s\n got %s\nwant %s", c.schema, got, want)
		}
	}
}

// Each definition uses the next four times, so in full the type would have a billion members.
func TestIntegrationASchemaCannotSwellADeclaration(t *testing.T) {
	definitions := `"d15":{"type":"string"}`
	for n := range 15 {
		next := fmt.Sprintf(`{"$ref":"#/$defs/d%d","description":%q}`, n+1, strings.Repeat("long ", 100))
		definitions += fmt.Sprintf(`,"d%d":{"properties":{"a":%s,"b":%[2]s,"c":%[2]s,"d":%[2]s}}`, n, next)
	}
	ops := operations{"big": {InputSchema: json.RawMessage(`{"$ref":"#/$defs/d0","$defs":{` + definitions + `}}`)}}
	reg := open(t, registry.Options{Tools: map[string]registry.ToolSpec{"m": mockWith(ops)}}, "m")
	if got := search(t, reg, nil); len(got) > 64<<10 || !strings.Contains(got, "More are not shown.") {
		t.Errorf("the declaration has %d bytes: %.300s", len(got), got)
	}
}

func TestIntegrationSearchFindsOneOfFiveHundredOperations(t *testing.T) {
	tools := map[string]registry.ToolSpec{"secret": mockWith(operations{"list_invoices": {}})}
	for _, thing := range []string{"issue", "invoice", "category", "branch", "user"} {
		ops := operations{}
		for n := range 96 {
			ops[fmt.Sprint("report_", n)] = registry.OperationSpec{Description: "Gives a report on a " + thing + "."}
		}
		for verb, text := range map[string]string{"list": "Lists every", "get": "Reads one", "delete": "Removes a", "create": "Adds a"} {
			ops[verb+"_"+thing] = registry.OperationSpec{Description: text + " " + thing + "."}
		}
		tools["api_"+thing[:3]] = mockWith(ops)
	}
	reg := open(t, registry.Options{Tools: tools}, "api_*")
	for query, want := range map[string]string{
		"listing invoices": "list_invoice(", "remove a user": "delete_user(", "createBranch": "create_branch(",
		"list the categories": "list_category(", "tools.api_iss.report_7": "report_7(", "weather": "api_use: create_user, ", "": "api_use: create_user, ",
	} {
		got := search(t, reg, map[string]any{"query": query, "limit": 1})
		if !strings.Contains(got, want) || strings.Contains(got, "secret") || len(got) > 8<<10 {
			t.Errorf("%q gave %.400s; want %s", query, got, want)
		}
	}
	definitions := must(must(functions.New(t.Context(), reg)).Definitions(functions.OpenAI))
	if len(definitions) > 2000 {
		t.Errorf("the list of tools has %d bytes", len(definitions))
	}
}

func TestIntegrationAnOperationsNameCountsForMoreThanItsTools(t *testing.T) {
	reg := open(t, registry.Options{Tools: map[string]registry.ToolSpec{"notes": mockWith(operations{"ping": {}, "get_note": {}})}}, "notes")
	if got := search(t, reg, map[string]any{"query": "note", "limit": 1}); !strings.Contains(got, "get_note(") {
		t.Errorf("got %s", got)
	}
}
