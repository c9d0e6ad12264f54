package registry_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
	"github.com/wasmtool/wasmtool/runtime"
)

// auditLog is what a JSON handler has written.
type auditLog struct{ bytes.Buffer }

func openAudited(t *testing.T, level slog.Level, opts registry.Options) (*registry.Registry, *auditLog) {
	log := &auditLog{}
	opts.Engine, opts.Audit = testenv.Engine(), slog.New(slog.NewJSONHandler(log, &slog.HandlerOptions{Level: level}))
	return open(t, opts), log
}

// take returns the records since it was last called.
func (l *auditLog) take(t *testing.T) (records []auditRecord) {
	for line := range strings.Lines(l.String()) {
		var record auditRecord
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		records = append(records, record)
	}
	l.Reset()
	return records
}

func (l *auditLog) takeOne(t *testing.T) auditRecord {
	t.Helper()
	records := l.take(t)
	if len(records) != 1 {
		t.Fatalf("got %d records", len(records))
	}
	return records[0]
}

type auditRecord map[string]json.RawMessage

// want checks fields, given in turn with their JSON text, which is "" for absent.
func (r auditRecord) want(t *testing.T, fields ...string) {
	t.Helper()
	for pair := range slices.Chunk(fields, 2) {
		if got := string(r[pair[0]]); got != pair[1] {
			t.Errorf("%s of %s is %.300s, want %.300s", pair[0], r["uses"], got, pair[1])
		}
	}
}

func probeWith(t *testing.T, fn capability.Func) registry.ToolSpec {
	return registry.ToolSpec{Module: testenv.Module(t, "probe"), Grants: registry.Grants{Functions: []capability.Set{{"host.probe": fn}}}}
}

func TestAuditRecordsWhatACallDidAndCost(t *testing.T) {
	spec := probeWith(t, func(context.Context, *capability.Call, []byte) ([]byte, error) { return nil, nil })
	spec.CostUSD = 0.25
	reg, log := openAudited(t, slog.LevelInfo, registry.Options{Tools: tools{"t": spec}})
	var heard int
	result, err := reg.Do(t.Context(), registry.Request{Uses: " tool.t.relay ", OnEvent: func(e registry.Event) {
		if e.Kind == runtime.EventHostCall {
			heard++
		}
	}})
	if err != nil || heard != 1 {
		t.Errorf("the caller heard of %d host calls, and got %v", heard, err)
	}
	log.takeOne(t).want(t, "level", `"INFO"`, "msg", `"call"`, "version", "1", "call", "1", "uses", `"tool.t.relay"`, "type", `"wasm"`,
		"sha256", fmt.Sprintf(`"%x"`, sha256.Sum256(spec.Module)), "outcome", `"ok"`, "costUsd", "0.25", "hostCalls", "1",
		"durationUs", fmt.Sprint(result.Meta.DurationUs), "fuel", fmt.Sprint(result.Meta.Fuel), "memoryBytes", fmt.Sprint(result.Meta.MemoryBytes),
		"functions", `[{"name":"host.probe","calls":1,"failures":0}]`, "refusals", "")
}

func TestAuditRecordsEveryOutcome(t *testing.T) {
	reg, log := openAudited(t, slog.LevelInfo, registry.Options{Tools: tools{
		"t": {Module: testenv.Module(t, "probe")}, "bad": {Module: []byte("text")}, "m": {Type: "mock"},
	}})
	for _, test := range [][]string{
		{"nonsense", ``, "outcome", `"invalid_uses"`, "type", ""},
		{"tool.none.x", ``, "outcome", `"unknown_tool"`},
		{"tool.t.none", ``, "outcome", `"unknown_operation"`},
		{"tool.t.mark", `[`, "outcome", `"invalid_input"`},
		{"tool.t.divide", `{"n":0}`, "outcome", `"trap"`},
		{"tool.t.reply", `{"error":{"code":"mine"}}`, "outcome", `"tool_error"`, "toolCode", `"mine"`},
		{"tool.bad.x", ``, "outcome", `"invalid_module"`, "sha256", ""},
		{"tool.m.x", ``, "outcome", `"ok"`, "type", `"mock"`, "sha256", ""},
		{"tool.t.relay", ``, "outcome", `"denied"`, "functions", `[{"name":"host.probe","calls":1,"failures":1}]`, "refusals",
			`[{"function":"host.probe","message":"the tool called host.probe, which it was not granted; the embedding program must grant a function of that name","count":1}]`},
	} {
		_ = callError(t, reg, test[0], test[1])
		log.takeOne(t).want(t, test[2:]...)
	}
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	_, _ = reg.Call(canceled, registry.ToolCallRequest{Uses: "tool.t.mark"})
	log.takeOne(t).want(t, "outcome", `"canceled"`)
	func() {
		defer func() { _ = recover() }()
		_, _ = reg.Do(t.Context(), registry.Request{Uses: "tool.t.relay", OnEvent: func(registry.Event) { panic("the caller's own") }})
	}()
	log.takeOne(t).want(t, "outcome", `"internal"`)
	_ = reg.Close()
	_ = callError(t, reg, "tool.t.mark", "")
	log.takeOne(t).want(t, "outcome", `"unavailable"`)
}

func TestAuditHoldsArgumentsOnlyWhenAsked(t *testing.T) {
	const with = `{"n":9007199254740993,"word":"confidential"}`
	opts := registry.Options{Tools: tools{
		"t": {Module: guest{operations: `{"name":"run","inputSchema":{"properties":{"word":{"enum":["a"]}}}}`}.wasm()},
	}}
	reg, log := openAudited(t, slog.LevelDebug, opts)
	_ = wantFailure(t, callError(t, reg, "tool.t.run", with), abi.InvalidInput, "confidential")
	if text := log.String(); strings.Contains(text, "confidential") || !strings.Contains(text, "invalid_input") {
		t.Errorf("the log is %s", text)
	}

	opts.AuditArguments = true
	reg, log = openAudited(t, slog.LevelInfo, opts)
	message, _ := json.Marshal(wantFailure(t, callError(t, reg, "tool.t.run", with), abi.InvalidInput, "").Message)
	log.takeOne(t).want(t, "with", with, "message", string(message))
	_, _ = reg.Call(t.Context(), registry.ToolCallRequest{Uses: "tool.t.run", With: map[string]any{"a": 1}})
	log.takeOne(t).want(t, "with", `{"a":1}`, "message", "")
	_ = callError(t, reg, "tool.t.run", "{\"a\"\n")
	log.takeOne(t).want(t, "with", "", "withText", `"{\"a\"\n"`)
	_ = callError(t, reg, "tool.t.run", `{"a":"`+strings.Repeat("x", 1<<20)+`"}`)
	log.takeOne(t).want(t, "with", "", "withText", `"{\"a\":\"`+strings.Repeat("x", 64<<10-9)+`…"`)
}

func TestAuditStaysSmallWhateverAGuestDoes(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var calls int
	spec := probeWith(t, func(context.Context, *capability.Call, []byte) ([]byte, error) {
		if calls++; calls == 2000 {
			cancel()
		}
		return nil, abi.Errorf(abi.Denied, "%d %s", calls%100, strings.Repeat("x", 4000))
	})
	reg, log := openAudited(t, slog.LevelDebug, registry.Options{Tools: tools{"t": spec}})
	_, _, _ = reg.CallJSON(ctx, "tool.t.pester", nil)
	records := log.take(t)
	if len(records) != 1002 {
		t.Fatalf("got %d records", len(records))
	}
	records[1000].want(t, "msg", `"further steps are only counted"`)
	last := records[1001]
	last.want(t, "functions", `[{"name":"host.probe","calls":2000,"failures":2000}]`, "refusalsOmitted", "1360")
	if refusals := string(last["refusals"]); strings.Count(refusals, `"count":20}`) != 32 || len(refusals) > 36<<10 {
		t.Errorf("%d bytes of refusals: %.200s", len(refusals), refusals)
	}
	_ = callError(t, reg, strings.Repeat("x", 1<<20), "")
	if log.Len() > 2<<10 {
		t.Errorf("a long name took %d bytes", log.Len())
	}
}

func TestAuditTracesStepsAsTheyHappen(t *testing.T) {
	var log *auditLog
	spec := probeWith(t, func(context.Context, *capability.Call, []byte) ([]byte, error) {
		log.takeOne(t).want(t, "level", `"DEBUG"`, "msg", `"start"`, "call", "1", "uses", `"tool.t.relay"`)
		return nil, abi.Errorf(abi.Denied, "no")
	})
	reg, log := openAudited(t, slog.LevelDebug, registry.Options{Tools: tools{"t": spec}})
	_ = callError(t, reg, "tool.t.relay", "")
	records := log.take(t)
	if len(records) != 3 {
		t.Fatalf("got %s", records)
	}
	records[0].want(t, "msg", `"refusal"`, "call", "1", "function", `"host.probe"`, "message", `"no"`)
	records[1].want(t, "msg", `"function"`, "call", "1", "name", `"host.probe"`, "outcome", `"denied"`)
	records[2].want(t, "msg", `"call"`, "call", "1")
}

type writerFunc func(p []byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }

func TestCloseWaitsForTheAudit(t *testing.T) {
	writing, closed := make(chan struct{}), make(chan struct{})
	var reg *registry.Registry
	reg = open(t, registry.Options{Tools: tools{"m": {Type: "mock"}}, Audit: slog.New(slog.NewJSONHandler(writerFunc(func([]byte) {
		close(writing)
		for refused := 0; refused < 1000; { // Close has begun, and has had the chance to end
			if _, err := reg.Describe(t.Context(), "m"); err != nil {
				refused++
			}
		}
		select {
		case <-closed:
			t.Error("Close returned while a record was being written")
		default:
		}
	}), nil))})
	var closing sync.WaitGroup
	closing.Go(func() {
		<-writing
		_ = reg.Close()
		close(closed)
	})
	_ = callError(t, reg, "tool.m.x", "")
	closing.Wait()
}
