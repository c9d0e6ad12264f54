package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/wasmtool/wasmtool/internal/cli/otlp"
	"github.com/wasmtool/wasmtool/internal/tracecontext"
	"github.com/wasmtool/wasmtool/registry"
	"github.com/wasmtool/wasmtool/tracing"
)

// flushTimeout is how long a collector that is down can delay the exit.
const flushTimeout = 2 * time.Second

// exportSpans returns the step for Options.Trace, which is nil unless the OTEL_*
// variables ask for traces, and what sends the last spans. A fault only warns: the
// variables may be meant for another program, and calls must not depend on a collector.
func exportSpans(ctx context.Context, ui *console) (step registry.Step, flush func()) {
	seldom := &rate.Sometimes{Interval: time.Minute}
	warn := func(err error) {
		seldom.Do(func() { ui.say("wasmtool: traces are not being exported: " + err.Error()) })
	}
	version, _, _ := strings.Cut(versionText(), " ")
	provider, err := otlp.Start(ctx, version, warn)
	if err != nil {
		warn(err)
	}
	if provider == nil {
		return nil, func() {}
	}
	arguments := strings.EqualFold(os.Getenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"), "true")
	return tracing.Step(tracing.Options{Provider: provider, Arguments: arguments}), func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); errors.Is(err, context.DeadlineExceeded) {
			warn(fmt.Errorf("the collector did not take them within %v; check that it is running, and $OTEL_EXPORTER_OTLP_ENDPOINT", flushTimeout))
		} else if err != nil {
			warn(err)
		}
	}
}

// withInheritedTrace joins the trace of the process that started this one.
func withInheritedTrace(ctx context.Context) context.Context {
	return tracecontext.WithParent(ctx, tracecontext.Parent{TraceParent: os.Getenv("TRACEPARENT"), TraceState: os.Getenv("TRACESTATE")})
}
