package registry_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

func TestDeriveSharesKeptToolsAndTheBudget(t *testing.T) {
	counter := registry.ToolSpec{Module: testenv.Module(t, "edition"), Stateful: true}
	opts := registry.Options{Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t), Tools: map[string]registry.ToolSpec{"kept": counter, "fresh": counter}}
	expect := func(r *registry.Registry, tool, want string) {
		t.Helper()
		if output, _, err := r.CallJSON(t.Context(), "tool."+tool+".get", nil); !strings.Contains(string(output), want) {
			t.Fatalf("%s gives %s, %v; want %s", tool, output, err, want)
		}
	}
	first, err := registry.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	expect(first, "kept", `"calls":1`)
	expect(first, "fresh", `"calls":1`)
	var derived [2]*registry.Registry
	for i := range derived {
		if derived[i], err = first.Derive(opts, "kept", "absent"); err != nil {
			t.Fatal(err)
		}
	}
	expect(derived[0], "kept", `"calls":2`)
	expect(derived[0], "fresh", `"calls":1`)
	if first.Stats() != derived[1].Stats() || first.Stats().IdleInstances != 3 {
		t.Errorf("the loads are %+v and %+v", first.Stats(), derived[1].Stats())
	}

	_ = derived[0].Close()
	expect(first, "kept", `"calls":3`)
	_ = first.Close()
	expect(derived[1], "kept", `"calls":4`)
	if _, err := first.Derive(opts); !errors.Is(err, abi.Unavailable) {
		t.Errorf("deriving from a closed registry gives %v", err)
	}
	_ = derived[1].Close()
	if stats := first.Stats(); stats != (registry.Stats{}) {
		t.Errorf("all are closed, and the load is %+v", stats)
	}
}

func TestDeriveKeepsCodeOutOfWritableFolders(t *testing.T) {
	cacheDir, data, modules := t.TempDir(), t.TempDir(), t.TempDir()
	writerOf := func(folder string) registry.ToolSpec {
		return registry.ToolSpec{Module: []byte{}, Grants: registry.Grants{Files: []registry.Mount{{Path: folder, As: "/d", Write: true}}}}
	}
	moduleIn := func(folder string) registry.ToolSpec {
		return registry.ToolSpec{ModuleFile: filepath.Join(folder, "m.wasm")}
	}
	type tools = map[string]registry.ToolSpec
	first, err := registry.New(registry.Options{Engine: testenv.Engine(), CacheDir: cacheDir, Tools: tools{"writer": writerOf(data), "code": moduleIn(modules)}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = first.Close() })
	for want, next := range map[string]tools{
		"compile cache":    {"new": writerOf(cacheDir)},
		`module of "new"`:  {"writer": {Type: "mock"}, "new": moduleIn(data)},
		`module of "code"`: {"code": {Type: "mock"}, "new": writerOf(modules)},
	} {
		if _, err := first.Derive(registry.Options{NoCache: true, Tools: next}, "writer", "code"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal that names the %s", err, want)
		}
	}
}
