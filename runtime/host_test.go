package runtime_test

import (
	"context"
	"errors"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/runtime"
)

func replying(t *testing.T, reply func() ([]byte, error)) *runtime.Tool {
	return newTool(t, runtime.Spec{Functions: probeFunction(func(context.Context, *capability.Call, []byte) ([]byte, error) { return reply() })})
}

func TestAHostFunctionGetsTheCallersContext(t *testing.T) {
	type key struct{}
	tool := newTool(t, runtime.Spec{Functions: probeFunction(func(ctx context.Context, call *capability.Call, request []byte) ([]byte, error) {
		if _, bounded := ctx.Deadline(); !bounded || ctx.Value(key{}) != "mine" || call.Tool != "t" {
			t.Errorf("got %v and %+v", ctx, call)
		}
		return slices.Clone(request), nil
	})})
	result, err := tool.Call(context.WithValue(t.Context(), key{}, "mine"), with("relay", `{"a":1}`))
	if err != nil || string(result.Output) != `{"a":1}` || result.HostCalls != 1 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestAFunctionThatWasNotGrantedIsDenied(t *testing.T) {
	tool := newTool(t, runtime.Spec{})
	wantFailure(t, tool, with("relay", "{}"), abi.Denied, "host.probe", "must grant")
	if got := eventsOf(t, tool, with("relay", "{}"), runtime.EventRefusal); len(got) != 1 || got[0].Function != "host.probe" {
		t.Errorf("got %+v", got)
	}
}

func TestStartUpCannotUseAGrantedFunction(t *testing.T) {
	spec := startingWith(t, "h")
	spec.Functions = probeFunction(func(context.Context, *capability.Call, []byte) ([]byte, error) {
		t.Error("start-up reached the function")
		return nil, nil
	})
	if startedAs(t, newTool(t, spec), "denied") != "1" {
		t.Error("start-up got no error")
	}
}

func TestHostFunctionFailures(t *testing.T) {
	private := errors.New("/home/me/private is broken")
	for code, reply := range map[abi.Code]func() ([]byte, error){
		abi.Unavailable: func() ([]byte, error) { return nil, private },
		abi.Busy:        func() ([]byte, error) { return nil, &abi.Error{Code: abi.Busy, Message: "later", Cause: private} },
		abi.Internal:    func() ([]byte, error) { panic(private) },
	} {
		tool := replying(t, reply)
		failure := wantFailure(t, tool, with("relay", "{}"), code)
		if strings.Contains(failure.Message, "private") || !strings.Contains(failure.Cause.Error(), "private") {
			t.Errorf("%s: message %q, cause %v", code, failure.Message, failure.Cause)
		}
		wantN(t, tool, withN("mark", 1), unmarked)
	}
	wantFailure(t, replying(t, func() ([]byte, error) { return []byte(`{"a":1,"a":2}`), nil }), with("relay", "{}"), abi.Internal)
	// A guest cannot swallow a fault of the host.
	wantFailure(t, replying(t, func() ([]byte, error) { panic("broken") }), with("claim", `{"output":{}}`), abi.Internal)
}

func TestAHostFunctionsErrorAlwaysHasACode(t *testing.T) {
	tool := replying(t, func() ([]byte, error) { return nil, &abi.Error{Message: "no code"} })
	wantFailure(t, tool, with("relay", "{}"), abi.Unavailable, "no code")
	wantFailure(t, replying(t, func() ([]byte, error) { return nil, abi.Code("") }), with("relay", "{}"), abi.Unavailable)
}

func TestAHostFunctionMayReturnItsRequest(t *testing.T) {
	echo := probeFunction(func(_ context.Context, _ *capability.Call, request []byte) ([]byte, error) { return request, nil })
	tool := newTool(t, runtime.Spec{Module: testenv.Module(t, "awkward"), Functions: echo})
	if output := mustCall(t, tool, with("echo", "")).Output; string(output) != `{"a":"0123456789"}` {
		t.Errorf("got %s", output)
	}
}

func TestAHostFunctionSeesOnlyWellFormedRequests(t *testing.T) {
	tool := replying(t, func() ([]byte, error) { return nil, errors.New("reached") })
	for _, request := range []string{`{"a":1,"\u0061":2}`, `[1]`, `{"a":`} {
		wantFailure(t, tool, with("relay", request), abi.InvalidInput, "host.probe")
	}
}

func TestTheDeadlineEndsAHostFunction(t *testing.T) {
	tool := newTool(t, runtime.Spec{Functions: newTurnstile().functions(), Limits: runtime.Limits{Timeout: 200 * time.Millisecond}})
	wantFailure(t, tool, with("claim", `{"output":{}}`), abi.Timeout)
}

func TestHostFunctionsHearTheOutcome(t *testing.T) {
	var heard []bool
	var commit error
	exits := false
	tool := newTool(t, runtime.Spec{Functions: probeFunction(func(_ context.Context, call *capability.Call, _ []byte) ([]byte, error) {
		call.OnEnd(func(succeeded bool) error {
			heard = append(heard, succeeded)
			return commit
		})
		return nil, nil
	})})
	request := with("relay", "{}")
	mustCall(t, tool, request)
	wantFailure(t, tool, with("claim", `{"error":{"code":"mine"}}`), abi.ToolError)
	commit = abi.Errorf(abi.Busy, "conflict")
	wantFailure(t, tool, request, abi.Busy, "conflict")

	request.Accept = func([]byte) error {
		if exits {
			goruntime.Goexit()
		}
		return abi.Errorf(abi.InvalidOutput, "refused")
	}
	wantFailure(t, tool, request, abi.InvalidOutput)
	exits = true
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = tool.Call(t.Context(), request)
	}()
	<-done
	if want := []bool{true, false, true, false, false}; !slices.Equal(heard, want) {
		t.Errorf("heard %v, want %v", heard, want)
	}
}
