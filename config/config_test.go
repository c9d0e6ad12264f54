package config_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/adapter/mcpserver"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/config"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

var _ registry.ToolExecutor = (*config.Host)(nil)

const (
	file = "wasmtool.yaml"
	// patience is how long a test waits for a reload. That may compile a built-in
	// module, which takes minutes under the race detector on a busy machine.
	patience = 5 * time.Minute
)

// save replaces a file in one step, so that the watcher never sees half of it.
func save(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile("new", []byte(content), 0o600), os.Rename("new", path)); err != nil {
		t.Fatal(err)
	}
}

// TestMain keeps the examples, too, out of the user's compile cache.
func TestMain(m *testing.M) {
	if err := os.Setenv("WASMTOOL_CACHE", testenv.CacheDir(nil)); err != nil {
		panic(err)
	}
	m.Run()
}

func inScratchDirectory(t *testing.T) {
	t.Setenv("WASMTOOL_STATE", "state")
	t.Chdir(t.TempDir())
}

// open opens a config, and returns with it a function that waits for the next report of a reload.
func open(t *testing.T, source string, opts config.Options) (host *config.Host, nextReload func() error) {
	t.Helper()
	inScratchDirectory(t)
	save(t, file, source)
	reports := make(chan error, 16)
	opts.OnReload = func(err error) { reports <- err }
	host, err := config.Open(t.Context(), file, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := host.Close(); err != nil {
			t.Error(err)
		}
	})
	return host, func() error {
		t.Helper()
		select {
		case err := <-reports:
			return err
		case <-time.After(patience):
			t.Fatal("no reload was reported")
			return nil
		}
	}
}

func call(t *testing.T, executor registry.ToolExecutor, tool string) error {
	_, err := executor.Call(t.Context(), registry.ToolCallRequest{Uses: "tool." + tool + ".any"})
	return err
}

func waitUntilClosed(t *testing.T, reg *registry.Registry) {
	t.Helper()
	for began := time.Now(); !errors.Is(call(t, reg, "none"), abi.Unavailable); time.Sleep(time.Millisecond) {
		if time.Since(began) > patience {
			t.Fatal("a replaced registry was never closed")
		}
	}
}

func granting(grants registry.Grants) config.Options {
	return config.Options{Adjust: func(opts *registry.Options) error {
		opts.Tools["added"] = registry.ToolSpec{ModuleFile: "added.wasm", Grants: grants}
		return nil
	}}
}

// database stands for an embedder's own reader. Its slice makes == panic on it.
type database struct {
	catalog.Reader
	closed []*atomic.Int32
}

func (d database) Close() error { d.closed[0].Add(1); return nil }

func TestOpenRefuses(t *testing.T) {
	inScratchDirectory(t)
	t.Setenv("TOKEN", "hunter2-token")
	save(t, "keys/token", "hunter2-token")
	save(t, "patterns.json", "[]")
	const guarded = `tools:
  api:
    module: api.wasm
    grants:
      kv: true
      http: {hosts: [127.0.0.1], secrets: [{host: 127.0.0.1, query: a, file: keys/token}, {host: 127.0.0.1, query: b, env: TOKEN}]}
`
	mount := func(path string) config.Options {
		return granting(registry.Grants{Files: []registry.Mount{{Path: path, As: "/d"}}})
	}
	save(t, "state/other", "")
	for name, test := range map[string]struct {
		source string
		opts   config.Options
		want   string
	}{
		"a secret granted by the file":  {guarded + "      fs: [{path: keys, as: /d}]", config.Options{}, `tool "api": the file grant "keys" exposes a secret`},
		"a secret granted by Adjust":    {guarded, mount("keys"), `tool "added": the file grant "keys" exposes a secret`},
		"the store granted by Adjust":   {guarded, mount("state"), "exposes the key-value store"},
		"a variable granted by Adjust":  {guarded, granting(registry.Grants{Env: map[string]string{"T": "hunter2-token"}}), "holds the secret"},
		"an engine that is missing":     {"engine: wasmtime", config.Options{}, `set config.Options.Engines["wasmtime"]`},
		"a database that has no opener": {"catalog: postgres://me:hunter2@127.0.0.1/db", config.Options{}, "set config.Options.DatabaseCatalog"},
		"a catalog that is missing":     {"catalog: typo.json", config.Options{}, "typo.json"},
		"what Adjust refuses":           {"", config.Options{Adjust: func(*registry.Options) error { return errors.New("not here") }}, "not here"},
		"a catalog file that Adjust replaces": {"catalog: patterns.json", config.Options{Adjust: func(opts *registry.Options) error {
			opts.Catalog = database{Reader: opts.Catalog}
			return nil
		}}, "Adjust may not replace it"},
	} {
		save(t, file, test.source)
		if _, err := config.Open(t.Context(), file, test.opts); err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v; want %s", name, err, test.want)
		}
	}
	t.Setenv("WASMTOOL_CONFIG", file)
	if _, err := config.Open(t.Context(), "", config.Options{}); err == nil || !strings.Contains(err.Error(), "path is empty") {
		t.Errorf("an empty path gives %v", err)
	}
}

func TestASuppliedEngineIsUsed(t *testing.T) {
	type named struct{ registry.Engine }
	inScratchDirectory(t)
	save(t, file, "engine: wasmtime")
	seen := errors.New("the engine was seen")
	_, err := config.Open(t.Context(), file, config.Options{
		Engines: map[string]registry.Engine{"wasmtime": named{}},
		Adjust: func(opts *registry.Options) error {
			if opts.Engine != (named{}) {
				return errors.New("another engine was chosen")
			}
			return seen
		},
	})
	if !errors.Is(err, seen) {
		t.Error(err)
	}
}

func TestCallsFollowTheFileAndNeverFail(t *testing.T) {
	host, nextReload := open(t, "tools: {a: {type: mock}}", config.Options{Adjust: func(opts *registry.Options) error {
		opts.Tools["added"] = registry.ToolSpec{Type: registry.TypeMock}
		return nil
	}})
	host.Watch(t.Context(), nil)
	var stop atomic.Bool
	var caller sync.WaitGroup
	defer caller.Wait()
	defer stop.Store(true)
	caller.Go(func() {
		for ; !stop.Load(); time.Sleep(time.Millisecond) {
			if err := call(t, host, "added"); err != nil {
				t.Errorf("during a reload: %v", err)
				return
			}
		}
	})

	save(t, file, "tools: {b: {type: mock}}")
	if err := errors.Join(nextReload(), call(t, host, "b")); err != nil || !errors.Is(call(t, host, "a"), abi.UnknownTool) {
		t.Errorf("after a change the tools are %q: %v", host.Registry().Tools(), err)
	}
	save(t, file, "tools: {c: {tipe: mock}}")
	if err := nextReload(); err == nil || !strings.Contains(err.Error(), "tipe") || call(t, host, "b") != nil {
		t.Errorf("a broken config gives %v, and leaves %q", err, host.Registry().Tools())
	}
}

func TestAReplacedRegistryStaysOpenForItsUsers(t *testing.T) {
	for _, last := range []string{"Acquire", "swap"} {
		t.Run(last, func(t *testing.T) {
			host, nextReload := open(t, "tools: {a: {type: mock}}", config.Options{})
			old, release := host.Acquire()
			unused := make(chan struct{})
			finish := map[string]func(){"Acquire": release, "swap": sync.OnceFunc(func() { close(unused) })}
			defer finish["swap"]()
			defer release() // a second release is harmless
			var swapped *registry.Registry
			host.Watch(t.Context(), func(reg *registry.Registry) <-chan struct{} { swapped = reg; return unused })
			save(t, file, "tools: {b: {type: mock}}")
			if err := nextReload(); err != nil || swapped != host.Registry() || swapped == old {
				t.Fatalf("the new registry was not handed over: %v", err)
			}
			for user, done := range finish {
				if user != last {
					done()
				}
			}
			time.Sleep(50 * time.Millisecond) // time for a wrong Close to happen
			if err := call(t, old, "a"); err != nil {
				t.Error(err)
			}
			finish[last]()
			waitUntilClosed(t, old)
		})
	}
}

func TestAnMCPServerGivesUpEachRegistry(t *testing.T) {
	host, nextReload := open(t, "tools: {a: {type: mock}}", config.Options{})
	old := host.Registry()
	host.Watch(t.Context(), mcpserver.New(old, mcpserver.Options{}).Swap)
	save(t, file, "tools: {b: {type: mock}}")
	if err := nextReload(); err != nil || !slices.Contains(host.Registry().Tools(), "b") {
		t.Fatal(host.Registry().Tools(), err)
	}
	waitUntilClosed(t, old)
}

func TestCloseReleasesEveryDatabaseOnce(t *testing.T) {
	const source = "catalog: postgres://127.0.0.1/db\n"
	var opened, closed atomic.Int32
	host, nextReload := open(t, source, config.Options{DatabaseCatalog: func(context.Context, string) (catalog.Reader, error) {
		opened.Add(1)
		return database{closed: []*atomic.Int32{&closed}}, nil
	}})
	host.Watch(t.Context(), nil)
	save(t, file, source+"tools: {a: {type: mock}}")
	if err := errors.Join(nextReload(), host.Close(), host.Close()); err != nil || opened.Load() != 2 || closed.Load() != 2 {
		t.Errorf("%d were opened and %d closed: %v", opened.Load(), closed.Load(), err)
	}
	if err := call(t, host, "a"); !errors.Is(err, abi.Unavailable) {
		t.Errorf("after Close a call gives %v", err)
	}
}
