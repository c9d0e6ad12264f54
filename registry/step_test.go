package registry_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/registry"
)

type next = func(context.Context) error

func ExampleStep() {
	noEcho := func(ctx context.Context, call *registry.Call, next func(context.Context) error) error {
		tool, operation, _ := registry.ParseUses(call.Uses)
		if tool == "native" && operation == "echo" {
			return abi.Errorf(abi.Denied, "echo is switched off here")
		}
		return next(ctx)
	}
	reg, err := registry.New(registry.Options{Steps: []registry.Step{noEcho}})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = reg.Close() }()

	_, _, err = reg.CallJSON(context.Background(), "tool.native.echo", nil)
	fmt.Println(abi.CodeOf(err))
	// Output: denied
}

// openStepped gives the tool t, whose operation run takes a limit and answers with
// its request, and the mock m.
func openStepped(t *testing.T, opts registry.Options, steps ...registry.Step) *registry.Registry {
	t.Helper()
	g := guest{operations: `{"name":"run","inputSchema":` + limitSchema + `}`}
	opts.Steps, opts.Tools = steps, map[string]registry.ToolSpec{"t": {Module: g.wasm()}, "m": {Type: registry.TypeMock}}
	return open(t, opts)
}

func TestStepsWrapEveryCallInOrder(t *testing.T) {
	var seen []string
	note := func(name string) registry.Step {
		return func(ctx context.Context, call *registry.Call, next next) error {
			seen = append(seen, name+" "+string(call.With))
			err := next(ctx)
			seen = append(seen, name+" "+string(abi.CodeOf(err)))
			return err
		}
	}
	steps := []registry.Step{note("a"), note("b")}
	reg := openStepped(t, registry.Options{}, steps...)
	steps[0] = nil // the registry has its own copy

	_, _ = reg.Call(t.Context(), registry.ToolCallRequest{Uses: "tool.t.run", With: map[string]any{"limit": 1}})
	_, _, _ = reg.CallJSON(t.Context(), "nonsense", []byte("{}"))
	want := []string{`a {"limit":1}`, `b {"limit":1}`, "b ", "a ", "a {}", "b {}", "b invalid_uses", "a invalid_uses"}
	if !slices.Equal(seen, want) {
		t.Errorf("got %q, want %q", seen, want)
	}
}

func TestAStepsErrorGetsACodeAndIsAudited(t *testing.T) {
	cause := errors.New("the policy server is down")
	for want, refusal := range map[abi.Code]error{abi.Denied: abi.Errorf(abi.Denied, "no"), abi.Busy: abi.Busy, abi.Internal: cause} {
		var records bytes.Buffer
		reg := openStepped(t, registry.Options{Audit: slog.New(slog.NewJSONHandler(&records, nil))},
			func(ctx context.Context, _ *registry.Call, next next) error { return errors.Join(next(ctx), refusal) })
		output, _, err := reg.CallJSON(t.Context(), "tool.t.run", []byte(`{"limit":1}`))
		failure, _ := errors.AsType[*registry.Error](err)
		if failure == nil || failure.Code != want || failure.Tool != "t" || !errors.Is(err, refusal) || output != nil {
			t.Errorf("got %s and %#v, want %s", output, err, want)
		}
		if !strings.Contains(records.String(), `"outcome":"`+string(want)) {
			t.Errorf("the record is %s", &records)
		}
	}
}

func TestAStepCanJudgeTheRepairedArguments(t *testing.T) {
	var judged []byte
	reg := openStepped(t, registry.Options{}, func(ctx context.Context, call *registry.Call, next next) (err error) {
		if judged, err = call.Arguments(ctx); err != nil {
			return err
		}
		return next(ctx)
	})
	output, _, err := reg.CallJSON(t.Context(), "tool.t.run", []byte(`{"limit":"20"}`))
	if err != nil || string(judged) != `{"limit":20}` || !bytes.Contains(output, judged) {
		t.Errorf("the step saw %s, and the tool %s (%v)", judged, output, err)
	}
	if _, _, err = reg.CallJSON(t.Context(), "tool.t.run", []byte(`{"limit":"many"}`)); !errors.Is(err, abi.InvalidInput) || judged != nil {
		t.Errorf("got %s and %v", judged, err)
	}
}

func TestAStepsChangesReachAMockAndItsCaller(t *testing.T) {
	mock := registry.MockExecutor{Fn: func(_ context.Context, req registry.ToolCallRequest) (registry.ToolCallResponse, error) {
		return registry.ToolCallResponse{Output: req.With}, nil
	}}
	reg := openStepped(t, registry.Options{Mock: mock}, func(ctx context.Context, call *registry.Call, next next) error {
		call.With = []byte(`{"a":"changed"}`)
		err := next(ctx)
		call.Output = bytes.ToUpper(call.Output)
		return err
	})
	resp, err := reg.Call(t.Context(), registry.ToolCallRequest{Uses: "tool.m.any", With: map[string]any{"a": "original"}})
	if err != nil || resp.Output["A"] != "CHANGED" {
		t.Errorf("got %v and %v", resp.Output, err)
	}
}

func TestAStepsOwnAnswerIsChecked(t *testing.T) {
	for _, test := range []struct {
		output, content, want string
		code                  abi.Code
	}{
		{output: `{"cached":true}`, content: `[]`, want: `{"cached":true}`},
		{want: `{}`},
		{output: `[1]`, code: abi.InvalidOutput},
		{output: `{}`, content: `{`, code: abi.InvalidOutput},
	} {
		reg := openStepped(t, registry.Options{}, func(_ context.Context, call *registry.Call, _ next) error {
			call.Output, call.Content = []byte(test.output), []byte(test.content)
			return nil
		})
		if output, _, err := reg.CallJSON(t.Context(), "tool.t.run", nil); string(output) != test.want || abi.CodeOf(err) != test.code {
			t.Errorf("%+v: got %s and %v", test, output, err)
		}
	}
}

func TestANilStepIsRefused(t *testing.T) {
	if _, err := registry.New(registry.Options{Steps: []registry.Step{nil}}); err == nil || !strings.Contains(err.Error(), "nil") {
		t.Errorf("got %v", err)
	}
}

func TestCloseLetsACallInAStepFinish(t *testing.T) {
	var reg *registry.Registry
	var closing sync.WaitGroup
	reg = openStepped(t, registry.Options{}, func(ctx context.Context, _ *registry.Call, next next) error {
		closing.Go(func() { _ = reg.Close() })
		for err := error(nil); err == nil; { // until Close has begun
			_, err = reg.Describe(ctx, "m")
		}
		return next(ctx)
	})
	if _, _, err := reg.CallJSON(t.Context(), "tool.t.run", nil); err != nil {
		t.Errorf("a call that began before Close: %v", err)
	}
	closing.Wait()
}

func TestNoStepRunsAfterClose(t *testing.T) {
	reg := openStepped(t, registry.Options{}, func(context.Context, *registry.Call, next) error {
		t.Error("the step ran")
		return nil
	})
	_ = reg.Close()
	if _, _, err := reg.CallJSON(t.Context(), "tool.m.x", nil); !errors.Is(err, abi.Unavailable) {
		t.Errorf("got %v, want unavailable", err)
	}
}

func TestAStepCanNeitherCrashTheHostNorBlindTheAudit(t *testing.T) {
	var records bytes.Buffer
	reg := open(t, registry.Options{
		Audit: slog.New(slog.NewJSONHandler(&records, nil)),
		Tools: tools{"t": {Module: guest{relay: "kv.get"}.wasm()}},
		Steps: []registry.Step{func(ctx context.Context, call *registry.Call, next next) error {
			call.Request = registry.Request{Uses: call.Uses}
			panic(next(ctx))
		}},
	})
	if _, _, err := reg.CallJSON(t.Context(), "tool.t.run", nil); !errors.Is(err, abi.Internal) || !strings.Contains(records.String(), `"name":"kv.get"`) {
		t.Errorf("got %v and the record %s", err, &records)
	}
}
