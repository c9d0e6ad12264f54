package runtime_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/runtime"
)

func onBothResetPaths(t *testing.T, test func(*testing.T, *runtime.Runtime)) {
	for _, portable := range []bool{false, true} {
		t.Run(fmt.Sprint("portable=", portable), func(t *testing.T) {
			test(t, newRuntime(t, runtime.Config{PortableReset: portable}))
		})
	}
}

func TestNoStateReachesTheNextCall(t *testing.T) {
	onBothResetPaths(t, func(t *testing.T, r *runtime.Runtime) {
		tool := add(t, r, runtime.Spec{})
		for range 3 {
			wantN(t, tool, withN("mark", 7), unmarked)
			wantN(t, tool, withN("globals", 0), initialGlobals)
			wantN(t, tool, withN("grow", 3), initialPages)
			wantN(t, tool, withN("grow", 5), initialPages)
			wantFailure(t, tool, withN("load", 4<<16), abi.Trap, "out of bounds")
			wantN(t, tool, withN("grow", 400), initialPages)
			wantN(t, tool, withN("table", 2), initialTable)
			wantN(t, tool, withN("segment", 0), 'x')
			wantN(t, tool, withN("closeStdout", 0), wasiSuccess)
			wantN(t, tool, withN("closeStdout", 0), wasiSuccess)
			wantFailure(t, tool, withN("markAndTrap", 9), abi.Trap)
		}
	})
}

func TestAnInstanceIsReusedUnlessItCannotBeReset(t *testing.T) {
	r := newRuntime(t, runtime.Config{})
	tool := add(t, r, runtime.Spec{})
	for _, c := range []struct {
		request runtime.Request
		idle    int
	}{
		{withN("mark", 1), 1}, {withN("divide", 0), 1}, {withN("descend", 10_000), 1},
		{withN("table", 1), 0}, {withN("segment", 0), 0}, {withN("grow", 400), 0},
	} {
		_, _ = tool.Call(t.Context(), c.request)
		if idle := r.Stats().IdleInstances; idle != c.idle {
			t.Errorf("after %s %s, %d instances are idle, want %d", c.request.Operation, c.request.With, idle, c.idle)
		}
	}
}

func startingWith(t *testing.T, mode string) runtime.Spec {
	spec := runtime.Spec{Module: testenv.Module(t, "startup")}
	if mode != "" {
		spec.Env = map[string]string{"MODE": mode}
	}
	return spec
}

func startedAs(t *testing.T, tool *runtime.Tool, field string) string {
	t.Helper()
	return gjson.GetBytes(mustCall(t, tool, with("run", "")).Output, field).String()
}

func mustLoad(t *testing.T, tool *runtime.Tool) *runtime.Info {
	t.Helper()
	info, err := tool.Load(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return info
}

func TestStartUpRunsInOrderAndIsInTheSnapshot(t *testing.T) {
	onBothResetPaths(t, func(t *testing.T, r *runtime.Runtime) {
		for mode, slow := range map[string]bool{"": false, "g": false, "r": true, "t": true} {
			tool := add(t, r, startingWith(t, mode))
			for range 3 {
				if steps := startedAs(t, tool, "steps"); steps != "siw" {
					t.Errorf("mode %q: start-up ran %q, want start, initialize, warm", mode, steps)
				}
			}
			info := mustLoad(t, tool)
			if (info.SlowReset != "") != slow {
				t.Errorf("mode %q: SlowReset is %q", mode, info.SlowReset)
			}
			if grown := info.SnapshotMemory > info.InitialMemory; grown != (mode == "g") {
				t.Errorf("mode %q: %+v", mode, info)
			}
		}
	})
}

func TestRandomBytesFromStartUpAreNeverReused(t *testing.T) {
	tool := newTool(t, startingWith(t, "r"))
	seen := map[string]bool{}
	for range 20 {
		seen[startedAs(t, tool, "random")] = true
	}
	if len(seen) != 20 {
		t.Errorf("20 calls saw %d seeds", len(seen))
	}
}

func TestASnapshotBelongsToOneTool(t *testing.T) {
	r := newRuntime(t, runtime.Config{})
	a, b := add(t, r, startingWith(t, "a")), add(t, r, startingWith(t, "b"))
	if got := startedAs(t, a, "mode") + startedAs(t, b, "mode") + startedAs(t, a, "mode"); got != "aba" {
		t.Errorf("the tools saw %q", got)
	}
}

func TestDescribeSeesNoGrant(t *testing.T) {
	if name := mustLoad(t, newTool(t, startingWith(t, "a"))).Manifest.Name; name != "-" {
		t.Errorf("the manifest shows the granted variable: %q", name)
	}
}

func TestStatefulKeepsMemoryUntilACallFails(t *testing.T) {
	onBothResetPaths(t, func(t *testing.T, r *runtime.Runtime) {
		tool := add(t, r, runtime.Spec{Stateful: true})
		wantN(t, tool, withN("mark", 1), unmarked)
		wantN(t, tool, withN("table", 1), initialTable)
		wantN(t, tool, withN("mark", 2), 1)
		wantFailure(t, tool, withN("divide", 0), abi.Trap)
		wantN(t, tool, withN("table", 5), initialTable)
		wantN(t, tool, withN("table", 0), 1+5) // the growth was kept
		wantN(t, tool, withN("mark", 3), unmarked)

		refused := withN("mark", 4)
		refused.Accept = func([]byte) error { return abi.Errorf(abi.InvalidOutput, "no") }
		wantFailure(t, tool, refused, abi.InvalidOutput)
		wantN(t, tool, withN("mark", 5), unmarked)
		wantFailure(t, tool, with("reply", `{"error":{"code":"mine"}}`), abi.ToolError)
		wantN(t, tool, withN("mark", 6), unmarked)
	})
}

func TestStatefulCallsTakeTurns(t *testing.T) {
	r, gate := newRuntime(t, runtime.Config{}), newTurnstile()
	tool := add(t, r, runtime.Spec{Stateful: true, Functions: gate.functions(), Limits: patient})
	first, second := goCall(t.Context(), tool, with("relay", "{}")), goCall(t.Context(), tool, with("relay", "{}"))
	<-gate.arrived
	eventually(func() bool { s := r.Stats(); return s.Running+s.Waiting == 2 })
	if stats := r.Stats(); stats.Running != 1 {
		t.Errorf("%+v", stats)
	}
	close(gate.pass)
	if a, b := <-first, <-second; a != nil || b != nil || r.Stats().IdleInstances != 1 {
		t.Errorf("%v, %v, %+v", a, b, r.Stats())
	}
}

func TestAStartUpThatWasCutShortLeavesNothing(t *testing.T) {
	tool := newTool(t, runtime.Spec{Module: testenv.Module(t, "awkward")})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := tool.Call(ctx, runtime.Request{Operation: "echo", OnEvent: func(event runtime.Event) {
		if event.Kind == runtime.EventLog {
			cancel()
		}
	}})
	wantError(t, err, abi.Canceled)
	wantFailure(t, tool, with("echo", ""), abi.Denied)
}

func TestAFaultOfTheHostDropsTheInstance(t *testing.T) {
	r := newRuntime(t, runtime.Config{})
	request := withN("mark", 1)
	request.Accept = func([]byte) error { panic("broken") }
	wantFailure(t, add(t, r, runtime.Spec{}), request, abi.Internal)
	if idle := r.Stats().IdleInstances; idle != 0 {
		t.Errorf("%d instances are idle", idle)
	}
}

func TestARefusedOutputResetsAStatefulToolThoughItsErrorHasNoCode(t *testing.T) {
	tool := newTool(t, runtime.Spec{Stateful: true})
	request := withN("mark", 1)
	request.Accept = func([]byte) error { return &abi.Error{Message: "no code"} }
	wantFailure(t, tool, request, abi.Internal, "no code")
	wantN(t, tool, withN("mark", 2), unmarked)
}
