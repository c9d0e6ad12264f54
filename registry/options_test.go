package registry_test

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

func wantRefused(t *testing.T, opts registry.Options, naming string) {
	t.Helper()
	reg, err := registry.New(opts)
	if err == nil {
		_ = reg.Close()
	}
	if err == nil || !strings.Contains(err.Error(), naming) {
		t.Errorf("got %v; want an error naming %q", err, naming)
	}
}

func TestNewRefusesBadNames(t *testing.T) {
	for name, naming := range map[string]string{
		"": "empty", "native": "built-in", "catalog": "built-in", "a.b": "'.'", "a b": "' '", "-a": "'-'", strings.Repeat("a", 129): "128",
	} {
		wantRefused(t, registry.Options{NoCache: true, Tools: tools{name: {Type: "mock"}}}, naming)
	}
}

func TestNewRefusesBadSpecs(t *testing.T) {
	module := guest{}.wasm()
	fn := func(context.Context, *capability.Call, []byte) ([]byte, error) { return nil, nil }
	granting := func(sets ...capability.Set) registry.ToolSpec {
		return registry.ToolSpec{Module: module, Grants: registry.Grants{Functions: sets}}
	}
	for naming, spec := range map[string]registry.ToolSpec{
		"no module":            {},
		"both":                 {Module: module, ModuleFile: "a.wasm"},
		`did you mean "mock"?`: {Type: "mokc"},
		"cannot have a module": {Type: "native", Module: module},
		"cannot have grants":   {Type: "mock", Grants: registry.Grants{Catalog: &catalog.Scope{}}},
		"price":                {Type: "mock", CostUSD: math.NaN()},
		"negative":             {Type: "mock", Limits: registry.Limits{Input: -1}},
		"twice":                granting(capability.Set{"host.a": fn}, capability.Set{"host.a": fn}),
		"Grants.Catalog":       granting(capability.Set{"catalog.get": fn}),
		"is nil":               granting(capability.Set{"host.a": nil}),
	} {
		wantRefused(t, registry.Options{NoCache: true, Tools: tools{"t": spec}}, naming)
	}
}

func TestWritableFolderHoldsNoCode(t *testing.T) {
	root := t.TempDir()
	in := func(name string) string { return filepath.Join(root, name) }
	for _, dir := range []string{"cache/sub", "data", "modules"} {
		if err := os.MkdirAll(in(dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	options := func(folder, cacheDir string, write bool) registry.Options {
		return registry.Options{CacheDir: in(cacheDir), Tools: tools{
			"other": {ModuleFile: in("modules/other.wasm")},
			"t":     {Module: guest{}.wasm(), Grants: registry.Grants{Files: []registry.Mount{{Path: in(folder), As: "/d", Write: write}}}},
		}}
	}
	wantRefused(t, options("modules", "cache", true), `the module of "other"`)
	wantRefused(t, options("cache/sub", "cache", true), "part of the compile cache")
	wantRefused(t, options("data", "data/not/made/yet", true), "holds the compile cache")
	for _, opts := range []registry.Options{options("data", "cache", true), options(".", "cache", false)} {
		reg, err := registry.New(opts)
		if err != nil {
			t.Fatal(err)
		}
		_ = reg.Close()
	}
}

func TestCatalogGrant(t *testing.T) {
	path := filepath.Join(t.TempDir(), "patterns.json")
	if err := os.WriteFile(path, []byte(`[{"id":"a","service":"orders"},{"id":"b","service":"billing"}]`), 0o600); err != nil {
		t.Fatal(err)
	}
	index, err := catalog.Load(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	scoped := func(services []string) registry.ToolSpec {
		return registry.ToolSpec{Module: guest{relay: "catalog.services"}.wasm(), Grants: registry.Grants{Catalog: &catalog.Scope{Services: services}}}
	}
	specs := tools{"all": scoped(nil), "one": scoped([]string{"orders"}), "none": scoped([]string{})}
	reg := open(t, registry.Options{Catalog: index, Tools: specs})
	for tool, want := range map[string]int{"all": 2, "one": 1, "none": 0} {
		if output, _, err := reg.CallJSON(t.Context(), "tool."+tool+".run", nil); err != nil || strings.Count(string(output), `"name"`) != want {
			t.Errorf("%s sees %s, %v", tool, output, err)
		}
	}
	if got := strings.Join(reg.Tools(), " "); got != "all catalog native none one" {
		t.Errorf("Tools() = %s", got)
	}
	_ = wantFailure(t, callError(t, open(t, registry.Options{Tools: specs}), "tool.all.run", ""), abi.Denied, "no catalog")
}

func TestACatalogThatDidNotLoadIsRefused(t *testing.T) {
	var index *catalog.Index
	if _, err := registry.New(registry.Options{Catalog: index}); err == nil || !strings.Contains(err.Error(), "catalog.Load") {
		t.Errorf("got %v", err)
	}
}

func TestChangingTheOptionsAfterNewGrantsNothing(t *testing.T) {
	env, config := map[string]string{"granted": "yes"}, map[string]string{}
	reg := open(t, registry.Options{Tools: map[string]registry.ToolSpec{
		"p": {Module: testenv.Module(t, "plugin"), Config: config, Grants: registry.Grants{Env: env}},
	}})
	env["granted"], env["late"], config["later"] = "changed", "secret", "secret"
	// The plugin's operation config answers with the value of a key or a variable.
	for key, want := range map[string]string{"granted": "yes", "late": "", "later": ""} {
		resp, err := reg.Call(t.Context(), registry.ToolCallRequest{Uses: "tool.p.config", With: map[string]any{"rawInput": key}})
		if err != nil || resp.Output["text"] != want {
			t.Errorf("%s is %q (%v), want %q", key, resp.Output["text"], err, want)
		}
	}
}
