package mcpserver

import (
	"cmp"
	"context"
	"log/slog"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/registry"
)

// maxLoggedRefusals keeps a tool that is refused in a loop from flooding the log.
const maxLoggedRefusals = 20

var protocolLogLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// logLevels holds the levels that are not MCP's "info".
var logLevels = map[string]string{"debug": "debug", "warn": "warning", "error": "error"}

// eventRelay passes the events of one call to its client. A notification that cannot
// be sent is dropped: the client has left, and the call is about to be canceled.
type eventRelay struct {
	log  *slog.Logger
	tool string

	mu       sync.Mutex
	ctx      context.Context
	request  *mcp.CallToolRequest // nil while the call is between two requests
	refusals int
	reported bool
	progress float64
}

// attach sends further events with another request, or with none.
func (r *eventRelay) attach(ctx context.Context, request *mcp.CallToolRequest) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ctx, r.request = ctx, request
}

func (r *eventRelay) pass(e registry.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e.Kind {
	case registry.EventLog:
		r.log.DebugContext(r.ctx, "a tool logged", "tool", r.tool, "toolLevel", e.Level, "text", e.Message)
		r.sendLog(cmp.Or(logLevels[e.Level], "info"), e.Message)
	case registry.EventRefusal:
		if r.refusals++; r.refusals <= maxLoggedRefusals {
			r.log.WarnContext(r.ctx, "a tool was refused", "tool", r.tool, "reason", e.Message)
		} else if r.refusals == maxLoggedRefusals+1 {
			r.log.WarnContext(r.ctx, "further refusals of this call are not logged", "tool", r.tool)
		}
	case registry.EventProgress:
		r.sendProgress(e)
	}
}

func (r *eventRelay) sendLog(level, message string) {
	if r.request == nil {
		return
	}
	_ = r.request.Session.Log(r.ctx, &mcp.LoggingMessageParams{Level: mcp.LoggingLevel(level), Logger: r.tool, Data: message}) //nolint:staticcheck // deprecated, but clients still ask for logs
}

func (r *eventRelay) sendProgress(e registry.Event) {
	if r.request == nil {
		return
	}
	token := r.request.Params.GetProgressToken()
	// The protocol requires each report to be higher than the last.
	if token == nil || r.reported && e.Progress <= r.progress {
		return
	}
	r.reported, r.progress = true, e.Progress
	_ = r.request.Session.NotifyProgress(r.ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: e.Progress, Total: e.Total, Message: e.Message})
}
