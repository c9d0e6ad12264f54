package runtime_test

import (
	"context"
	goruntime "runtime"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	. "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
	"github.com/wasmtool/wasmtool/runtime"
)

// handMade returns a tool's module that lacks only its wasmtool_call. Its next function is number 2.
func handMade() *Module {
	const manifest = `{"name":"handmade","operations":[{"name":"run"}]}`
	m := &Module{Memories: [][]byte{{0, 1}}, Data: [][]byte{Cat(0, I32Const, 0, End, Sized(manifest))}}
	m.Imports = [][]byte{Cat(Sized("wasmtool_v1"), Sized("respond"), 0, U(m.TypeIndex(Type{Params: "ii"})))}
	m.Exports = [][]byte{Cat(Sized("memory"), 2, 0)}
	m.Export("wasmtool_describe", m.Add(Type{}, "", I32Const, 0, I32Const, len(manifest), Call, 0))
	return m
}

// strider is a tool that grows its memory by that many pages of 64 KiB, and then
// stores to each 4 KiB of them, at three units of fuel a store.
func strider(pages int) []byte {
	m := handMade()
	m.Export("wasmtool_call", m.Add(Type{Params: "i"}, "i", I32Const, S(int64(pages)), MemoryGrow, 0, Drop,
		Loop, Void, Each(256, func(n int) []byte { return Cat(LocalGet, 1, LocalGet, 1, I32Store, 2, U(n<<12)) }),
		LocalGet, 1, I32Const, S(1<<20), I32Add, LocalSet, 1, Br, 0, End))
	return m.Bytes()
}

// Fuel shows how far the guest got, so a slow machine cannot fail this.
func TestPageFaultsCannotCarryASliceFarPastTheDeadline(t *testing.T) {
	const pages, growthFuel, touchFuel = 8192, 8192 * 48 << 10, 8192 * 16 * 3
	tool := newTool(t, runtime.Spec{Module: strider(pages), Limits: runtime.Limits{Memory: 1 << 30}})
	mustLoad(t, tool)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer cancel()
	result, err := tool.Call(ctx, with("run", ""))
	wantError(t, err, abi.Timeout)
	if result.Fuel > growthFuel+touchFuel/2 {
		t.Errorf("it used %d fuel, so it touched over half of its 512 MiB", result.Fuel)
	}
}

func TestGrowthPaysForTheFirstTouchOfItsPages(t *testing.T) {
	tool := newTool(t, runtime.Spec{})
	if fuel := mustCall(t, tool, withN("grow", 11)).Fuel - mustCall(t, tool, withN("grow", 1)).Fuel; fuel < 10*16*1000 {
		t.Errorf("ten pages, of 16 faults each, cost %d", fuel)
	}
}

// The arm that never runs costs no fuel and counts for little in the estimate, but
// wazero gives each of its vectors a place in the frame.
func TestALongArmThatNeverRunsCannotBloatTheStack(t *testing.T) {
	m, vectors := handMade(), strings.Repeat("v", 32)
	give, take := m.Add(Type{Results: vectors}, "v", Repeat(len(vectors), LocalGet, 0)), m.Add(Type{Params: vectors}, "")
	idle := m.Add(Type{}, "")
	m.Export("wasmtool_call", m.Add(Type{Params: "i"}, "",
		LocalGet, 0, I32Eqz, If, Void, Repeat(200, Call, give, Call, idle, Call, take), End, LocalGet, 0, Call, idle+1))
	tool := newTool(t, runtime.Spec{Module: m.Bytes(), Limits: patient})
	mustLoad(t, tool)
	var before, after goruntime.MemStats
	goruntime.ReadMemStats(&before)
	wantFailure(t, tool, with("run", ""), abi.Trap, "stack overflow")
	goruntime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 64<<20 {
		t.Errorf("the overflow allocated %d MiB", allocated>>20)
	}
}
