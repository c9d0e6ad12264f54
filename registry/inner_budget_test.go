package registry_test

import (
	"context"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/capability/kv"
	"github.com/wasmtool/wasmtool/registry"
)

// hosted returns a tool that runs fn as a host function.
func hosted(fn capability.Func) registry.ToolSpec {
	return registry.ToolSpec{Module: guest{relay: "host.fn"}.wasm(), Grants: registry.Grants{Functions: []capability.Set{{"host.fn": fn}}}}
}

func TestInnerCallsRunWhileOuterOnesHoldEverySlot(t *testing.T) {
	stateful := func(spec registry.ToolSpec) registry.ToolSpec { spec.Stateful = true; return spec }
	for _, slots := range []int{0, 1, 3} {
		reg := open(t, registry.Options{Budget: registry.Budget{Calls: slots}, Tools: tools{
			"many": caller("tools.call_many", "one", "turns"), "one": caller("tools.call", "one", "ok"),
			"turns": stateful(caller("tools.call", "ok")), "ok": answersOK,
		}})
		with := batch(through("one", "one", "ok"), through("turns", "ok"), through("one", "ok"))
		var calling sync.WaitGroup
		for range 100 {
			calling.Go(func() {
				wantOutput(t, reg, "tool.many.run", with, `{"results":[`+strings.Repeat(`{"output":{"ok":true}},`, 2)+`{"output":{"ok":true}}]}`)
			})
		}
		calling.Wait()
		if stats := reg.Stats(); stats.Running != 0 || stats.Waiting != 0 {
			t.Errorf("with %d slots, the load afterwards is %+v", slots, stats)
		}
	}
}

// Each call returns only once all have begun.
func TestCallManyRunsSideBySide(t *testing.T) {
	const calls = 16
	var begun sync.WaitGroup
	begun.Add(calls)
	all := make(chan struct{})
	go func() { begun.Wait(); close(all) }()
	reg := open(t, registry.Options{Tools: tools{
		"many": caller("tools.call_many", "slow"),
		"slow": hosted(func(ctx context.Context, _ *capability.Call, _ []byte) ([]byte, error) {
			begun.Done()
			select {
			case <-all:
			case <-ctx.Done():
			}
			return nil, ctx.Err()
		}),
	}})
	wantOutput(t, reg, "tool.many.run", repeated(through("slow"), calls), `{"results":[`+strings.Repeat(`{"output":{}},`, calls-1)+`{"output":{}}]}`)
}

func TestInnerCallsDrawOnTheOuterTimeAndFuel(t *testing.T) {
	const limit = 50_000_000
	limited := func(spec registry.ToolSpec, limits registry.Limits) registry.ToolSpec {
		spec.Limits = limits
		return spec
	}
	var mu sync.Mutex
	var spun int64
	reg := open(t, registry.Options{
		Tools: tools{
			"spin": {Module: guest{spin: true}.wasm()}, "mid": caller("tools.call", "spin", "work"),
			"timed":  limited(caller("tools.call", "spin"), registry.Limits{Timeout: 200 * time.Millisecond}),
			"fueled": limited(caller("tools.call_many", "mid", "work"), registry.Limits{Fuel: limit}),
			"work": hosted(func(_ context.Context, call *capability.Call, _ []byte) ([]byte, error) {
				call.Charge(limit / 10)
				return nil, nil
			}),
		},
		Steps: []registry.Step{func(ctx context.Context, call *registry.Call, next func(context.Context) error) error {
			err := next(ctx)
			mu.Lock()
			defer mu.Unlock()
			if call.Uses == "tool.spin.run" {
				spun += call.Meta.Fuel
			}
			return err
		}},
	})
	_, meta, err := reg.CallJSON(t.Context(), "tool.fueled.run", []byte(batch(through("work"), through("mid", "work"))))
	if err != nil || meta.Fuel < limit/5 || meta.Fuel > limit/5+100_000 {
		t.Errorf("two inner calls of %d fuel each cost %d: %v", limit/10, meta.Fuel, err)
	}
	_ = wantFailure(t, callError(t, reg, "tool.fueled.run", repeated(through("mid", "spin"), 8)), abi.OutOfFuel, "limit of 50000000")
	if spun > 2*limit {
		t.Errorf("calls side by side used %d fuel under a limit of %d", spun, limit)
	}
	_ = wantFailure(t, callError(t, reg, "tool.timed.run", through("spin")), abi.Timeout, "200ms")
}

func TestAnInnerCallIsRefusedWhatItsAncestorHolds(t *testing.T) {
	// With such waits, only a refusal can end the calls in time.
	patient := registry.Options{Budget: registry.Budget{Wait: time.Hour}}

	t.Run("a stateful tool's turn", func(t *testing.T) {
		opts, turns := patient, caller("tools.call", "mid")
		turns.Stateful = true
		opts.Tools = tools{"turns": turns, "mid": caller("tools.call", "turns")}
		_ = wantFailure(t, callError(t, open(t, opts), "tool.turns.run", through("mid", "turns")), abi.Denied, "stateful")
	})

	t.Run("the memory budget", func(t *testing.T) {
		opts := patient
		opts.Budget.Memory = 9 << 20 // a guest has 4 MiB, and so has its snapshot
		opts.Tools = tools{"t": caller("tools.call", "t")}
		opts.PortableReset = true // so that a parked instance counts in full
		_ = wantFailure(t, callError(t, open(t, opts), "tool.t.run", through("t", "t", "t")), abi.Busy, "calls that wait for this one")
	})

	t.Run("stored keys", func(t *testing.T) {
		store := kv.Open(filepath.Join(t.TempDir(), "store"))
		defer func() { _ = store.Close() }()
		var reg *registry.Registry
		// The tool uses its keys, and then calls itself.
		tool := registry.ToolSpec{Module: guest{relay: "tools.call"}.wasm(), Grants: registry.Grants{Functions: []capability.Set{{
			"tools.call": func(ctx context.Context, call *capability.Call, _ []byte) ([]byte, error) {
				if _, err := store.Functions(kv.Options{})["kv.get"](ctx, call, []byte(`{"key":"k"}`)); err != nil {
					return nil, err
				}
				output, _, err := reg.CallJSON(ctx, "tool.t.run", nil)
				return output, err
			},
		}}}}
		reg = open(t, registry.Options{Tools: tools{"t": tool}})
		_ = wantFailure(t, callError(t, reg, "tool.t.run", `{}`), abi.Denied, "stored keys")
	})
}

func TestCloseLetsACallInFlightMakeItsInnerCalls(t *testing.T) {
	var reg *registry.Registry
	reg = open(t, registry.Options{
		Tools: tools{"t": caller("tools.call", "ok"), "ok": answersOK},
		Steps: []registry.Step{func(ctx context.Context, call *registry.Call, next func(context.Context) error) error {
			if call.Uses == "tool.t.run" {
				go func() { _ = reg.Close() }()
				for callError(t, reg, "tool.ok.run", `{}`) == nil {
					time.Sleep(time.Millisecond)
				}
			}
			return next(ctx)
		}},
	})
	wantOutput(t, reg, "tool.t.run", through("ok"), `{"ok":true}`)
}
