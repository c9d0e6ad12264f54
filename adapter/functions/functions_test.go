package functions_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"regexp"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/adapter/functions"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

func newRegistry(t *testing.T, tools map[string]registry.ToolSpec) *registry.Registry {
	reg, err := registry.New(registry.Options{Tools: tools, Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = reg.Close() })
	return reg
}

func probe(t *testing.T) registry.ToolSpec {
	return registry.ToolSpec{Type: "wasm", ModuleFile: testenv.ModulePath(t, "probe")}
}

func TestDefinitions(t *testing.T) {
	reg := newRegistry(t, map[string]registry.ToolSpec{"stub": {Type: "mock"}})
	set, err := functions.New(t.Context(), reg, "native", "native")
	if err != nil {
		t.Fatal(err)
	}
	empty, _ := functions.New(t.Context(), reg, "stub")
	for format, shape := range map[functions.Format][2]string{
		functions.OpenAI:          {`[%s]`, `{"type":"function","function":{"name":%q,"description":%q,"parameters":%s}}`},
		functions.OpenAIResponses: {`[%s]`, `{"type":"function","name":%q,"description":%q,"parameters":%s,"strict":false}`},
		functions.Anthropic:       {`[%s]`, `{"name":%q,"description":%q,"input_schema":%s}`},
		functions.Gemini:          {`[{"functionDeclarations":[%s]}]`, `{"name":%q,"description":%q,"parametersJsonSchema":%s}`},
	} {
		var each []string
		for _, f := range set.Functions() {
			each = append(each, fmt.Sprintf(shape[1], f.Name, f.Description, f.Parameters))
		}
		got, err := set.Definitions(format)
		if want := fmt.Sprintf(shape[0], strings.Join(each, ",")); string(got) != want || len(each) != 2 || err != nil {
			t.Errorf("%s: %v\n got %s\nwant %s", format, err, got, want)
		}
		if got, _ := empty.Definitions(format); string(got) != "[]" {
			t.Errorf("%s, without functions: %s", format, got)
		}
	}
	if _, err := set.Definitions("other"); err == nil || !strings.Contains(err.Error(), "anthropic") {
		t.Errorf("an unknown format: %v", err)
	}
}

func TestEveryNameLeadsBack(t *testing.T) {
	reg := newRegistry(t, map[string]registry.ToolSpec{
		"a-b": probe(t), "a_b": probe(t), "broken": {Type: "wasm", Module: []byte("no module")},
	})
	set, err := functions.New(t.Context(), reg)
	if !errors.Is(err, abi.InvalidModule) || len(set.Functions()) < 50 {
		t.Fatalf("%d functions, error %v", len(set.Functions()), err)
	}
	part, _ := functions.New(t.Context(), reg, "a-b")
	accepted := regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_]{0,62}$`)
	for _, f := range append(set.Functions(), part.Functions()...) {
		if uses, err := set.Uses(f.Name); uses != f.Uses || !accepted.MatchString(f.Name) {
			t.Errorf("%s is named %s, which leads to %s, %v", f.Uses, f.Name, uses, err)
		}
	}
}

func TestShortenedNamesCanBeCalled(t *testing.T) {
	const tool, plain = "a_tool_with_a_name_that_is_long", "a_tool_with_a_name_that_is_long_reply"
	set, err := functions.New(t.Context(), newRegistry(t, map[string]registry.ToolSpec{tool: probe(t)}), tool)
	if err != nil {
		t.Fatal(err)
	}
	short := set.WithMaxNameLength(32)
	for _, f := range short.Functions() {
		if uses, _ := short.Uses(f.Name); len(f.Name) > 32 || uses != f.Uses {
			t.Errorf("%s is named %s", f.Uses, f.Name)
		}
		if f.Uses == "tool."+tool+".reply" {
			if reply, err := short.Call(t.Context(), f.Name, []byte(`{"output":{}}`)); err != nil {
				t.Errorf("%s: %v", reply, err)
			}
		}
	}
	if _, err := set.Uses(plain); err != nil {
		t.Errorf("the first Set changed: %v", err)
	}
}

func TestCall(t *testing.T) {
	set, err := functions.New(t.Context(), newRegistry(t, map[string]registry.ToolSpec{"p": probe(t), "hidden": probe(t)}), "native", "p")
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		name, arguments, want string
		code                  abi.Code
	}{
		{"native_echo", `{"n":9007199254740993,"t":"<*>"}`, `{"output":{"echo":{"n":9007199254740993,"t":"<*>"}}}`, ""},
		{"native_echo", ``, `{"output":{"echo":{}}}`, ""},
		{"p_reply", `{"output":{},"content":[{"type":"text","text":"hi"},{"type":"image","data":"AAAA"},{"type":"resource","resource":{"blob":"AAAA"}}]}`,
			`{"output":{},"content":[{"type":"text","text":"hi"},{"omitted":true,"type":"image"},{"omitted":true,"type":"resource"}]}`, ""},
		{"p_reply", `{"error":{"code":"closed","message":"try Monday"}}`,
			`{"error":{"code":"tool_error","message":"try Monday","toolCode":"closed"}}`, abi.ToolError},
		{"native_echo", `{"cut":`, `{"error":{"code":"invalid_input","message":`, abi.InvalidInput},
		{"native_ecko", `{}`, `did you mean \"native_echo\"`, abi.UnknownTool},
		{"hidden_mark", `{}`, `there is no function`, abi.UnknownTool},
		{"tool.hidden.mark", `{}`, `there is no function`, abi.UnknownTool},
	} {
		reply, err := set.Call(t.Context(), test.name, []byte(test.arguments))
		if !strings.Contains(string(reply), test.want) || abi.CodeOf(err) != test.code {
			t.Errorf("%s %s: %v\n got %s\nwant %s", test.name, test.arguments, err, reply, test.want)
		}
	}
}

func Example() {
	ctx := context.Background()
	reg, err := registry.New(registry.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = reg.Close() }()
	set, err := functions.New(ctx, reg)
	if err != nil {
		log.Fatal(err)
	}

	tools, _ := set.Definitions(functions.Anthropic) // goes into the request
	fmt.Printf("%.22s...\n", tools)

	reply, _ := set.Call(ctx, "native_identity", []byte(`{"value":7}`)) // from the model's answer
	fmt.Printf("%s\n", reply)
	// Output:
	// [{"name":"native_echo"...
	// {"output":{"value":7,"ok":true}}
}
