package config

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/registry"
)

const fixture = "testdata/version1.yaml"

func version1() *Config {
	in := func(path string) string { return filepath.Join("testdata", path) }
	return &Config{
		Catalog: in("patterns.json"),
		Engine:  "wazero",
		Limits:  registry.Limits{Timeout: 5 * time.Second, Logs: 1 << 10},
		Budget:  registry.Budget{Calls: 8, Memory: 1 << 30, Queue: 100, Wait: 3 * time.Second},
		Tools: toolsOf(map[string]registry.ToolSpec{
			"demo":   {Type: "native"},
			"github": {Type: "mock", CostUSD: 0.5},
			"reader": {ModuleFile: in("reader.wasm"), Grants: registry.Grants{Catalog: &catalog.Scope{}}},
			"weather": {
				Type: "wasm", ModuleFile: in("modules/weather.wasm"), SHA256: strings.Repeat("0123456789abcdef", 4), CostUSD: 0.002, Stateful: true,
				Limits: registry.Limits{
					Timeout: 2 * time.Second, Memory: 64 << 20, Fuel: 500_000_000, Input: 1 << 20, Output: 2 << 20, Message: 3 << 20,
					Logs: 4 << 10, Module: 5 << 20, FileWrite: 6 << 20, JSONDepth: 7, JSONValues: 8, OpenFiles: 9,
				},
				Grants: registry.Grants{
					Catalog: &catalog.Scope{Services: []string{"orders"}, Org: "default"},
					Files:   []registry.Mount{{Path: in("data"), As: "/data"}, {Path: in("out"), As: "/out", Write: true}},
					Env:     map[string]string{"UNITS": "metric", "PORT": "080"},
				},
			},
		}),
	}
}

func toolsOf(specs map[string]registry.ToolSpec) map[string]Tool {
	tools := map[string]Tool{}
	for name, spec := range specs {
		tools[name] = Tool{ToolSpec: spec}
	}
	return tools
}

func readFixture(t testing.TB) string {
	t.Helper()
	source, err := os.ReadFile(fixture)
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

func TestVersion1(t *testing.T) {
	if got, err := Load(fixture); err != nil || !reflect.DeepEqual(got, version1()) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestHoweverSaved(t *testing.T) {
	source := readFixture(t)
	windows := "\uFEFF" + strings.ReplaceAll(source, "\n", "\r\n")
	var wide []byte
	for _, unit := range utf16.Encode([]rune(windows)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for i, saved := range []string{windows, string(wide), string(wide[2:]), "---\n" + source + "---\n", strings.TrimSpace(source)} {
		if got, err := Parse(strings.NewReader(saved), "testdata"); err != nil || !reflect.DeepEqual(got, version1()) {
			t.Errorf("form %d: got %+v, %v", i, got, err)
		}
	}
}

func TestEmptyConfigs(t *testing.T) {
	for _, source := range []string{"", "\n", "# nothing\n", "---\n", "{}", "tools:\nlimits:\n", "\uFEFF"} {
		if got, err := Parse(strings.NewReader(source), "."); err != nil || len(got.Tools) != 0 {
			t.Errorf("%q: got %+v, %v", source, got, err)
		}
	}
}

func TestAliasesAndMerges(t *testing.T) {
	got, err := Parse(strings.NewReader(`
limits: &tight {timeout: 1s, fuel: 5e3}
tools:
  a: {type: mock, limits: *tight}
  b: {type: mock, limits: {fuel: 1_000, <<: *tight}}
`), ".")
	if err != nil {
		t.Fatal(err)
	}
	if a, b := got.Tools["a"].Limits, got.Tools["b"].Limits; a.Fuel != 5000 || b.Fuel != 1000 || b.Timeout != time.Second {
		t.Errorf("got %+v and %+v", a, b)
	}
}

func granting(grants string) string {
	return "tools:\n  t:\n    module: t.wasm\n    grants: {" + grants + "}\n"
}

func aliasBomb() string {
	source := "a0: &a0 [x, x]\n"
	for i := 1; i < 25; i++ {
		source += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i, i-1)
	}
	return source
}

var faults = map[string]string{
	"tools:\n  demo:\n    tipe: native\n":         `line 3: tools.demo: unknown key "tipe"; did you mean "type"?`,
	"timeout: 2s":                                 `line 1: unknown key "timeout"; it belongs under limits`,
	"tools: {a: {env: {}}}":                       `tools.a: unknown key "env"; it belongs under grants`,
	"limits: {timeout:5s}":                        `unknown key "timeout:5s"; put a space after the colon`,
	`catalog: "data\new.json"`:                    `line 1: catalog: the path holds a control character; put a path with backslashes in single quotes`,
	"zebra: 1":                                    `line 1: unknown key "zebra"; choose from budget, callers, catalog`,
	"novel: 1\nversion: 2":                        `line 2: version: this wasmtool reads version 1, not "2"`,
	"catalog: a\ncatalog: b":                      `line 2: the key "catalog" is already on line 1`,
	"- a":                                         "line 1: expected a mapping of key: value pairs, but found a list",
	"catalog:":                                    "line 1: catalog: expected a single value, but found nothing",
	"engine: wasmtim":                             `did you mean "wasmtime"?`,
	"limits:\n  timeout: 2":                       `line 2: limits.timeout: "2" is not a duration; write a number with a unit`,
	"limits: {memory: lots}":                      `"lots" is not a size`,
	"limits: {jsonDepth: 5001}":                   "at most 5000",
	"tools:\n  t:\u00a0{}":                        "line 2 has a no-break space",
	"\n\ncatalog: \x1b":                           "line 3: it holds a control character",
	"```yaml":                                     "line 1: ",
	"limits: {fuel: 0}":                           "is not above 0",
	"limits: {fuel: 1.5}":                         "not a whole number",
	"budget: {calls: 1e30}":                       "not a whole number",
	"tools:\n  native: {type: mock}":              "line 2: tools: the tool name \"native\" belongs",
	"tools:\n  t:":                                `line 2: tools: "t" has no module`,
	"tools:\n  t:\n    type: mock\n    module: a": `line 4: tools.t: a mock tool takes no "module"`,
	"tools: {t: {module: a, sha256: abc}}":        "64 hexadecimal digits",
	"tools: {t: {module: a, costUsd: $1}}":        "not a price",
	"tools: {t: {module: a, stateful: maybe}}":    "expected true or false",
	granting("catalog: {services: []}"):           "line 4: tools.t.grants.catalog.services: the list is empty",
	granting("catalog: {services: , org: a}"):     "the list is empty",
	granting(`catalog: {services: [""]}`):         "it is empty",
	granting(`catalog: {org: ""}`):                "it is empty",
	granting("catalog: {}"):                       "the scope is empty",
	granting("catalog: "):                         "expected true, false or",
	granting("catalog: {services: orders}"):       "expected a list such as",
	granting("fs: [{path: a}]"):                   "fs[0]: both path and as",
	granting("fs: [{path: a, as: b}]"):            "must begin with /",
	granting("env: {A=B: c}"):                     "cannot name a variable",
	granting("env: {A: [b]}"):                     "expected a single value",
	"tools:\n\tt: {}":                             "not tabs",
	`catalog: "C:\Users\me"`:                      "single quotes",
	"# ok\n# caf\xe9":                             "line 2: the text is not UTF-8",
	"catalog: a\n---\ncatalog: b":                 "line 2: a second YAML document",
	"limits: &a {<<: *a}":                         "contain itself",
	aliasBomb():                                   "aliases written out",
}

func TestFaultsNameTheLineAndTheWayOut(t *testing.T) {
	for source, want := range faults {
		if _, err := Parse(strings.NewReader(source), "."); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v; want %s", source, err, want)
		}
	}
	if _, err := Parse(bytes.NewReader(bytes.Repeat([]byte("#"), int(format.MaxBytes)+1)), "."); err == nil || !strings.Contains(err.Error(), "1 MiB") {
		t.Errorf("an oversized config gives %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(readFixture(f))
	f.Add(granting("kv: {quota: 1}, http: {networks: [10.0.0.0/8], " + twoSecrets + "}"))
	for source := range faults {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		c, err := Parse(strings.NewReader(source), ".")
		if err != nil {
			return
		}
		specs := map[string]registry.ToolSpec{}
		for name, spec := range c.Tools {
			if scope := spec.Grants.Catalog; scope != nil && scope.Services != nil && len(scope.Services) == 0 {
				t.Errorf("%s has an empty list of services", name)
			}
			spec.Grants = registry.Grants{} // they name folders, which need not exist
			specs[name] = spec.ToolSpec
		}
		reg, err := registry.New(registry.Options{Tools: specs, Limits: c.Limits, Budget: c.Budget, NoCache: true})
		if err != nil {
			t.Fatalf("the registry refuses what the config accepted: %v", err)
		}
		_ = reg.Close()
	})
}
