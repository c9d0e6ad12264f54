package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/runtime"
)

func newRuntime(t testing.TB, config runtime.Config) *runtime.Runtime {
	t.Helper()
	if config.Engine == nil {
		config.Engine = testenv.Engine()
	}
	r, err := runtime.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := r.Close(); err != nil {
			t.Error(err)
		}
		if stats := r.Stats(); stats != (runtime.Stats{}) {
			t.Errorf("after Close: %+v", stats)
		}
	})
	return r
}

// add adds the spec, whose module is testdata/wasm/probe.wat unless it has one.
func add(t testing.TB, r *runtime.Runtime, spec runtime.Spec) *runtime.Tool {
	t.Helper()
	if spec.Module == nil && spec.ModuleFile == "" {
		spec.Module = testenv.Module(t, "probe")
	}
	spec.Name = "t"
	tool, err := r.Add(spec)
	if err != nil {
		t.Fatal(err)
	}
	return tool
}

// What the operations of probe.wat answer in a pristine instance.
const (
	unmarked       = 0                     // mark gives the last call's n
	initialPages   = 4                     // grow gives the size before it grew
	initialGlobals = 1 + 2 + 3 + 4 + 5 + 6 // globals gives their sum, and then changes them
	// table gives the size of a table, plus one while its first entry is null. It
	// then fills that entry and grows the table by n.
	initialTable = 2
	wasiSuccess  = 0 // closeStdout gives the errno of fd_close
	notGrown     = 0 // growOrNot gives 1 if memory grew by n pages
)

func newTool(t testing.TB, spec runtime.Spec) *runtime.Tool {
	t.Helper()
	return add(t, newRuntime(t, runtime.Config{}), spec)
}

func withN(operation string, n int) runtime.Request {
	return runtime.Request{Operation: operation, With: fmt.Appendf(nil, `{"n":%d}`, n)}
}

func with(operation, arguments string) runtime.Request {
	return runtime.Request{Operation: operation, With: []byte(arguments)}
}

func mustCall(t testing.TB, tool *runtime.Tool, request runtime.Request) runtime.Result {
	t.Helper()
	result, err := tool.Call(t.Context(), request)
	if err != nil {
		t.Fatalf("%s: %v", request.Operation, err)
	}
	return result
}

func wantN(t testing.TB, tool *runtime.Tool, request runtime.Request, want int64) {
	t.Helper()
	if output := mustCall(t, tool, request).Output; gjson.GetBytes(output, "n").Int() != want {
		t.Fatalf("%s %s gave %s, want %d", request.Operation, request.With, output, want)
	}
}

func wantError(t testing.TB, err error, code abi.Code, says ...string) abi.Error {
	t.Helper()
	failure, ok := errors.AsType[*abi.Error](err)
	if !ok || failure.Code != code || !errors.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
	for _, words := range says {
		if !strings.Contains(failure.Message, words) {
			t.Errorf("%q does not say %q", failure.Message, words)
		}
	}
	return *failure
}

func wantFailure(t testing.TB, tool *runtime.Tool, request runtime.Request, code abi.Code, says ...string) abi.Error {
	t.Helper()
	_, err := tool.Call(t.Context(), request)
	return wantError(t, err, code, says...)
}

func probeFunction(f capability.Func) capability.Set { return capability.Set{"host.probe": f} }

// turnstile is a host function that holds each call until it is let through.
type turnstile struct{ arrived, pass chan struct{} }

func newTurnstile() turnstile {
	return turnstile{make(chan struct{}, 4096), make(chan struct{})}
}

func (s turnstile) functions() capability.Set {
	return probeFunction(func(ctx context.Context, _ *capability.Call, _ []byte) ([]byte, error) {
		s.arrived <- struct{}{}
		select {
		case <-s.pass:
		case <-ctx.Done():
		}
		return nil, nil
	})
}

// goCall makes a call on another goroutine.
func goCall(ctx context.Context, tool *runtime.Tool, request runtime.Request) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := tool.Call(ctx, request)
		done <- err
	}()
	return done
}

// eventually waits for a state that another goroutine is sure to reach. If that
// takes a minute it panics, which shows what every goroutine is doing.
func eventually(reached func() bool) {
	for giveUp := time.Now().Add(time.Minute); !reached(); {
		if time.Now().After(giveUp) {
			debug.SetTraceback("all")
			panic("the awaited state was not reached")
		}
		time.Sleep(time.Millisecond)
	}
}

// patient keeps a slow machine from failing tests that are not about time.
var patient = runtime.Limits{Timeout: time.Hour}
