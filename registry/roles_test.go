package registry_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/registry"
)

type roles = map[string]registry.Role

// century is a period that does not end during a test.
const century = 100 * 365 * 24 * time.Hour

func as(t *testing.T, name string, held ...string) context.Context {
	return capability.WithCaller(t.Context(), capability.Caller{Name: name, Tenant: "acme", Roles: held})
}

func errorOf(ctx context.Context, reg *registry.Registry, uses, with string) error {
	_, _, err := reg.CallJSON(ctx, uses, []byte(with))
	return err
}

// succeeding returns how many of 20 calls side by side are not rate_limited.
func succeeding(ctx context.Context, t *testing.T, reg *registry.Registry, uses, with string) int {
	var succeeded atomic.Int32
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() {
			if err := errorOf(ctx, reg, uses, with); err == nil {
				succeeded.Add(1)
			} else if !errors.Is(err, abi.RateLimited) || !strings.Contains(err.Error(), "try again") {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	return int(succeeded.Load())
}

func TestRolesDenyWhatTheyDoNotName(t *testing.T) {
	redirect := func(ctx context.Context, call *registry.Call, next func(context.Context) error) error {
		if strings.Contains(string(call.With), "redirect") {
			call.Uses = "tool.pay.run"
		}
		return next(ctx)
	}
	reg := open(t, registry.Options{Tools: tools{"pay": guarded}, Roles: roles{"reader": {Tools: []string{"pay.look"}}}, Steps: []registry.Step{redirect}})
	ada := as(t, "ada", "reader", "not-configured")
	_ = wantFailure(t, errorOf(ada, reg, "tool.pay.lok", `{}`), abi.Denied, `did you mean "look"`)
	_ = wantFailure(t, errorOf(ada, reg, "tool.pay.look", `{"redirect":true}`), abi.Denied, `allows "pay.run"`)
	_ = wantFailure(t, errorOf(t.Context(), reg, "tool.pay.look", `{}`), abi.Denied, "needs a caller")
	if reg.Lists(t.Context(), "tool.pay.look") || !reg.Lists(ada, "tool.pay.look") {
		t.Error("the operation should be listed for ada, and not for nobody")
	}
	_ = wantFailure(t, errorOf(ada, open(t, registry.Options{Roles: roles{}}), "tool.native.echo", `{}`), abi.Denied, "no role")
}

func TestMistakesInARoleAreRefused(t *testing.T) {
	for want, role := range map[string]registry.Role{
		`did you mean "native"`: {Tools: []string{"nativ"}},
		"its rate":              {Rate: registry.Rate{Calls: 5}},
		"its spend":             {Spend: registry.Spend{USD: 5}},
	} {
		if _, err := registry.New(registry.Options{Roles: roles{"r": role}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRatesAreForEachCallerAndCountInnerCalls(t *testing.T) {
	opts := registry.Options{Tools: tools{"ok": answersOK, "script": caller("tools.call_many", "ok")}, Roles: roles{
		"slow": {Tools: []string{"*"}, Rate: registry.Rate{Calls: 3, Per: time.Hour}},
		"twin": {Tools: []string{"*"}, Rate: registry.Rate{Calls: 3, Per: time.Hour}},
		"fast": {Tools: []string{"ok"}, Rate: registry.Rate{Calls: 7, Per: time.Hour}},
		"free": {Tools: []string{"ok"}},
		"echo": {Tools: []string{"native"}},
	}}
	reg := open(t, opts)
	for held, want := range map[string]int{"slow": 3, "slow fast": 7, "slow free": 20, "slow echo": 3, "slow twin": 3} {
		if got := succeeding(as(t, held, strings.Fields(held)...), t, reg, "tool.ok.run", `{}`); got != want {
			t.Errorf("with the roles %s, %d calls ran; want %d", held, got, want)
		}
	}
	_ = wantFailure(t, errorOf(as(t, "slow twin", "twin", "slow"), reg, "tool.ok.run", `{}`), abi.RateLimited, "3 calls in 1h; try again in ")
	output, _, err := reg.CallJSON(as(t, "ada", "slow"), "tool.script.run", []byte(repeated(through("ok"), 5)))
	if err != nil || strings.Count(string(output), `"rate_limited"`) != 3 {
		t.Errorf("a script and five inner calls: got %s, %v", output, err)
	}
	derived, err := reg.Derive(opts)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = derived.Close() }()
	_ = wantFailure(t, errorOf(as(t, "ada", "slow"), derived, "tool.ok.run", `{}`), abi.RateLimited, "")
}

func TestSpendCountsWhatRanOnceAndIsNeverPassed(t *testing.T) {
	paid, asking, script := answersOK, guarded, caller("tools.call", "paid")
	paid.CostUSD, asking.CostUSD, script.CostUSD = 0.1, 0.1, 0.05
	reg := open(t, registry.Options{
		Tools: tools{"paid": paid, "asking": asking, "script": script, "free": answersOK, "mock": {Type: registry.TypeMock}},
		Roles: roles{"r": {Tools: []string{"*"}, Spend: registry.Spend{USD: 0.3, Per: century}}},
		Mock:  registry.MockExecutor{Resp: registry.ToolCallResponse{Meta: registry.ToolCallMeta{CostUSD: 0.2}}},
	})
	ada, bob, eve := as(t, "ada", "r"), as(t, "bob", "r"), as(t, "eve", "r")
	_ = wantFailure(t, errorOf(ada, reg, "tool.asking.run", `{}`), abi.Denied, "approval")
	_ = wantFailure(t, errorOf(ada, reg, "tool.paid.run", `[]`), abi.InvalidInput, "")
	if err := errors.Join(errorOf(bob, reg, "tool.script.run", through("paid")), errorOf(eve, reg, "tool.mock.run", `{}`)); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]int{"ada": 3, "bob": 1, "eve": 1} {
		if got := succeeding(as(t, name, "r"), t, reg, "tool.paid.run", `{}`); got != want {
			t.Errorf("%s could pay for %d calls; want %d", name, got, want)
		}
	}
	if err := errorOf(ada, reg, "tool.free.run", `{}`); err != nil {
		t.Errorf("a free call past the spend: %v", err)
	}
}

type brokenLedger struct{}

func (brokenLedger) Charge(context.Context, registry.Charge) (bool, error) {
	return true, errors.New("db.internal is down")
}

func TestACallWhoseSpendCannotBeRecordedDoesNotRun(t *testing.T) {
	reg := open(t, registry.Options{
		Tools: tools{"paid": {Type: registry.TypeMock, CostUSD: 1}}, Ledger: brokenLedger{},
		Roles: roles{"r": {Tools: []string{"*"}, Spend: registry.Spend{USD: 5, Per: time.Hour}}},
	})
	if failure := wantFailure(t, errorOf(as(t, "ada", "r"), reg, "tool.paid.run", `{}`), abi.Unavailable, "did not run"); strings.Contains(failure.Message, "db.internal") {
		t.Errorf("the caller is told: %s", failure.Message)
	}
}
