package mcpserver

import (
	"bufio"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

const (
	// largeResponse is the size past which a response is sent as plain JSON. The
	// Python client refuses an event of 1 MiB, which an answer can reach at a
	// fraction of that, since its output is sent twice and once escaped.
	largeResponse = 128 << 10
	// maxHeldLogs bounds the log lines that wait for a response.
	maxHeldLogs = 32 << 10
	// responseTimeout is the time in which a client must read all of a response.
	responseTimeout = 5 * time.Minute

	eventStart, eventEnd = "event: message\ndata: ", "\n\n"
)

// buffers holds the *bufio.Writer through which responses are encoded.
var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, smallMessage) }}

// responder writes the reply to one POST: a stream of events, or plain JSON for a
// refusal or a large response, unless a notification has begun the stream.
type responder struct {
	w        *deadlineWriter
	revision string
	isBatch  bool
	// holdLogs keeps the logs that a client did not ask for from beginning a stream
	// that may turn out unable to carry the response.
	holdLogs bool

	mu        sync.Mutex
	held      []byte // as events
	streaming bool
	finished  bool
}

func (r *responder) notify(notification []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	event := eventStart + string(notification) + eventEnd
	if !r.holdLogs || r.streaming || string(jsonscan.Field(notification, "method")) != `"notifications/message"` {
		r.stream(event)
	} else if len(r.held)+len(event) <= maxHeldLogs {
		r.held = append(r.held, event...)
	}
}

// stream sends events at once. A failed write ends the request's context.
func (r *responder) stream(events string) {
	if !r.finished {
		r.beginStream()
		_, _ = r.w.Write([]byte(events))
		r.w.Flush()
	}
}

func (r *responder) beginStream() {
	if !r.streaming {
		r.streaming = true
		setStreamHeaders(r.w.Header())
		r.w.WriteHeader(http.StatusOK)
		_, _ = r.w.Write(r.held)
	}
}

func (r *responder) respond(x *exchange) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !x.wanted() {
		return
	}
	start, end := eventStart, eventEnd
	if status := r.statusOf(x.fault); !r.streaming && !r.isBatch && (x.fault != nil || x.size() > largeResponse) {
		setJSONHeaders(r.w.Header())
		r.w.WriteHeader(status)
		start, end = "", "\n"
	} else {
		r.beginStream()
	}
	r.finished = !r.isBatch
	if r.w.limit.IsZero() { // a batch's responses wait for one another
		r.w.limit = time.Now().Add(responseTimeout)
	}
	w := buffers.Get().(*bufio.Writer)
	defer buffers.Put(w)
	w.Reset(r.w)
	defer w.Reset(nil)
	writeString(w, start)
	x.writeResponse(w)
	writeString(w, end)
	_ = w.Flush() // the client has left
	r.w.Flush()
}

func (r *responder) statusOf(fault *refusal) int {
	modern := r.revision >= revisionWithoutHandshake
	switch {
	case fault == nil:
	case fault.code == jsonrpc.CodeParseError, fault.code == jsonrpc.CodeInvalidRequest, fault.code == mcp.CodeUnsupportedProtocolVersion,
		fault.code == jsonrpc.CodeInvalidParams && modern:
		return http.StatusBadRequest
	case fault.code == jsonrpc.CodeMethodNotFound && modern:
		return http.StatusNotFound
	}
	return http.StatusOK
}

// keepAlive sends comments on a stream that has begun, until stop is called.
func (r *responder) keepAlive() (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(heartbeat):
				r.mu.Lock()
				r.stream(heartbeatEvent)
				r.mu.Unlock()
			}
		}
	}()
	return func() { close(stopped) }
}

// finish ends the reply. A request that was canceled gets a stream without a response.
func (r *responder) finish() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.finished {
		r.held = nil
		r.stream("")
		r.finished = true
	}
}
