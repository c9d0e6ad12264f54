package eino

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/wasmtool/wasmtool/adapter/functions"
	"github.com/wasmtool/wasmtool/registry"
)

// cacheDir outlasts a test, so that the built-in tools are compiled only once.
var cacheDir = filepath.Join(os.TempDir(), fmt.Sprintf("wasmtool-test-cache-%d", os.Getuid()))

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newConfig(t *testing.T) compose.ToolsNodeConfig {
	reg := must(registry.New(registry.Options{
		Tools:    map[string]registry.ToolSpec{"p": {Type: "wasm", ModuleFile: "../../testdata/wasm/probe.wasm", Limits: registry.Limits{Timeout: 50 * time.Millisecond}}},
		CacheDir: cacheDir,
	}))
	t.Cleanup(func() { _ = reg.Close() })
	return must(ToolsConfig(must(functions.New(t.Context(), reg))))
}

func TestFailuresAreResultsForTheModel(t *testing.T) {
	cases := []struct{ name, arguments, want string }{
		{"native_echo", `{"n":9007199254740993}`, `{"output":{"echo":{"n":9007199254740993}}}`},
		{"native_echo", `{"n":`, `{"error":{"code":"invalid_input"`},
		{"native_ecko", `{}`, `did you mean \"native_echo\"`},
		{"p_spin", `{}`, `{"error":{"code":"timeout"`},
	}
	var calls []schema.ToolCall
	for _, c := range cases {
		calls = append(calls, schema.ToolCall{ID: c.name + c.arguments, Function: schema.FunctionCall{Name: c.name, Arguments: c.arguments}})
	}
	node := must(compose.NewToolNode(t.Context(), new(newConfig(t))))
	results := must(node.Invoke(t.Context(), schema.AssistantMessage("", calls)))
	for i, c := range cases {
		if !strings.Contains(results[i].Content, c.want) {
			t.Errorf("%s %s: got %s, want %s", c.name, c.arguments, results[i].Content, c.want)
		}
	}
}

func TestAnEndedRunIsAnError(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if reply, err := newConfig(t).Tools[0].(tool.InvokableTool).InvokableRun(ended, `{}`); !errors.Is(err, context.Canceled) {
		t.Errorf("got %s, %v", reply, err)
	}
}

func TestSchemasArriveWhole(t *testing.T) {
	const exact = `{"enum":[9007199254740993,1e400],"default":{"n":9007199254740993},"examples":[0.10000000000000000001],"maximum":9007199254740993}`
	want := `{"type":"object","required":["z"],"additionalProperties":false,"$defs":{"d1":` + exact + `},"patternProperties":{"^x":` + exact + `},
		"properties":{"z":{"$ref":"#/$defs/d1","description":"last"},"a \"b\"":{},"c":{"type":["array","null"],"minItems":1,"items":` + exact + `,
		"prefixItems":[{"allOf":[` + exact + `],"anyOf":[{"additionalProperties":` + exact + `}]}]}}}`
	parsed := must(parseSchema([]byte(want)))
	got := must(json.Marshal(parsed))
	exactly := func(text string) (value any) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil {
			t.Fatal(err)
		}
		return value
	}
	if !reflect.DeepEqual(exactly(string(got)), exactly(want)) || parsed.Properties.Oldest().Key != "z" {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}
