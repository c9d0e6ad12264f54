// Package exampletest runs an example in the real sandbox, under its own config.
package exampletest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/config"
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

// Open loads a config as an embedder does. The caller closes the host.
func Open(t *testing.T, path string, adjust ...func(*registry.Options)) *config.Host {
	t.Helper()
	host, err := config.Open(t.Context(), path, config.Options{Adjust: func(opts *registry.Options) error {
		opts.Engine, opts.CacheDir = testenv.Engine(), testenv.CacheDir(t)
		for _, change := range adjust {
			change(opts)
		}
		return nil
	}})
	check(t, err)
	return host
}

// Run takes the steps on a host, and closes it.
func Run(t *testing.T, host *config.Host, steps ...Step) {
	t.Helper()
	defer func() { check(t, host.Close()) }()
	for _, step := range steps {
		output, _, err := host.Registry().CallJSON(t.Context(), step.Uses, []byte(step.With))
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
