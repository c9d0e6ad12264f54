//go:build wasmtime

package wasmtime_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
	"github.com/wasmtool/wasmtool/runtime/wasmtime"
)

// Go's runtime draws random numbers, so only the probe's fuel is the same each time.
func TestTheEnginesAgree(t *testing.T) {
	patterns, err := catalog.Load(t.Context(), filepath.Join(testenv.Root(), "examples/catalog/patterns.json"))
	if err != nil {
		t.Fatal(err)
	}
	var registries []*registry.Registry
	for _, engine := range []registry.Engine{nil, wasmtime.Engine()} {
		reg, err := registry.New(registry.Options{
			Engine: engine, CacheDir: testenv.CacheDir(t), Catalog: patterns, Limits: registry.Limits{Timeout: time.Hour},
			Tools: map[string]registry.ToolSpec{"probe": {Module: testenv.Module(t, "probe"), Limits: registry.Limits{Fuel: 3_000_000}}},
		})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = reg.Close() }()
		registries = append(registries, reg)
	}
	compare := func(uses, with string) {
		var outcomes []string
		for _, reg := range registries {
			output, meta, err := reg.CallJSON(t.Context(), uses, []byte(with))
			if !strings.HasPrefix(uses, "tool.probe.") {
				meta.Fuel, meta.MemoryBytes = 0, 0
			}
			outcomes = append(outcomes, fmt.Sprintf("%s, %v, fuel %d, memory %d, %d host calls", output, err, meta.Fuel, meta.MemoryBytes, meta.HostCalls))
		}
		if outcomes[0] != outcomes[1] {
			t.Errorf("%s %s\nwazero:   %s\nwasmtime: %s", uses, with, outcomes[0], outcomes[1])
		}
	}

	probe, err := registries[0].Describe(t.Context(), "probe")
	if err != nil {
		t.Fatal(err)
	}
	for _, operation := range probe.Operations {
		for _, n := range []int{0, 1, 17, 40_000, 1 << 30} {
			if operation.Name != "sleep" || n < 100 {
				compare(operation.Uses, fmt.Sprintf(`{"n":%d}`, n))
			}
		}
	}
	compare("tool.native.echo", `{"big":9007199254740993,"text":"é"}`)
	compare("tool.catalog.pattern_search", `{"query":"refused"}`)
	compare("tool.catalog.pattern_search", `{"since":"?"}`)
	compare("tool.catalog.describe_service", `{"service":"orders"}`)
}
