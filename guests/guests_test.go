package guests_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/guests"
	"github.com/wasmtool/wasmtool/internal/schema"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/runtime"
)

func load(t testing.TB, module []byte, functions capability.Set) (*runtime.Tool, *runtime.Info) {
	t.Helper()
	rt, err := runtime.New(runtime.Config{Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = rt.Close() })
	tool, err := rt.Add(runtime.Spec{Name: "builtin", Module: module, Functions: functions})
	if err != nil {
		t.Fatal(err)
	}
	info, err := tool.Load(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return tool, info
}

// loadCatalog wires patterns p0 to p149 of the service Web, each as frequent as its number.
func loadCatalog(t testing.TB) (*runtime.Tool, *runtime.Info) {
	t.Helper()
	var lines []byte
	for i := range 150 {
		lines = fmt.Appendf(lines, `{"id":"p%d","count":%[1]d,"service":"Web","source":"file:web","rule_name":"default",`+
			`"template":"connection %[1]d from <*> closed after <*> bytes and <*> requests","last_seen":"2026-01-02T00:00:00Z"}`+"\n", i)
	}
	path := filepath.Join(t.TempDir(), "patterns.jsonl")
	if err := os.WriteFile(path, lines, 0o600); err != nil {
		t.Fatal(err)
	}
	index, err := catalog.Load(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return load(t, guests.Catalog(), catalog.Functions(index, catalog.Scope{}))
}

func call(t testing.TB, tool *runtime.Tool, operation, args string) (runtime.Result, error) {
	return tool.Call(t.Context(), runtime.Request{Operation: operation, With: []byte(args)})
}

func checkInfo(t *testing.T, info *runtime.Info, capabilities ...string) {
	t.Helper()
	if info.SlowReset != "" {
		t.Errorf("the reset is slow: %s", info.SlowReset)
	}
	for _, op := range info.Manifest.Operations {
		if _, err := schema.Compile(op.InputSchema); err != nil || !op.ReadOnly || op.Description == "" {
			t.Errorf("%s: readOnly %t, description %q, schema error %v", op.Name, op.ReadOnly, op.Description, err)
		}
	}
	var imported []string
	for _, name := range info.Imports {
		if name, ok := strings.CutPrefix(name, "wasmtool_v1."); ok && strings.Contains(name, ".") {
			imported = append(imported, name)
		}
	}
	if slices.Sort(imported); !slices.Equal(imported, capabilities) {
		t.Errorf("the capabilities among %q are not %q", info.Imports, capabilities)
	}
}

func TestNative(t *testing.T) {
	tool, info := load(t, guests.Native(), nil)
	checkInfo(t, info)
	const exact = `{"text":"<é> \u2028 \"","big":9007199254740993,"deep":[{"a":null}]}`
	large := `{"a":"` + strings.Repeat("x", 1<<20) + `"}`
	for _, test := range []struct{ operation, args, want string }{
		{"echo", `{}`, `{"echo":{}}`},
		{"echo", exact, `{"echo":` + exact + `}`},
		{"echo", large, `{"echo":` + large + `}`},
		{"identity", `{"a":{"value":1},"value":` + exact + `}`, `{"value":` + exact + `,"ok":true}`},
		{"identity", `{"v\u0061lue":1.50}`, `{"value":1.50,"ok":true}`},
		{"identity", `{"value":null}`, `{"value":null,"ok":true}`},
		{"identity", `{"Value":1}`, `{"value":null,"ok":false}`},
	} {
		if result, err := call(t, tool, test.operation, test.args); string(result.Output) != test.want {
			t.Errorf("%s(%.100s) = %.100s, %v", test.operation, test.args, result.Output, err)
		}
	}
}

func TestCatalog(t *testing.T) {
	tool, info := loadCatalog(t)
	checkInfo(t, info, "catalog.get", "catalog.list_services", "catalog.match", "catalog.search", "catalog.services")
	for _, test := range []struct{ operation, args, want string }{
		{"pattern_search", `{"limit":9999}`, `"count":100,"total_matched":150,"truncated":true`},
		{"pattern_search", `{"query":"CONNECTION 7 "}`, `"patterns":[{"id":"p7",`},
		{"pattern_search", `{"since":"2027-01-01T00:00:00Z"}`, `"patterns":[]`},
		{"pattern_search", `{"service":"wbe"}`, `did you mean \"Web\"?`},
		{"pattern_match", `{"line":"INFO connection 7 from a closed after 1 bytes and 2 requests"}`, `"count":1,"patterns":[{"id":"p7",`},
		{"list_services", `{}`, `"truncated":false,"services":[{"name":"Web",`},
		{"pattern_history", `{"pattern_id":"p3"}`, `"verdict":"","tags":[],"count":3,`},
		{"describe_service", `{"service":"WEB"}`, `"pattern_count":150,"top_patterns":[{"id":"p149",`},
		{"describe_service", `{"service":"db"}`, `"found":false`},
	} {
		result, err := call(t, tool, test.operation, test.args)
		if !json.Valid(result.Output) || !strings.Contains(string(result.Output), test.want) {
			t.Errorf("%s(%s) = %.300s, %v; want it to hold %s", test.operation, test.args, result.Output, err, test.want)
		}
	}
	if _, err := call(t, tool, "pattern_search", `{"since":"?"}`); !errors.Is(err, abi.InvalidInput) || !strings.Contains(err.Error(), "since") {
		t.Errorf("a bad time gave %v", err)
	}
}

func benchmark(tool *runtime.Tool, operation, args string) func(*testing.B) {
	return func(b *testing.B) {
		request := runtime.Request{Operation: operation, With: []byte(args)}
		var result runtime.Result
		var err error
		for b.Loop() {
			if result, err = tool.Call(b.Context(), request); err != nil {
				b.Fatal(err)
			}
		}
		b.ReportMetric(float64(result.Fuel), "fuel/op")
	}
}

func BenchmarkEcho(b *testing.B) {
	tool, _ := load(b, guests.Native(), nil)
	b.Run("small", benchmark(tool, "echo", `{"text":"hello, sandbox","number":42}`))
	b.Run("1MiB", benchmark(tool, "echo", `{"text":"`+strings.Repeat("x", 1<<20)+`"}`))
}

func BenchmarkCatalog(b *testing.B) {
	tool, _ := loadCatalog(b)
	b.Run("search", benchmark(tool, "pattern_search", `{"query":"closed","service":"web"}`))
	b.Run("history", benchmark(tool, "pattern_history", `{"pattern_id":"p3"}`))
	b.Run("service", benchmark(tool, "describe_service", `{"service":"web"}`))
}
