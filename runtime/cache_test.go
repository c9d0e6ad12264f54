package runtime_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/runtime"
)

// compilesWith gets a right answer from a new runtime, and reports whether it had to compile.
func compilesWith(t *testing.T, dir string, e engine.Engine) bool {
	t.Helper()
	w := &watched{Engine: e}
	tool := add(t, newRuntime(t, runtime.Config{Engine: w, CacheDir: dir}), runtime.Spec{})
	wantN(t, tool, withN("globals", 0), initialGlobals)
	wantN(t, tool, withN("count", 12345), 12345)
	return w.compiles.Load() > 0
}

func onlyEntry(t *testing.T, dir string) string {
	t.Helper()
	entries, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	if len(entries) != 1 {
		t.Fatalf("the cache holds %v", entries)
	}
	return entries[0]
}

func TestADamagedCacheEntryIsCompiledAgain(t *testing.T) {
	dir, e := t.TempDir(), testenv.Engine()
	if !compilesWith(t, dir, e) || compilesWith(t, dir, e) {
		t.Fatal("the second runtime did not use what the first compiled")
	}
	entry, random := onlyEntry(t, dir), rand.New(rand.NewPCG(1, 2))
	for round := range 12 {
		content, err := os.ReadFile(entry)
		if err != nil {
			t.Fatal(err)
		}
		if at := random.IntN(len(content)); round%2 == 0 {
			content = content[:at]
		} else {
			content[at] ^= 1 << random.IntN(8)
		}
		if err := os.WriteFile(entry, content, 0o600); err != nil {
			t.Fatal(err)
		}
		if !compilesWith(t, dir, e) || compilesWith(t, dir, e) {
			t.Fatalf("round %d: the damaged entry was used, or not replaced", round)
		}
	}
}

// foreign stores native code that the engine will not know, as another version would.
type foreign struct{ engine.Engine }

func (f foreign) Compile(source engine.Source) (engine.Module, []byte, error) {
	module, native, err := f.Engine.Compile(source)
	for at := 32; at < 96; at++ {
		native[at]++
	}
	return module, native[:128], err
}

func TestCodeFromAnotherEngineVersionIsCompiledAgain(t *testing.T) {
	dir, e := t.TempDir(), testenv.Engine()
	compilesWith(t, dir, foreign{e})
	if !compilesWith(t, dir, e) || compilesWith(t, dir, e) {
		t.Error("the foreign entry was used, or not replaced")
	}
}

func TestAnUnusableCacheCostsACompileAndOneWarning(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(file, "cache")
	if !compilesWith(t, dir, testenv.Engine()) {
		t.Error("nothing could have been cached")
	}
	r := newRuntime(t, runtime.Config{CacheDir: dir})
	var heard, listed []string
	for _, module := range []string{"probe", "probe", "command"} {
		info, err := add(t, r, runtime.Spec{Module: testenv.Module(t, module)}).Load(t.Context(), func(e runtime.Event) {
			if e.Kind == runtime.EventWarning {
				heard = append(heard, e.Message)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		listed = append(listed, info.Warnings...)
	}
	if len(heard) != 1 || !slices.Equal(heard, listed) || !strings.Contains(heard[0], "WASMTOOL_CACHE") {
		t.Errorf("the events were %q, and the warnings %q", heard, listed)
	}
}

func TestProcessesShareACache(t *testing.T) {
	const variable = "WASMTOOL_TEST_SHARED_CACHE"
	if dir := os.Getenv(variable); dir != "" {
		compilesWith(t, dir, testenv.Engine())
		return
	}
	dir := t.TempDir()
	done := make(chan error)
	for range 3 {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+dir)
		go func() { done <- child.Run() }()
	}
	for range 3 {
		if err := <-done; err != nil {
			t.Error(err)
		}
	}
	if onlyEntry(t, dir); compilesWith(t, dir, testenv.Engine()) {
		t.Error("the entry that they left is not usable")
	}
}
