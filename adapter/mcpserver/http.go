package mcpserver

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	bodyTimeout = time.Minute
	// bodiesAtOnce is how many requests of the largest size may be held together.
	bodiesAtOnce = 16
)

// needsParams has the requests that the SDK knows. It answers others, and those
// that lack their params, in plain text, on which some clients hang up.
var needsParams = map[string]bool{
	"ping": false, "server/discover": false, "tools/list": false, "prompts/list": false, "resources/list": false, "resources/templates/list": false,
	"initialize": true, "subscriptions/listen": true, "logging/setLevel": true, "completion/complete": true, "tools/call": true, "prompts/get": true,
	"resources/read": true, "resources/subscribe": true, "resources/unsubscribe": true,
}

// Handler returns streamable HTTP at /mcp, with /healthz, /readyz and /metrics.
// It keeps no session, so any replica can answer any request. With the zero
// Access it serves only programs on this machine.
func (s *Server) Handler(access Access) http.Handler {
	h := &handler{server: s, sdk: mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.sdk }, &mcp.StreamableHTTPOptions{
		Stateless: true,
		// accessControl and post check these, and more.
		DisableLocalhostProtection: true, MaxRequestBodyBytes: -1,
	})}
	control := newAccessControl(access, s.metrics)
	mux := http.NewServeMux()
	mux.Handle("/mcp", control.protect(h))
	mux.Handle("GET /metrics", control.protect(promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{})))
	// Probes come with no token and under any name, and learn nothing else.
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { writeText(w, http.StatusOK, "ok") })
	mux.HandleFunc("GET /readyz", s.serveReadiness)
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { writeText(w, http.StatusNotFound, "MCP is at /mcp") })
	return mux
}

func (s *Server) serveReadiness(w http.ResponseWriter, _ *http.Request) {
	switch {
	case s.draining.Err() != nil:
		writeText(w, http.StatusServiceUnavailable, "draining")
	case !s.ready.Load():
		writeText(w, http.StatusServiceUnavailable, "loading")
	default:
		writeText(w, http.StatusOK, "ready")
	}
}

func writeText(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Cache-Control", "no-store")
	http.Error(w, message, status)
}

// handler serves /mcp to the requests that accessControl let through.
type handler struct {
	server    *Server
	sdk       http.Handler
	bodyBytes atomic.Int64 // bytes of the bodies in flight
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.server.draining.Err() != nil {
		w.Header().Set("Connection", "close")
	}
	switch r.Method {
	case http.MethodPost:
		h.post(w, r)
	case http.MethodGet:
		h.server.streamChanges(withWriteDeadline(w), r)
	default:
		w.Header().Set("Allow", "GET, POST")
		writeText(w, http.StatusMethodNotAllowed, "use POST; there is no session to delete")
	}
}

func (h *handler) post(w http.ResponseWriter, r *http.Request) {
	s := h.server
	source := &budgetedReader{source: http.MaxBytesReader(w, r.Body, s.maxRequest), all: &h.bodyBytes, limit: s.maxRequest}
	defer func() { h.bodyBytes.Add(-source.own) }()
	body, err := readBody(w, r, source)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		h.refuse(w, http.StatusRequestEntityTooLarge, "too_large", s.tooLarge())
		return
	} else if errors.Is(err, errBodyBudget) {
		w.Header().Set("Retry-After", "1")
		h.refuse(w, http.StatusServiceUnavailable, "busy", &refusal{code: jsonrpc.CodeInternalError, message: err.Error()})
		return
	} else if err != nil {
		h.refuse(w, http.StatusBadRequest, "malformed", &refusal{code: jsonrpc.CodeParseError, message: "the body did not arrive whole, or not within a minute"})
		return
	}
	h.dispatch(w, r, body)
}

func (h *handler) dispatch(w http.ResponseWriter, r *http.Request, body []byte) {
	request, fault := h.server.readMessage(body)
	if fault != nil {
		h.refuse(w, http.StatusBadRequest, "malformed", fault)
		return
	}
	if request == nil || !request.IsCall() { // without a session, a notification has nothing to act on
		w.WriteHeader(http.StatusAccepted)
		return
	}
	switch needed, known := needsParams[request.Method]; {
	case !known && r.Header.Get("Mcp-Protocol-Version") < revisionWithoutHandshake:
		h.refuse(w, http.StatusOK, "malformed", unknownMethod(body))
	case needed && request.Params == nil:
		h.refuse(w, http.StatusBadRequest, "malformed", missingParams(body))
	default:
		r = r.WithContext(withClient(r.Context(), client{connected: r.Context()}))
		r.Body = io.NopCloser(bytes.NewReader(body))
		h.sdk.ServeHTTP(withWriteDeadline(w), r)
	}
}

func readBody(w http.ResponseWriter, r *http.Request, source *budgetedReader) ([]byte, error) {
	if r.ContentLength > source.limit {
		return nil, &http.MaxBytesError{Limit: source.limit}
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout)) // not every writer has deadlines
	body, err := io.ReadAll(source)
	if err == nil {
		_ = control.SetReadDeadline(time.Time{}) // it would cancel a long call
	}
	return bytes.TrimPrefix(body, []byte("\uFEFF")), err
}

func (h *handler) refuse(w http.ResponseWriter, status int, reason string, fault *refusal) {
	h.server.metrics.countRefusal(reason)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(fault.encode())
}

var errBodyBudget = errors.New("the server holds too many large requests; try again")

// budgetedReader counts a request's body, as it arrives, against the memory that
// the bodies of all requests in flight may take together.
type budgetedReader struct {
	source     io.Reader
	all        *atomic.Int64 // the bytes of all bodies
	own, limit int64         // the bytes of this one, and the most that one may have
}

func (r *budgetedReader) Read(p []byte) (int, error) {
	const smallBody = 64 << 10 // is never refused, so large ones cannot shut the rest out
	n, err := r.source.Read(p)
	r.own += int64(n)
	if n > 0 && r.all.Add(int64(n))/bodiesAtOnce > r.limit && r.own > smallBody {
		return n, errBodyBudget
	}
	return n, err
}
