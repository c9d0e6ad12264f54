package registry_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/registry"
)

// caller returns a tool that hands its arguments to a function of its tools grant.
func caller(function string, granted ...string) registry.ToolSpec {
	return registry.ToolSpec{Module: guest{forward: function}.wasm(), Grants: registry.Grants{Tools: granted}}
}

var answersOK = registry.ToolSpec{Module: guest{response: `{"output":{"ok":true}}`}.wasm()}

// through returns the arguments with which a caller runs each tool from within the one before.
func through(names ...string) string {
	if len(names) == 0 {
		return "{}"
	}
	return `{"uses":"tool.` + names[0] + `.run","with":` + through(names[1:]...) + `}`
}

func batch(calls ...string) string { return `{"calls":[` + strings.Join(calls, ",") + `]}` }

func repeated(call string, times int) string { return batch(slices.Repeat([]string{call}, times)...) }

func TestAToolCallsOnlyWhatItsGrantNames(t *testing.T) {
	names := []string{"get", "list_all", "list_a.b", "set"}
	notes := registry.ToolSpec{Module: guest{operations: `{"name":"` + strings.Join(names, `"},{"name":"`) + `"}`, response: `{"output":{}}`}.wasm()}
	for entry, granted := range map[string][]string{
		"notes": names, "*": names, "no*": names, "notes.get": {"get"}, "*.*et": {"get", "set"},
		"notes.list_*": {"list_all", "list_a.b"}, "notes.l*a*l": {"list_all"}, "notes.ge": {}, "other": {},
	} {
		reg := open(t, registry.Options{Tools: tools{
			"native": {Hidden: true}, "notes": notes, "other": {Type: registry.TypeMock}, "t": caller("tools.call", entry),
		}})
		for _, name := range names {
			err := callError(t, reg, "tool.t.run", `{"uses":" tool.notes.`+name+`"}`)
			if !slices.Contains(granted, name) {
				_ = wantFailure(t, err, abi.Denied, `may not call "notes.`+name)
			} else if err != nil {
				t.Errorf("%s with the grant %s: %v", name, entry, err)
			}
		}
		_ = wantFailure(t, callError(t, reg, "tool.t.run", through("t")), abi.Denied, "grants.tools")
	}
}

func TestToolsListShowsTheGrantedOperations(t *testing.T) {
	reg := open(t, registry.Options{Tools: tools{
		"notes":  {Module: guest{operations: `{"name":"get","description":"Reads.","inputSchema":{"type":"object"}},{"name":"set"}`}.wasm()},
		"broken": {Module: []byte("no module")}, "other": answersOK, "t": caller("tools.list", "notes.get", "broken"),
	}})
	wantOutput(t, reg, "tool.t.run", `{}`,
		`{"operations":[{"uses":"tool.notes.get","tool":"notes","name":"get","description":"Reads.","inputSchema":{"type":"object"},"readOnly":false}]}`)
}

func TestMistakesInAToolsGrantAreRefused(t *testing.T) {
	for entry, want := range map[string]string{
		"": "not TOOL", "notes.": "not TOOL", "tool.notes.get": `write "notes.get"`, "ntoes": `did you mean "notes"`, "catalog": "needs a catalog",
	} {
		_, err := registry.New(registry.Options{Tools: tools{"notes": answersOK, "t": caller("tools.call", entry)}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", entry, err, want)
		}
	}
}

func TestInnerFailuresKeepTheirCodeAndNameTheCall(t *testing.T) {
	reg := open(t, registry.Options{Tools: tools{
		"ok": answersOK, "fails": {Module: guest{response: `{"error":{"code":"gone","message":"no such note"}}`}.wasm()},
		"one": caller("tools.call", "ok", "fails"), "many": caller("tools.call_many", "ok", "fails"), "none": caller("tools.call"),
	}})
	_ = wantFailure(t, callError(t, reg, "tool.none.run", through("ok")), abi.Denied, "--allow tools=")
	_ = wantFailure(t, callError(t, reg, "tool.one.run", `{}`), abi.InvalidInput, `needs "uses"`)
	_ = wantFailure(t, callError(t, reg, "tool.one.run", `{"uses":"ok"}`), abi.InvalidUses, "")
	_ = wantFailure(t, callError(t, reg, "tool.one.run", `{"uses":"tool.ok.run","with":[]}`), abi.InvalidInput, "tool.ok.run: ")
	_ = wantFailure(t, callError(t, reg, "tool.many.run", `{"calls":{}}`), abi.InvalidInput, `needs "calls"`)
	if failure := wantFailure(t, callError(t, reg, "tool.one.run", through("fails")), abi.ToolError, "tool.fails.run: no such note"); failure.ToolCode != "gone" {
		t.Errorf("the tool's code is %q", failure.ToolCode)
	}
	wantOutput(t, reg, "tool.many.run", batch(), `{"results":[]}`)
	wantOutput(t, reg, "tool.many.run", batch(through("fails"), through("ok")),
		`{"results":[{"error":{"code":"tool_error","message":"tool.fails.run: no such note","toolCode":"gone"}},{"output":{"ok":true}}]}`)
}

func TestInnerCallsAreCappedInDepthNumberAndSize(t *testing.T) {
	small := caller("tools.call_many", "big")
	small.Limits.Message = 3000
	reg := open(t, registry.Options{Tools: tools{
		"ok": answersOK, "t": caller("tools.call", "t", "ok"), "many": caller("tools.call_many", "many", "ok"),
		"small": small, "big": {Module: guest{response: `{"output":{"text":"` + strings.Repeat("x", 2000) + `"}}`}.wasm()},
	}})
	deepest := append(slices.Repeat([]string{"t"}, 6), "ok")
	wantOutput(t, reg, "tool.t.run", through(deepest...), `{"ok":true}`)
	_ = wantFailure(t, callError(t, reg, "tool.t.run", through(append([]string{"t"}, deepest...)...)), abi.TooLarge, "8 deep")

	_ = wantFailure(t, callError(t, reg, "tool.many.run", repeated(through("ok"), 1001)), abi.TooLarge, "at most 1000")
	half := `{"uses":"tool.many.run","with":` + repeated(through("ok"), 500) + `}`
	output, _, err := reg.CallJSON(t.Context(), "tool.many.run", []byte(batch(half, half)))
	if ran := bytes.Count(output, []byte(`"ok":true`)); err != nil || ran != 998 {
		t.Errorf("%d calls ran beside the two batches, want 998: %v", ran, err)
	}

	output, _, err = reg.CallJSON(t.Context(), "tool.small.run", []byte(repeated(through("big"), 3)))
	if dropped := bytes.Count(output, []byte(`"too_large"`)); err != nil || dropped != 2 {
		t.Errorf("%d outputs were dropped, want 2: %v", dropped, err)
	}
}

func TestInnerCallsPassTheStepsAndAreAuditedAndPriced(t *testing.T) {
	type callerKey struct{}
	var log bytes.Buffer
	var seen sync.Map
	priced := func(spec registry.ToolSpec, cost float64) registry.ToolSpec { spec.CostUSD = cost; return spec }
	reg := open(t, registry.Options{
		Tools: tools{"top": priced(caller("tools.call_many", "mid"), 1), "mid": priced(caller("tools.call", "ok"), 10), "ok": priced(answersOK, 100)},
		Audit: slog.New(slog.NewJSONHandler(&log, nil)),
		Steps: []registry.Step{func(ctx context.Context, call *registry.Call, next func(context.Context) error) error {
			seen.Store(call.Uses, ctx.Value(callerKey{}))
			return next(ctx)
		}},
	})
	_, meta, err := reg.CallJSON(context.WithValue(t.Context(), callerKey{}, "ada"), "tool.top.run", []byte(batch(through("mid", "ok"), through("secret"))))
	if err != nil || meta.CostUSD != 111 {
		t.Errorf("the price is %v, want 111: %v", meta.CostUSD, err)
	}
	if who, _ := seen.Load("tool.ok.run"); who != "ada" {
		t.Errorf("the innermost call's caller is %v", who)
	}
	if _, heard := seen.Load("tool.secret.run"); heard {
		t.Error("a step heard of a call that was not granted")
	}
	var got []string
	for line := range bytes.Lines(log.Bytes()) {
		var record struct {
			Uses         string
			Call, Parent int
			Refusals     []any
		}
		if err := json.Unmarshal(line, &record); err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprintf("%s %d in %d, %d refused", record.Uses, record.Call, record.Parent, len(record.Refusals)))
	}
	if want := []string{"tool.ok.run 3 in 2, 0 refused", "tool.mid.run 2 in 1, 0 refused", "tool.top.run 1 in 0, 1 refused"}; !slices.Equal(got, want) {
		t.Errorf("the records are %q, want %q", got, want)
	}
}

func TestASharedToolCallsTheRegistryThatItWasCalledThrough(t *testing.T) {
	opts := registry.Options{Tools: tools{"t": caller("tools.call", "ok"), "ok": answersOK}}
	first := open(t, opts)
	opts.Tools["ok"] = registry.ToolSpec{Type: registry.TypeMock}
	second, err := first.Derive(opts, "t")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = second.Close() }()
	wantOutput(t, first, "tool.t.run", through("ok"), `{"ok":true}`)
	_ = first.Close()
	wantOutput(t, second, "tool.t.run", through("ok"), `{"message":"mock","uses":"tool.ok.run"}`)
	if info, err := second.Describe(t.Context(), "t"); err != nil || !info.Reach.OpenWorld {
		t.Errorf("the reach is %+v, though the tool can now call a mock: %v", info.Reach, err)
	}
}

func TestReachIncludesThatOfTheToolsThatCanBeCalled(t *testing.T) {
	notes := registry.ToolSpec{
		Module: guest{operations: `{"name":"get"},{"name":"set"}`}.wasm(), Stateful: true,
		Operations: map[string]registry.OperationSpec{"get": {ReadOnly: new(true)}},
	}
	reg := open(t, registry.Options{Tools: tools{
		"notes": notes, "mock": {Type: registry.TypeMock}, "cycle": caller("tools.call", "cycle"),
		"reader": caller("tools.call", "notes.get"), "writer": caller("tools.call", "notes"),
		"far": caller("tools.call", "near"), "near": caller("tools.call", "mock", "far"),
	}})
	for name, want := range map[string]registry.Reach{"cycle": {}, "reader": {}, "writer": {Writes: true}, "far": {Writes: true, OpenWorld: true}} {
		if info, err := reg.Describe(t.Context(), name); err != nil || info.Operations[0].Reach != want {
			t.Errorf("%s: got %+v, %v; want %+v", name, info.Operations, err, want)
		}
	}
}

func TestAToolThatIsNotOfferedIsOnlyCalledByOthers(t *testing.T) {
	reg := open(t, registry.Options{Tools: tools{"t": caller("tools.call", "o*"), "ok": answersOK}, Offer: []string{"t"}})
	_ = wantFailure(t, callError(t, reg, "tool.t.run", through("otherwise")), abi.UnknownTool, `choose from "ok"`)
	wantOutput(t, reg, "tool.t.run", through("ok"), `{"ok":true}`)
	_ = wantFailure(t, callError(t, reg, "tool.ok.run", `{}`), abi.UnknownTool, `choose from "t"`)
	if operations, err := reg.Operations(t.Context()); err != nil || len(operations) != 1 {
		t.Errorf("got %v, %v; want the one operation of t", operations, err)
	}
}
