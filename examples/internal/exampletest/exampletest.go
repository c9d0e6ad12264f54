// Package exampletest runs an example in the real sandbox, under its own config.
package exampletest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

// Build puts an example's module and config at their place in a scratch tree,
// and returns the config's path.
func Build(t *testing.T, tree, name string) string {
	t.Helper()
	dir := filepath.Join(tree, "examples", name)
	settings, err := os.ReadFile(filepath.Join(testenv.Root(), "examples", name, "wasmtool.yaml"))
	check(t, err)
	check(t, os.MkdirAll(dir, 0o700))
	check(t, os.Rename(testenv.GoGuest(t, "examples/"+name), filepath.Join(dir, name+".wasm")))
	check(t, os.WriteFile(filepath.Join(dir, "wasmtool.yaml"), settings, 0o600))
	return filepath.Join(dir, "wasmtool.yaml")
}

// Step is a call, with the start of its output or its error.
type Step struct{ Uses, With, Want string }

// Run starts a host as the command does, takes the steps and closes it.
func Run(t *testing.T, flags config.Flags, steps ...Step) {
	t.Helper()
	setup, err := config.Build(t.Context(), flags, config.Wiring{Engine: func(string) (registry.Engine, error) { return testenv.Engine(), nil }})
	check(t, err)
	defer func() { check(t, setup.Close()) }()
	setup.Options.CacheDir = testenv.CacheDir(t)
	reg, err := registry.New(setup.Options)
	check(t, err)
	defer func() { check(t, reg.Close()) }()
	for _, step := range steps {
		output, _, err := reg.CallJSON(t.Context(), step.Uses, []byte(step.With))
		got := string(output)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, step.Want) {
			t.Errorf("%s %s\n got %s\nwant %s", step.Uses, step.With, got, step.Want)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
