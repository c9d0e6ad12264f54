package runtime_test

import (
	"context"
	"errors"
	goruntime "runtime"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/runtime"
)

// endless are the calls that only the host can end.
var endless = []runtime.Request{withN("spin", 0), withN("fork", 80), withN("sleep", 2_000_000_000), withN("pester", 0)}

func TestTimeoutEndsEveryEndlessCall(t *testing.T) {
	tool := newTool(t, runtime.Spec{Limits: runtime.Limits{Timeout: 200 * time.Millisecond}})
	for _, request := range endless {
		if failure := wantFailure(t, tool, request, abi.Timeout, "200ms"); !errors.Is(&failure, context.DeadlineExceeded) {
			t.Errorf("%v is not a context.DeadlineExceeded", failure)
		}
	}
}

func TestTheCallerCanEndEveryEndlessCall(t *testing.T) {
	r := newRuntime(t, runtime.Config{})
	tool := add(t, r, runtime.Spec{Limits: patient})
	for _, request := range endless {
		ctx, cancel := context.WithCancel(t.Context())
		done := goCall(ctx, tool, request)
		eventually(func() bool { return r.Stats().Running == 1 })
		goruntime.GC() // never returns if a guest cannot be interrupted
		cancel()
		if failure := wantError(t, <-done, abi.Canceled); !errors.Is(&failure, context.Canceled) {
			t.Errorf("%v is not a context.Canceled", failure)
		}
		wantN(t, tool, withN("mark", 1), unmarked)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	wantError(t, <-goCall(ctx, tool, withN("spin", 0)), abi.Timeout, "caller's deadline")
}

func TestLimitsApplyToStartUp(t *testing.T) {
	spinning := startingWith(t, "s")
	spinning.Limits.Timeout = 50 * time.Millisecond
	wantFailure(t, newTool(t, spinning), with("run", ""), abi.Timeout, "cannot be loaded")
	wantFailure(t, newTool(t, startingWith(t, "x")), with("run", ""), abi.InvalidModule, "unreachable")
}

func TestFuelIsExactAndRepeatable(t *testing.T) {
	for _, request := range []runtime.Request{withN("count", 10), withN("count", 3_000_000), withN("print", 1000), withN("grow", 2)} {
		used := mustCall(t, newTool(t, runtime.Spec{}), request).Fuel
		enough := newTool(t, runtime.Spec{Limits: runtime.Limits{Fuel: used}})
		for range 2 {
			if again := mustCall(t, enough, request).Fuel; again != used {
				t.Errorf("%s %s took %d fuel and then %d", request.Operation, request.With, used, again)
			}
		}
		result, err := newTool(t, runtime.Spec{Limits: runtime.Limits{Fuel: used - 1}}).Call(t.Context(), request)
		wantError(t, err, abi.OutOfFuel)
		if result.Fuel != used-1 || result.Output != nil {
			t.Errorf("out of fuel, got %+v", result)
		}
	}
}

func TestFuelFollowsTheWork(t *testing.T) {
	tool := newTool(t, runtime.Spec{Functions: probeFunction(func(_ context.Context, call *capability.Call, _ []byte) ([]byte, error) {
		call.Charge(1_000_000)
		return nil, nil
	})})
	for _, c := range []struct {
		request runtime.Request
		atLeast int64
	}{{withN("count", 100_000), 500_000}, {withN("fill", 131_072), 32_768}, {with("relay", "{}"), 1_000_000}} {
		if fuel := mustCall(t, tool, c.request).Fuel; fuel < c.atLeast || fuel > 3*c.atLeast {
			t.Errorf("%s took %d fuel, want %d to three times that", c.request.Operation, fuel, c.atLeast)
		}
	}
}

func TestFuelEndsEndlessCalls(t *testing.T) {
	tool := newTool(t, runtime.Spec{Limits: runtime.Limits{Fuel: 100_000, Timeout: time.Hour}})
	for _, request := range []runtime.Request{withN("spin", 0), withN("fork", 80), withN("pester", 0)} {
		wantFailure(t, tool, request, abi.OutOfFuel, "100000")
	}
}

func TestMemoryLimit(t *testing.T) {
	tool := newTool(t, runtime.Spec{Limits: runtime.Limits{Memory: 1 << 20}})
	if result := mustCall(t, tool, withN("grow", 12)); result.MemoryBytes != 1<<20 {
		t.Errorf("MemoryBytes is %d", result.MemoryBytes)
	}
	wantFailure(t, tool, withN("grow", 13), abi.OutOfMemory, "1 MiB")
	wantFailure(t, tool, withN("grow", 2_000_000_000), abi.OutOfMemory)
	wantN(t, tool, withN("growOrNot", 13), notGrown)
	wantFailure(t, tool, withN("divide", 0), abi.Trap)

	small := newTool(t, runtime.Spec{Limits: runtime.Limits{Memory: 128 << 10}})
	wantFailure(t, small, withN("mark", 0), abi.OutOfMemory, "starts with 256 KiB")
}

func TestStackIsBoundedAtOneDepthOnEveryEngine(t *testing.T) {
	const deepest = 29123 // what the stack limit allows of the probe's frames
	tool := newTool(t, runtime.Spec{})
	wantN(t, tool, withN("descend", deepest), deepest)
	wantFailure(t, tool, withN("descend", deepest+1), abi.Trap, "stack overflow", "at depth")
	wantFailure(t, tool, withN("descend", 2_000_000_000), abi.Trap, "stack overflow")
}

func TestRecursionInLargeFramesIsATrap(t *testing.T) {
	wantFailure(t, newTool(t, runtime.Spec{Module: testenv.Module(t, "awkward")}), with("sink", ""), abi.Trap, "stack overflow")
}

func TestFramesLargerThanTheirEstimateCannotBloatTheHost(t *testing.T) {
	// A stateful tool keeps its instance, whatever that holds.
	tool := newTool(t, runtime.Spec{Module: testenv.Module(t, "awkward"), Stateful: true})
	mustLoad(t, tool)
	heap := func() (stats goruntime.MemStats) {
		goruntime.GC()
		goruntime.ReadMemStats(&stats)
		return stats
	}
	before := heap()
	mustCall(t, tool, with("paddle", ""))
	if kept := int64(heap().HeapAlloc - before.HeapAlloc); kept > 1<<20 {
		t.Errorf("the idle instance kept %d KiB", kept>>10)
	}
	before = heap()
	wantFailure(t, tool, with("sink", ""), abi.Trap, "stack overflow")
	if allocated := heap().TotalAlloc - before.TotalAlloc; allocated > 48<<20 {
		t.Errorf("the overflow allocated %d MiB", allocated>>20)
	}
}

func TestTablesAndReferencesCannotBloatTheHost(t *testing.T) {
	tool := newTool(t, runtime.Spec{Stateful: true})
	wantN(t, tool, withN("table", 2_000_000_000), initialTable)
	wantN(t, tool, withN("table", 0), 1) // it did not grow
	if allocations := testing.AllocsPerRun(1, func() { wantN(t, tool, withN("references", 100_000), 0) }); allocations > 1000 {
		t.Errorf("ref.func in a loop allocated %v times", allocations)
	}
}

func TestSizeLimits(t *testing.T) {
	big := strings.Repeat("x", 2000)
	echo := probeFunction(func(_ context.Context, _ *capability.Call, request []byte) ([]byte, error) {
		return []byte(`{"a":` + string(request) + `,"b":` + string(request) + `}`), nil
	})
	for name, c := range map[string]struct {
		limits  runtime.Limits
		request runtime.Request
	}{
		"input limit":   {runtime.Limits{Input: 1000}, with("silent", `{"a":"`+big+`"}`)},
		"output limit":  {runtime.Limits{Output: 1000}, with("reply", `{"output":{"a":"`+big+`"}}`)},
		"sent":          {runtime.Limits{Message: 1000}, with("relay", `{"a":"`+big+`"}`)},
		"the reply of":  {runtime.Limits{Message: 3000}, with("relay", `{"a":"`+big+`"}`)},
		"module limit":  {runtime.Limits{Module: 1000}, with("silent", "")},
		"response is":   {runtime.Limits{JSONDepth: 2}, with("reply", `{"output":{"a":[[]]}}`)},
		"over a limit":  {runtime.Limits{JSONValues: 3}, with("reply", `{"output":{"a":[1,2,3]}}`)},
		"to host.probe": {runtime.Limits{JSONDepth: 2}, with("relay", `{"a":[[]]}`)},
	} {
		t.Run(name, func(t *testing.T) {
			wantFailure(t, newTool(t, runtime.Spec{Limits: c.limits, Functions: echo}), c.request, abi.TooLarge, name)
		})
	}
}

func TestTheOutputLimitDoesNotBoundTheManifest(t *testing.T) {
	wantN(t, newTool(t, runtime.Spec{Limits: runtime.Limits{Output: 100}}), withN("mark", 1), unmarked)
}

func eventsOf(t *testing.T, tool *runtime.Tool, request runtime.Request, kind runtime.EventKind) (events []runtime.Event) {
	t.Helper()
	request.OnEvent = func(event runtime.Event) {
		if event.Kind == kind {
			events = append(events, event)
		}
	}
	_, _ = tool.Call(t.Context(), request)
	return events
}

func TestLogsAreDeliveredUpToTheLimit(t *testing.T) {
	tool := newTool(t, runtime.Spec{Limits: runtime.Limits{Logs: 1000}})
	got := eventsOf(t, tool, with("log", `{"n":1,"level":"WARN","message":"é\n"}`), runtime.EventLog)
	if len(got) != 1 || got[0].Level != "warn" || got[0].Message != "é\n" {
		t.Errorf("got %+v", got)
	}
	if got := eventsOf(t, tool, with("print", "{\"n\":1,\r\n\"a\":1}"), runtime.EventLog); len(got) != 2 || got[0].Message != `{"n":1,` || got[1].Level != "stdout" {
		t.Errorf("got %+v", got)
	}
	for _, flood := range []runtime.Request{with("log", `{"n":2000,"message":""}`), with("log", `{"n":500,"message":"0123456789"}`), withN("print", 2000)} {
		got, size := eventsOf(t, tool, flood, runtime.EventLog), 0
		for _, event := range got[:len(got)-1] {
			size += len(event.Message) + 1
		}
		if size > 1000 || !strings.Contains(got[len(got)-1].Message, "dropped") {
			t.Errorf("%s: %d bytes in %d lines", flood.With, size, len(got))
		}
	}
}

func TestProgressIsDeliveredAndThrottled(t *testing.T) {
	got := eventsOf(t, newTool(t, runtime.Spec{}), with("progress", `{"n":5000,"progress":1.5,"total":3,"message":"half"}`), runtime.EventProgress)
	if len(got) < 256 || len(got) > 1000 || got[0].Progress != 1.5 || got[0].Total != 3 || got[0].Message != "half" {
		t.Errorf("%d events, the first %+v", len(got), got[0])
	}
}
