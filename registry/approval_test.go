package registry_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/registry"
)

// guarded is a tool that answers with its request, once that is approved.
var guarded = registry.ToolSpec{
	Module:     guest{operations: `{"name":"run","inputSchema":{"type":"object","properties":{"n":{"type":"integer"}}}},{"name":"look"}`}.wasm(),
	Operations: map[string]registry.OperationSpec{"run": {Approve: true}},
}

func answers(approved bool, err error) registry.Approver {
	return func(context.Context, registry.Approval) (bool, error) { return approved, err }
}

func TestExactlyTheApprovedArgumentsRunAndOnlyOnce(t *testing.T) {
	var asked []string
	var audit bytes.Buffer
	with := make([]byte, 0, 20)
	reg := open(t, registry.Options{
		Tools: tools{"pay": guarded}, Audit: slog.New(slog.NewJSONHandler(&audit, nil)),
		Approver: func(_ context.Context, request registry.Approval) (bool, error) {
			asked = append(asked, request.Caller.Name+" "+request.Uses+" "+string(request.With))
			copy(request.With, `{"n":9}`)
			copy(with, `{"n":8}  `)
			return len(asked) < 3, nil
		},
	})
	ctx := as(t, "ada")
	for _, sent := range []string{`{"n":"5"}`, `{"n":5}`} {
		with = append(with[:0], sent...)
		if output, _, err := reg.CallJSON(ctx, " tool.pay.run ", with); err != nil || !bytes.Contains(output, []byte(`{"n":5}`)) {
			t.Errorf("%s: got %s, %v", sent, output, err)
		}
	}
	_ = wantFailure(t, errorOf(ctx, reg, "tool.pay.run", `{"n":5}`), abi.Denied, "was not approved")
	_ = wantFailure(t, errorOf(ctx, reg, "tool.pay.run", `{"n":"many"}`), abi.InvalidInput, "")
	if err := errorOf(ctx, reg, "tool.pay.look", `{}`); err != nil {
		t.Error(err)
	}
	if got := strings.Join(asked, ";") + ";"; got != strings.Repeat(`ada tool.pay.run {"n":5};`, 3) {
		t.Errorf("asked: %s", got)
	}
	if strings.Count(audit.String(), `"approved":true`) != 2 || strings.Count(audit.String(), `"caller":"ada","tenant":"acme"`) != 5 {
		t.Errorf("the audit:\n%s", &audit)
	}
}

func TestAMocksArgumentsAreRepairedBeforeTheyAreApproved(t *testing.T) {
	described := registry.OperationSpec{Approve: true, InputSchema: []byte(`{"type":"object","properties":{"n":{"type":"integer"}}}`)}
	reg := open(t, registry.Options{
		Tools: tools{"pay": {Type: registry.TypeMock, Operations: map[string]registry.OperationSpec{"run": described}}},
		Approver: func(_ context.Context, request registry.Approval) (bool, error) {
			return string(request.With) == `{"n":5}`, nil
		},
		Mock: registry.MockExecutor{Fn: func(_ context.Context, req registry.ToolCallRequest) (registry.ToolCallResponse, error) {
			return registry.ToolCallResponse{Output: req.With}, nil
		}},
	})
	wantOutput(t, reg, "tool.pay.run", `{"n":"5"}`, `{"n":5}`)
}

func TestACallThatCannotBeApprovedDoesNotRun(t *testing.T) {
	reg := open(t, registry.Options{Tools: tools{"pay": guarded, "script": caller("tools.call", "pay")}})
	for _, c := range []struct {
		approver registry.Approver
		code     abi.Code
		message  string
	}{
		{nil, abi.Denied, "nobody to ask"},
		{answers(false, nil), abi.Denied, "not approved"},
		{answers(true, errors.New("chat.internal is down")), abi.Denied, "asking for it failed"},
		{func(context.Context, registry.Approval) (bool, error) { panic("a bug") }, abi.Internal, ""},
	} {
		ctx := registry.WithApprover(t.Context(), c.approver)
		_ = wantFailure(t, errorOf(ctx, reg, "tool.pay.run", `{}`), c.code, c.message)
		_ = wantFailure(t, errorOf(ctx, reg, "tool.script.run", through("pay")), c.code, c.message)
	}
	strict := open(t, registry.Options{Tools: tools{"pay": guarded}, Approver: answers(false, nil)})
	_ = wantFailure(t, errorOf(registry.WithApprover(t.Context(), answers(true, nil)), strict, "tool.pay.run", `{}`), abi.Denied, "not approved")
}

func TestWaitingForApprovalUsesNoTimeAndNoSlot(t *testing.T) {
	const limit = 400 * time.Millisecond
	var reg *registry.Registry
	reg = open(t, registry.Options{
		Limits: registry.Limits{Timeout: limit},
		Tools: tools{
			"pay": guarded, "outer": caller("tools.call", "many"), "many": caller("tools.call_many", "pay", "spin"),
			"spin": {Module: guest{spin: true}.wasm(), Limits: registry.Limits{Timeout: time.Hour}, Operations: guarded.Operations},
		},
		Approver: func(_ context.Context, request registry.Approval) (bool, error) {
			if request.Via != "many" {
				t.Errorf("the call came via %q", request.Via)
			}
			if request.Uses == "tool.pay.run" {
				time.Sleep(limit + limit/4)
				if stats := reg.Stats(); stats.Running > 2 { // the two outer calls, which are parked
					t.Errorf("while waiting: %+v", stats)
				}
			}
			return true, nil
		},
	})
	wantOutput(t, reg, "tool.outer.run", `{"uses":"tool.many.run","with":`+batch(through("pay"))+`}`, `{"results":[{"output":{"operation":"run","with":{}}}]}`)
	// Once approved, an inner call is on the outer one's time again.
	_ = wantFailure(t, callError(t, reg, "tool.many.run", batch(through("spin"))), abi.Timeout, "")
}

func TestOneCallerCannotPileUpQuestions(t *testing.T) {
	const limit = 64
	asked, ended := make(chan struct{}), make(chan error)
	reg := open(t, registry.Options{Tools: tools{"pay": guarded}, Approver: func(ctx context.Context, request registry.Approval) (bool, error) {
		if request.Caller.Name == "eve" {
			asked <- struct{}{}
			<-ctx.Done()
		}
		return true, nil
	}})
	eve, cancel := context.WithCancel(as(t, "eve"))
	for range limit {
		go func() { ended <- errorOf(eve, reg, "tool.pay.run", `{}`) }()
		<-asked
	}
	_ = wantFailure(t, errorOf(eve, reg, "tool.pay.run", `{}`), abi.Busy, "already waiting for approval")
	if err := errorOf(as(t, "ada"), reg, "tool.pay.run", `{}`); err != nil {
		t.Error(err)
	}
	cancel()
	for range limit {
		_ = wantFailure(t, <-ended, abi.Canceled, "waited for approval")
	}
}

func TestOneCallerCannotFillMemoryWithScriptsThatWaitForApproval(t *testing.T) {
	const limit = 8
	asked, agreed, ended := make(chan struct{}, 4*limit), make(chan struct{}), make(chan error, limit)
	reg := open(t, registry.Options{
		Tools: tools{"pay": guarded, "one": caller("tools.call", "pay"), "many": caller("tools.call_many", "pay")},
		Approver: func(_ context.Context, request registry.Approval) (bool, error) {
			if request.Via == "many" {
				asked <- struct{}{}
				<-agreed
			}
			return true, nil
		},
	})
	eve := as(t, "eve")
	for range limit { // a script counts once, though it has two questions
		go func() { ended <- errorOf(eve, reg, "tool.many.run", batch(through("pay"), through("pay"))) }()
		<-asked
		<-asked
	}
	refusal := errorOf(eve, reg, "tool.one.run", through("pay"))
	others := errors.Join(errorOf(as(t, "ada"), reg, "tool.one.run", through("pay")), errorOf(eve, reg, "tool.pay.run", `{}`))
	close(agreed)
	for range limit {
		others = errors.Join(others, <-ended)
	}
	if err := errors.Join(others, errorOf(eve, reg, "tool.one.run", through("pay"))); err != nil {
		t.Error(err)
	}
	_ = wantFailure(t, refusal, abi.Busy, "8 of your scripts")
}
