package tracing_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/internal/tracecontext"
	"github.com/wasmtool/wasmtool/registry"
	"github.com/wasmtool/wasmtool/runtime"
	"github.com/wasmtool/wasmtool/tracing"
)

// traced is a registry in which outer calls other tools, and inner a host function that it was not granted.
type traced struct {
	*registry.Registry
	provider *sdktrace.TracerProvider
	spans    *tracetest.SpanRecorder
	audit    bytes.Buffer
}

func open(t *testing.T, arguments bool, opts registry.Options) *traced {
	r := &traced{spans: tracetest.NewSpanRecorder()}
	r.provider = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(r.spans))
	opts.Tools = map[string]registry.ToolSpec{
		"outer": {Module: testenv.Module(t, "delegate"), Grants: registry.Grants{Tools: []string{"inner"}}},
		"inner": {Module: testenv.Module(t, "fetcher")},
	}
	opts.CacheDir, opts.Audit = testenv.CacheDir(t), slog.New(slog.NewJSONHandler(&r.audit, nil))
	opts.Trace = tracing.Step(tracing.Options{Provider: r.provider, Arguments: arguments})
	var err error
	if r.Registry, err = registry.New(opts); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	return r
}

// tree lists the spans as they ended, each with its parent and its status.
func (r *traced) tree() (lines string) {
	names := map[string]string{}
	for _, span := range r.spans.Started() {
		names[span.SpanContext().SpanID().String()] = span.Name()
	}
	for _, span := range r.spans.Ended() {
		parent := span.Parent().SpanID().String()
		if name, known := names[parent]; known {
			parent = name
		}
		lines += fmt.Sprintf("%s < %s (%s)\n", span.Name(), parent, span.Status().Description)
	}
	return lines
}

func (r *traced) content() (all string) {
	for _, span := range r.spans.Ended() {
		for _, a := range span.Attributes() {
			all += fmt.Sprintf("%s=%v ", a.Key, a.Value.AsInterface())
		}
	}
	return all + r.tree()
}

const (
	traceID = "0af7651916cd43dd8448eb211c80319c"
	nested  = `{"uses":"tool.inner.fetch","with":{"url":"https://sesame.example"}}`
)

func fromClient(ctx context.Context, flags string) context.Context {
	return tracecontext.WithParent(ctx, tracecontext.Parent{TraceParent: "00-" + traceID + "-b7ad6b7169203331-" + flags})
}

func TestACallItsFunctionsAndItsInnerCallsAreOneTrace(t *testing.T) {
	r, heard := open(t, false, registry.Options{}), 0
	_, _ = r.Do(fromClient(t.Context(), "01"), registry.Request{Uses: "tool.outer.run", With: []byte(nested), OnEvent: func(e registry.Event) {
		if e.Kind == runtime.EventHostCall {
			heard++
		}
	}})
	const want = `http.request < execute_tool inner.fetch (denied)
execute_tool inner.fetch < execute_tool outer.run (denied)
tools.call < execute_tool outer.run (denied)
execute_tool outer.run < b7ad6b7169203331 (denied)
`
	if got := r.tree(); got != want || heard != 1 {
		t.Errorf("the caller heard of %d functions, and the spans are\n%s", heard, got)
	}
	if strings.Count(r.audit.String(), `"traceId":"`+traceID) != 2 {
		t.Errorf("the audit is %s", &r.audit)
	}
}

func TestArgumentsStayOutOfSpansUnlessAskedFor(t *testing.T) {
	for _, asked := range []bool{false, true} {
		r := open(t, asked, registry.Options{})
		_, _, _ = r.CallJSON(t.Context(), "tool.outer.run", []byte(nested))
		_, _, _ = r.CallJSON(t.Context(), "tool.outer.run", []byte(strings.Repeat("\xffsesame", 1<<14)))
		if got := r.content(); strings.Contains(got, "sesame") != asked || strings.Contains(got, "\xff") || len(got) > 16<<10 {
			t.Errorf("asked for: %t; got %.2000s", asked, got)
		}
	}
}

func TestWhichSpanIsTheParent(t *testing.T) {
	r := open(t, false, registry.Options{})
	own, _ := r.provider.Tracer("test").Start(t.Context(), "request")
	for _, ctx := range []context.Context{own, fromClient(own, "01"), fromClient(own, "malformed"), fromClient(own, "00")} {
		_, _, _ = r.CallJSON(ctx, "tool.invented.name", nil)
	}
	const want = `execute_tool < request (unknown_tool)
execute_tool < b7ad6b7169203331 (unknown_tool)
execute_tool < request (unknown_tool)
`
	if got := r.tree(); got != want || strings.Count(r.audit.String(), traceID) != 2 {
		t.Errorf("got\n%s%s", got, &r.audit)
	}
}

func TestACallThatARoleRefusesIsTraced(t *testing.T) {
	r := open(t, false, registry.Options{Roles: map[string]registry.Role{}})
	_, _, _ = r.CallJSON(capability.WithCaller(t.Context(), capability.Caller{Name: "ada", Tenant: "acme"}), "tool.inner.fetch", nil)
	if got := r.tree(); !strings.HasPrefix(got, "execute_tool <") {
		t.Errorf("the caller chose the span's name: %s", got)
	}
	if got := r.content(); !strings.Contains(got, "wasmtool.caller=ada wasmtool.tenant=acme error.type=denied") {
		t.Errorf("got %s", got)
	}
}

func TestAToolCannotFloodATrace(t *testing.T) {
	r := open(t, false, registry.Options{Steps: []registry.Step{func(_ context.Context, call *registry.Call, _ func(context.Context) error) error {
		for range 1000 {
			call.OnEvent(registry.Event{Kind: runtime.EventHostCall, Function: "kv.get"})
		}
		return nil
	}}})
	_, _, _ = r.CallJSON(t.Context(), "tool.inner.fetch", nil)
	if got := len(r.spans.Ended()); got != 128+1 {
		t.Errorf("got %d spans", got)
	}
}
