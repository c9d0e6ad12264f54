package runtime_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/runtime"
)

// watched counts the compiles that an engine really does, and can hold them up.
type watched struct {
	engine.Engine
	compiles atomic.Int32
	hold     chan struct{}
	held     atomic.Int32
}

func (w *watched) Compile(source engine.Source) (engine.Module, []byte, error) {
	if w.hold != nil && source.Native == nil {
		w.held.Add(1)
		<-w.hold
	}
	module, native, err := w.Engine.Compile(source)
	if native != nil {
		w.compiles.Add(1)
	}
	return module, native, err
}

func TestAModuleCompilesOnceHoweverManyWait(t *testing.T) {
	e := &watched{Engine: testenv.Engine(), hold: make(chan struct{})}
	r := newRuntime(t, runtime.Config{Engine: e})
	tools := []*runtime.Tool{add(t, r, runtime.Spec{}), add(t, r, runtime.Spec{})}

	// The caller that began the compile gives up; the compile goes on for the rest.
	ctx, cancel := context.WithCancel(t.Context())
	var events []runtime.EventKind
	_, err := tools[0].Load(ctx, func(event runtime.Event) {
		events = append(events, event.Kind)
		cancel()
	})
	wantError(t, err, abi.Canceled)
	if fmt.Sprint(events) != "[compile compiled]" {
		t.Errorf("got the events %v", events)
	}
	var calls []<-chan error
	for n := range 20 {
		calls = append(calls, goCall(t.Context(), tools[n%2], withN("mark", 1)))
	}
	close(e.hold)
	for _, done := range calls {
		if err := <-done; err != nil {
			t.Error(err)
		}
	}
	if n := e.compiles.Load(); n != 1 {
		t.Errorf("compiled %d times", n)
	}
}

func TestOnlyTwoModulesCompileAtOnce(t *testing.T) {
	dir, names := t.TempDir(), []string{"command", "startup", "awkward", "probe"}
	// After an upgrade of the engine, every module's entry is there and useless.
	old := newRuntime(t, runtime.Config{Engine: foreign{testenv.Engine()}, CacheDir: dir})
	for _, name := range names[1:] {
		mustLoad(t, add(t, old, runtime.Spec{Module: testenv.Module(t, name)}))
	}
	e := &watched{Engine: testenv.Engine(), hold: make(chan struct{})}
	r := newRuntime(t, runtime.Config{Engine: e, CacheDir: dir})
	defer func() { // the compiles write to the folder, so they must end before it is removed
		close(e.hold)
		for _, name := range names {
			mustLoad(t, add(t, r, runtime.Spec{Module: testenv.Module(t, name)}))
		}
	}()
	for _, name := range names {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := add(t, r, runtime.Spec{Module: testenv.Module(t, name)}).Load(ctx, func(runtime.Event) { cancel() })
		cancel()
		wantError(t, err, abi.Canceled)
	}
	eventually(func() bool { return e.held.Load() >= 2 })
	if held := e.held.Load(); held != 2 {
		t.Errorf("%d compiles began", held)
	}
}

func TestCloseEndsAStartUpThatNobodyNeeds(t *testing.T) {
	r, spec := newRuntime(t, runtime.Config{}), startingWith(t, "s")
	spec.Limits = patient
	ctx, cancel := context.WithCancel(t.Context())
	done := goCall(ctx, add(t, r, spec), with("run", ""))
	eventually(func() bool { return r.Stats().MemoryBytes > 0 })
	cancel()
	wantError(t, <-done, abi.Canceled) // the cleanup closes, and finds all memory released
}

func TestCloseDoesNotWaitForACompileThatNobodyNeeds(t *testing.T) {
	e := &watched{Engine: testenv.Engine(), hold: make(chan struct{})}
	defer close(e.hold)
	tool := add(t, newRuntime(t, runtime.Config{Engine: e}), runtime.Spec{})
	ctx, cancel := context.WithCancel(t.Context())
	_, err := tool.Load(ctx, func(runtime.Event) { cancel() })
	wantError(t, err, abi.Canceled)
	if err := tool.Close(); err != nil {
		t.Error(err)
	}
}

func TestModulesThatCannotLoad(t *testing.T) {
	probe, command := testenv.Module(t, "probe"), testenv.Module(t, "command")
	swap := func(module []byte, old, with string) runtime.Spec {
		return runtime.Spec{Module: bytes.Replace(module, []byte(old), []byte(with), 1)}
	}
	dir := t.TempDir()
	r := newRuntime(t, runtime.Config{})
	for says, spec := range map[string]runtime.Spec{
		"cut off":                       {Module: probe[:len(probe)/2]},
		"exports no function":           {Module: probe[:8]},
		"pinned":                        {Module: probe, SHA256: strings.Repeat("0", 64)},
		"absent.wasm cannot be read":    {ModuleFile: filepath.Join(dir, "absent.wasm")},
		"not a regular file":            {ModuleFile: dir},
		`did you mean "log.write"`:      swap(probe, "log.write", "log.wrote"),
		`"fd_clone", which is not`:      swap(probe, "fd_close", "fd_clone"),
		"but that function is":          swap(probe, "fd_write", "fd_close"),
		"speaks the guest ABI":          swap(probe, "wasmtool_v1", "wasmtool_v2"),
		"does not export wasmtool_call": swap(probe, "wasmtool_call", "wasmtool_cal_"),
		"does not export its memory":    swap(probe, "memory", "memoir"),
		`the operation "mark" twice`:    swap(probe, `"grow"`, `"mark"`),
		"not valid WebAssembly":         swap(command, "\x41\x03\x6c", "\x42\x03\x6c"),
		"built for the browser":         swap(command, "wasi_snapshot_preview1", "__wbindgen_placeholder"),
	} {
		tool := add(t, r, spec)
		for range 2 {
			if failure := wantFailure(t, tool, withN("mark", 0), abi.InvalidModule, says); strings.Contains(failure.Message, dir) {
				t.Errorf("%q holds a host path", failure.Message)
			}
		}
	}
	wantN(t, add(t, r, runtime.Spec{Module: probe, SHA256: fmt.Sprintf("%X", sha256.Sum256(probe))}), withN("mark", 1), unmarked)
}

func TestAModuleFileIsReadOnFirstUse(t *testing.T) {
	path := filepath.Join(t.TempDir(), "late.wasm")
	tool := newTool(t, runtime.Spec{ModuleFile: path})
	wantFailure(t, tool, withN("mark", 0), abi.InvalidModule)
	if err := os.WriteFile(path, testenv.Module(t, "probe"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantN(t, tool, withN("mark", 0), unmarked)
	wantFailure(t, tool, withN("nothing", 0), abi.UnknownOperation)
}

func TestBadSpecsAreRefused(t *testing.T) {
	r, module := newRuntime(t, runtime.Config{}), []byte{0}
	nothing := func(context.Context, *capability.Call, []byte) ([]byte, error) { return nil, nil }
	for says, spec := range map[string]runtime.Spec{
		"either a module": {},
		"negative":        {Module: module, Limits: runtime.Limits{Fuel: -1}},
		"hexadecimal":     {Module: module, SHA256: "abcd"},
		"catalog.put":     {Module: module, Functions: capability.Set{"catalog.put": nothing}},
		"log.write":       {Module: module, Functions: capability.Set{"log.write": nothing}},
		"A=B":             {Module: module, Env: map[string]string{"A=B": ""}},
	} {
		if _, err := r.Add(spec); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want an error that says %q", err, says)
		}
	}
}

func TestWASICommand(t *testing.T) {
	tool := newTool(t, runtime.Spec{Module: testenv.Module(t, "command"), Limits: runtime.Limits{Output: 100}})
	for input, want := range map[string]string{
		`{"a":1}`:                      `{"a":1}`,
		`{"rawInput":"plain\n"}`:       `{"text":"plain\n"}`,
		`{"rawInput":" {\"b\":2}\n"}`:  `{"b":2}`,
		`{"rawInput":"{not JSON"}`:     `{"text":"{not JSON"}`,
		`{"rawInput":""}`:              `{"text":""}`,
		`{"rawInput":"x","other":"y"}`: `{"rawInput":"x","other":"y"}`,
	} {
		if got := mustCall(t, tool, with("run", input)).Output; string(got) != want {
			t.Errorf("%s gave %s, want %s", input, got, want)
		}
	}
	if failure := wantFailure(t, tool, with("run", `{"rawInput":"!oops"}`), abi.ToolError, "status 3: !oops"); failure.ToolCode != "exit_3" {
		t.Errorf("got %+v", failure)
	}
	wantFailure(t, tool, with("run", `{"rawInput":"`+strings.Repeat("x", 200)+`"}`), abi.TooLarge, "output limit")
	// These 20 bytes take 120 in JSON.
	wantFailure(t, tool, with("run", `{"rawInput":"`+strings.Repeat(`\u0001`, 20)+`"}`), abi.TooLarge, "output limit")
}
