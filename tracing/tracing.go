// Package tracing records a registry's calls as OpenTelemetry spans.
//
// Each call is a span, and below it are one for each host function that it used and
// each call that it made. It joins the trace that an MCP client named, or else the
// one in its context. Its audit record gains the trace's id.
//
//	opts.Trace = tracing.Step(tracing.Options{Provider: provider})
//
// The package uses only OpenTelemetry's API. The provider decides what is sampled
// and where it goes.
package tracing

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/internal/tracecontext"
	"github.com/wasmtool/wasmtool/registry"
	"github.com/wasmtool/wasmtool/runtime"
)

const (
	maxNameBytes    = 256
	maxContentBytes = 8 << 10
	// maxFunctionSpans keeps one call from crowding the others out of an exporter's queue.
	maxFunctionSpans = 128
)

// Options configures [Step]. Later releases may add fields.
type Options struct {
	// Provider makes the spans. If nil, it is OpenTelemetry's global one.
	Provider trace.TracerProvider
	// Arguments adds each call's arguments, and its error's message, which may quote them.
	Arguments bool
}

// Step returns the step for [registry.Options.Trace].
func Step(opts Options) registry.Step {
	if opts.Provider == nil {
		opts.Provider = otel.GetTracerProvider()
	}
	return (&tracer{opts.Provider.Tracer("github.com/wasmtool/wasmtool"), opts.Arguments}).step
}

type tracer struct {
	trace.Tracer
	arguments bool
}

func (t *tracer) step(ctx context.Context, call *registry.Call, next func(context.Context) error) error {
	uses := call.Uses
	ctx, span := t.Start(joinClient(ctx), spanName(uses))
	defer span.End()
	if id := span.SpanContext().TraceID(); id.IsValid() {
		ctx = tracecontext.WithID(ctx, id.String())
	}
	if !span.IsRecording() {
		return next(ctx)
	}
	functions, onEvent := 0, call.OnEvent
	call.OnEvent = func(e registry.Event) {
		if e.Kind == runtime.EventHostCall {
			if functions++; functions <= maxFunctionSpans {
				t.recordFunction(ctx, e)
			}
		}
		if onEvent != nil {
			onEvent(e)
		}
	}
	err := next(ctx)
	// A role denies a name whether or not it exists.
	deniedUnrun := errors.Is(err, abi.Denied) && call.Meta.Fuel == 0
	if deniedUnrun || errors.Is(err, abi.UnknownTool) || errors.Is(err, abi.UnknownOperation) {
		span.SetName(operationName) // backends group by name, so a client must not invent them
	} else if call.Uses != uses {
		span.SetName(spanName(call.Uses))
	}
	t.describe(ctx, span, call)
	t.recordFailure(span, err)
	return err
}

// joinClient makes the span that a client named the parent. A span of that trace
// which is in the context already is nearer: an outer call, or an HTTP server's.
func joinClient(ctx context.Context) context.Context {
	parent := tracecontext.ParentFrom(ctx)
	if parent.TraceParent == "" {
		return ctx
	}
	joined := propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": parent.TraceParent, "tracestate": parent.TraceState})
	if trace.SpanContextFromContext(joined).TraceID() == trace.SpanContextFromContext(ctx).TraceID() {
		return ctx
	}
	return joined
}

// operationName, and the attributes that begin with gen_ai, follow OpenTelemetry's
// conventions for a model's tools.
const operationName = "execute_tool"

func spanName(uses string) string {
	if name := toolName(uses); name != "" {
		return operationName + " " + name
	}
	return operationName
}

func toolName(uses string) string {
	tool, operation, err := registry.ParseUses(uses)
	if err != nil {
		return ""
	}
	return text.Clip(tool+"."+operation, maxNameBytes)
}

func (t *tracer) describe(ctx context.Context, span trace.Span, call *registry.Call) {
	span.SetAttributes(
		attribute.String("gen_ai.operation.name", operationName),
		attribute.String("gen_ai.tool.name", toolName(call.Uses)),
		attribute.Float64("wasmtool.cost_usd", call.Meta.CostUSD),
		attribute.Int64("wasmtool.fuel", call.Meta.Fuel),
		attribute.Int64("wasmtool.memory_bytes", call.Meta.MemoryBytes),
		attribute.Int("wasmtool.host_calls", call.Meta.HostCalls))
	if caller, ok := capability.CallerFrom(ctx); ok {
		span.SetAttributes(attribute.String("wasmtool.caller", text.Clip(caller.Name, maxNameBytes)))
		if caller.Tenant != "" {
			span.SetAttributes(attribute.String("wasmtool.tenant", text.Clip(caller.Tenant, maxNameBytes)))
		}
	}
	if with := call.With; t.arguments && len(with) > 0 {
		span.SetAttributes(attribute.String("gen_ai.tool.call.arguments", text.Clip(string(with[:min(len(with), maxContentBytes+1)]), maxContentBytes)))
	}
}

// recordFunction writes the span of a host function that has just returned.
func (t *tracer) recordFunction(ctx context.Context, e registry.Event) {
	ended, name := time.Now(), text.Clip(e.Function, maxNameBytes)
	_, span := t.Start(ctx, name, trace.WithTimestamp(ended.Add(-e.Duration)))
	t.recordFailure(span, e.Err)
	span.End(trace.WithTimestamp(ended))
}

func (t *tracer) recordFailure(span trace.Span, err error) {
	if err == nil {
		return
	}
	code := string(abi.CodeOf(err))
	description := code
	if failure, ok := errors.AsType[*abi.Error](err); ok && t.arguments {
		description = text.Clip(failure.Message, maxContentBytes)
	}
	span.SetAttributes(attribute.String("error.type", code))
	span.SetStatus(codes.Error, description)
}
