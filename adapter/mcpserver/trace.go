package mcpserver

import (
	"context"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/internal/tracecontext"
)

// withHeaderTrace notes the span that an HTTP request names.
func withHeaderTrace(r *http.Request) context.Context {
	return tracecontext.WithParent(r.Context(), tracecontext.Parent{
		TraceParent: r.Header.Get("Traceparent"), TraceState: strings.Join(r.Header.Values("Tracestate"), ","),
	})
}

// withClientTrace gives a call the client's span as its parent. The one in _meta comes
// first, since it belongs to this message, where a header may be a proxy's.
func withClientTrace(ctx context.Context, x *exchange, meta mcp.Meta) context.Context {
	var parent tracecontext.Parent
	parent.TraceParent, _ = meta["traceparent"].(string)
	parent.TraceState, _ = meta["tracestate"].(string)
	if parent.TraceParent == "" {
		parent = tracecontext.ParentFrom(x.ctx)
	}
	return tracecontext.WithParent(ctx, parent)
}
