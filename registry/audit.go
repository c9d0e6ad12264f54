package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/runtime"
)

const (
	auditVersion        = 1
	maxAuditedUses      = 512
	maxAuditedArguments = 64 << 10
	maxTracedSteps      = 1000
)

// auditor writes the records that docs/guides/audit.md describes.
type auditor struct {
	log       *slog.Logger
	arguments bool
	calls     atomic.Int64
}

func newAuditor(opts *Options) *auditor {
	if opts.Audit == nil {
		return nil
	}
	return &auditor{log: opts.Audit, arguments: opts.AuditArguments}
}

func (r *Registry) routeAudited(ctx context.Context, c *call) (err error) {
	if r.hold() { // so that the log can be closed once Close returns
		defer r.leave()
	}
	trail := r.audit.begin(ctx, c.Uses, c.OnEvent)
	c.OnEvent = trail.hear
	err = abi.Internal // for the record, should the caller's own code panic
	defer func() { trail.end(r.toolOf(c.Uses), c.With, c.Meta, err) }()
	return r.route(ctx, c)
}

func (r *Registry) toolOf(uses string) *tool {
	name, _, _ := ParseUses(uses)
	return r.tools[name]
}

// trail follows one call.
type trail struct {
	*auditor
	ctx     context.Context
	number  slog.Attr
	uses    slog.Attr
	onEvent func(Event) // the caller's
	tracing bool
	steps   int
	tally   tally
}

func (a *auditor) begin(ctx context.Context, uses string, onEvent func(Event)) *trail {
	// A handler that heeds the context must not drop the record of a canceled call.
	ctx = context.WithoutCancel(ctx)
	t := &trail{
		auditor: a,
		ctx:     ctx,
		number:  slog.Int64("call", a.calls.Add(1)),
		uses:    slog.String("uses", text.Clip(strings.TrimSpace(uses), maxAuditedUses)),
		onEvent: onEvent,
		tracing: a.log.Enabled(ctx, slog.LevelDebug),
	}
	if t.tracing {
		t.step("start", t.uses)
	}
	return t
}

func (t *trail) hear(e Event) {
	switch e.Kind {
	case runtime.EventHostCall:
		name := text.Clip(e.Function, maxShownName)
		t.tally.countFunction(name, abi.CodeOf(e.Err))
		if t.tracing {
			t.step("function", slog.String("name", name), outcome(e.Err), slog.Int64("durationUs", e.Duration.Microseconds()))
		}
	case runtime.EventRefusal:
		name, message := text.Clip(e.Function, maxShownName), text.Clip(e.Message, maxRefusalBytes)
		t.tally.countRefusal(name, message)
		if t.tracing {
			t.step("refusal", slog.String("function", name), slog.String("message", message))
		}
	}
	if t.onEvent != nil {
		t.onEvent(e)
	}
}

func (t *trail) step(what string, details ...slog.Attr) {
	switch t.steps++; {
	case t.steps <= maxTracedSteps:
		t.log.LogAttrs(t.ctx, slog.LevelDebug, what, append([]slog.Attr{t.number}, details...)...)
	default:
		t.log.LogAttrs(t.ctx, slog.LevelDebug, "further steps are only counted", t.number)
		t.tracing = false
	}
}

// end writes the call's record. The tool is nil if the call named none.
func (t *trail) end(called *tool, with []byte, meta ToolCallMeta, err error) {
	record := append(make([]slog.Attr, 0, 20), slog.Int("version", auditVersion), t.number, t.uses)
	if called != nil {
		record = append(record, slog.String("type", called.kind))
		if m := called.loaded.Load(); m != nil {
			record = append(record, slog.String("sha256", m.info.SHA256))
		}
	}
	record = append(record, outcome(err))
	if failure, ok := errors.AsType[*Error](err); ok {
		if failure.ToolCode != "" {
			record = append(record, slog.String("toolCode", text.Clip(failure.ToolCode, maxShownName)))
		}
		if t.arguments { // a message often quotes them
			record = append(record, slog.String("message", text.Clip(failure.Message, maxMessage)))
		}
	}
	record = append(record,
		slog.Int64("durationUs", meta.DurationUs),
		slog.Float64("costUsd", meta.CostUSD),
		slog.Int64("fuel", meta.Fuel),
		slog.Int64("memoryBytes", meta.MemoryBytes),
		slog.Int("hostCalls", meta.HostCalls))
	record = t.tally.appendTo(record)
	if t.arguments && len(with) > 0 {
		record = append(record, argumentsOf(with))
	}
	t.log.LogAttrs(t.ctx, slog.LevelInfo, "call", record...)
}

func outcome(err error) slog.Attr {
	return slog.String("outcome", cmp.Or(string(abi.CodeOf(err)), "ok"))
}

// argumentsOf gives a JSON object as it is, and the start of anything else as text.
func argumentsOf(with []byte) slog.Attr {
	if len(with) <= maxAuditedArguments {
		defaults := Limits{}.WithDefaults()
		if jsonscan.Check(with, jsonscan.Limits{Depth: defaults.JSONDepth, Values: defaults.JSONValues}) == nil && jsonscan.IsObject(with) {
			return slog.Any("with", json.RawMessage(bytes.Clone(with)))
		}
	}
	return slog.String("withText", text.Clip(string(with[:min(len(with), maxAuditedArguments+1)]), maxAuditedArguments))
}
