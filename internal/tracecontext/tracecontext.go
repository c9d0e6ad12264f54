// Package tracecontext carries what the MCP server and the audit know of a trace as
// plain text, so that neither has to import OpenTelemetry. Package tracing reads
// the [Parent] that a client named, and sets the id that the audit records.
package tracecontext

import "context"

// Parent is a client's span, as the headers of W3C Trace Context give it. It is unchecked.
type Parent struct{ TraceParent, TraceState string }

type (
	parentKey struct{}
	idKey     struct{}
)

// WithParent returns ctx itself if the client named no span.
func WithParent(ctx context.Context, parent Parent) context.Context {
	if parent.TraceParent == "" {
		return ctx
	}
	return context.WithValue(ctx, parentKey{}, parent)
}

// ParentFrom returns the client's span, or the zero Parent.
func ParentFrom(ctx context.Context) Parent {
	parent, _ := ctx.Value(parentKey{}).(Parent)
	return parent
}

// WithID returns the context of a call that belongs to this trace.
func WithID(ctx context.Context, traceID string) context.Context {
	return context.WithValue(ctx, idKey{}, traceID)
}

// ID returns the id of the call's trace, or "".
func ID(ctx context.Context) string {
	id, _ := ctx.Value(idKey{}).(string)
	return id
}
