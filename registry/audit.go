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
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/internal/tracecontext"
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
	return &auditor{log: opts.Audit, arguments: opts.AuditArguments}
}

// step is outside every [Step] but the trace, so that each call is recorded with the
// outcome that its caller gets. If other steps changed the request, the record has
// what they made of it, since that is what ran.
func (a *auditor) step(ctx context.Context, c *Call, next func(context.Context) error) (err error) {
	trail := a.begin(ctx, c.Uses)
	c.observe, c.number = trail.onCallEvent, trail.number.Value.Int64()
	err = abi.Internal // for the record, should the caller's own code panic
	defer func() { trail.end(c, err) }()
	return next(ctx)
}

// trail gathers the events of one call for its record, and logs each at level Debug.
type trail struct {
	*auditor
	ctx     context.Context
	number  slog.Attr
	tracing bool
	traced  int
	tally   tally
}

func (a *auditor) begin(ctx context.Context, uses string) *trail {
	// A handler that heeds the context must not drop the record of a canceled call.
	ctx = context.WithoutCancel(ctx)
	t := &trail{
		auditor: a,
		ctx:     ctx,
		number:  slog.Int64("call", a.calls.Add(1)),
		tracing: a.log.Enabled(ctx, slog.LevelDebug),
	}
	if t.tracing {
		t.trace("start", usesOf(uses))
	}
	return t
}

func (t *trail) onCallEvent(e Event) {
	switch e.Kind {
	case runtime.EventHostCall:
		name := text.Clip(e.Function, maxShownName)
		t.tally.countFunction(name, abi.CodeOf(e.Err))
		if t.tracing {
			t.trace("function", slog.String("name", name), outcome(e.Err), slog.Int64("durationUs", e.Duration.Microseconds()))
		}
	case runtime.EventRefusal:
		name, message := text.Clip(e.Function, maxShownName), text.Clip(e.Message, maxRefusalBytes)
		t.tally.countRefusal(name, message)
		if t.tracing {
			t.trace("refusal", slog.String("function", name), slog.String("message", message))
		}
	}
}

func (t *trail) trace(what string, details ...slog.Attr) {
	switch t.traced++; {
	case t.traced <= maxTracedSteps:
		t.log.LogAttrs(t.ctx, slog.LevelDebug, what, append([]slog.Attr{t.number}, details...)...)
	default:
		t.log.LogAttrs(t.ctx, slog.LevelDebug, "further steps are only counted", t.number)
		t.tracing = false
	}
}

// end writes the call's record.
func (t *trail) end(c *Call, err error) {
	with, meta := c.With, c.Meta
	record := append(make([]slog.Attr, 0, 20), slog.Int("version", auditVersion), t.number, usesOf(c.Uses))
	if caller, ok := capability.CallerFrom(t.ctx); ok {
		record = append(record, slog.String("caller", text.Clip(caller.Name, maxAuditedUses)))
		if caller.Tenant != "" {
			record = append(record, slog.String("tenant", text.Clip(caller.Tenant, maxAuditedUses)))
		}
	}
	if c.approved {
		record = append(record, slog.Bool("approved", true))
	}
	if c.outer != nil {
		record = append(record, slog.Int64("parent", c.outer.number))
	}
	if id := tracecontext.ID(t.ctx); id != "" {
		record = append(record, slog.String("traceId", id))
	}
	if called := c.tool(); called != nil {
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

func usesOf(uses string) slog.Attr {
	return slog.String("uses", text.Clip(strings.TrimSpace(uses), maxAuditedUses))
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
