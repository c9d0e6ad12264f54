// Package mcpserver serves a registry's tools over the Model Context Protocol,
// on a pair of streams or as an [net/http.Handler].
//
// [New] wraps a registry in a [Server]. [Server.ServeStdio] then serves the one
// client that started the program, and [Server.Handler] any number over HTTP,
// to whom [Access] admits. The server keeps no HTTP sessions.
//
// Each operation is an MCP tool named <tool>_<operation>, and each call goes
// through the registry, with its limits, grants and audit. A failed call is a
// result with isError set, whose text is the error's code and message, so that
// the model can correct itself. A malformed message or an unknown name is a
// protocol error.
//
// If the registry has a [registry.Login], each HTTP request needs a caller's token,
// and is shown and may call only what that caller's roles name. An operation that
// needs approval is put to the client's user as an elicitation.
//
// The SDK implements the protocol's methods, and this package its two transports,
// so that requests and answers count against the registry's memory budget and a
// large one is not copied.
//
// Modules load in the background, so the handshake never waits for one. A call
// waits only for its own module, and the list for up to 25 seconds. Clients are
// told of a module that loads later; one that will not load is left out.
//
// To change the tools while serving, pass a new registry to [Server.Swap]. To
// stop an HTTP server, call [Server.Drain], shut it down, and close the registry.
package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/wasmtool/wasmtool/internal/resultview"
	"github.com/wasmtool/wasmtool/internal/toolname"
	"github.com/wasmtool/wasmtool/registry"
)

// defaultMaxRequest is the default input limit, with room for the envelope.
const defaultMaxRequest = 17 << 20

// The revisions of the protocol at which something that we send changes.
const (
	revisionWithAudio        = "2025-03-26"
	revisionWithoutHeader    = "2025-03-26" // is assumed of an HTTP request that names none
	revisionWithoutBatches   = "2025-06-18"
	revisionWithElicitation  = "2025-06-18"
	revisionWithLinks        = "2025-06-18"
	revisionWithoutHandshake = "2026-07-28"
)

// revisions lists those that the server supports, the newest first.
var revisions = mcp.SupportedProtocolVersions()

// Options configures a [Server]. The zero value works. Later releases may add fields.
type Options struct {
	// Version is the version that clients are told.
	Version string
	// Logger hears of modules that will not load and of what tools were refused,
	// and at level Debug of what they log. If nil, nothing is logged.
	Logger *slog.Logger
	// MaxRequestBytes bounds one message from a client. Zero means 17 MiB.
	MaxRequestBytes int64
	// MaxResultBytes, if positive, bounds what a model is shown of one result, to no
	// less than 1 KiB. A larger result is cut, and ends with a note on what was left
	// out. Tools are then listed without output schemas, which a cut result would break.
	MaxResultBytes int
	// MaxNameLength shortens the tool names that are longer, for clients that add
	// a prefix. It is kept within 32 to 63. Zero means 63.
	MaxNameLength int
	// Metrics is what /metrics shows. The server adds its own to it, so two
	// servers cannot share one. If nil, the server makes one.
	Metrics *prometheus.Registry
}

// Server serves one registry at a time, to any number of clients. It is safe
// for concurrent use, and never closes a registry.
type Server struct {
	sdk        *mcp.Server
	log        *slog.Logger
	maxRequest int64
	maxResult  int // or zero
	nameLimit  toolname.Limit
	stdioGrace time.Duration
	metrics    *metrics
	draining   context.Context // ends when Drain is called
	drain      context.CancelFunc
	// ready stays true through a swap, or replicas that reload the same file
	// would all leave their balancer at once.
	ready atomic.Bool

	clients   httpClients
	exchanges sync.Map // of the *exchange that the SDK is serving, by its *mcp.RequestExtra
	questions sync.Map // of the *question that await an answer, by questionKey
	outageLog rate.Sometimes

	mu      sync.RWMutex // guards the fields below
	toolSet *toolSet
	changed chan struct{} // closed and replaced when clients should list again
}

// New returns a server, and begins to load the registry's modules.
func New(reg *registry.Registry, opts Options) *Server {
	s := &Server{
		log:        cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
		maxRequest: cmp.Or(max(opts.MaxRequestBytes, 0), defaultMaxRequest),
		nameLimit:  toolname.Limit(opts.MaxNameLength),
		stdioGrace: stdioGrace,
		outageLog:  rate.Sometimes{Interval: time.Minute},
		changed:    make(chan struct{}),
	}
	if opts.MaxResultBytes > 0 {
		s.maxResult = max(opts.MaxResultBytes, resultview.MinLimit)
	}
	s.draining, s.drain = context.WithCancel(context.Background())
	s.sdk = mcp.NewServer(&mcp.Implementation{Name: "wasmtool", Version: cmp.Or(opts.Version, "unknown")}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}, Logging: &mcp.LoggingCapabilities{}}, //nolint:staticcheck // deprecated, but clients still ask for logs
	})
	s.sdk.AddReceivingMiddleware(s.intercept)
	s.toolSet = s.newToolSet(reg, nil)
	s.metrics = newMetrics(opts.Metrics, s.current)
	return s
}

// Swap serves reg from now on, and tells the clients. Calls in flight end on
// the registry that they began on: close the old registry once unused is closed.
func (s *Server) Swap(reg *registry.Registry) (unused <-chan struct{}) {
	next := s.newToolSet(reg, s.current().tools)
	s.mu.Lock()
	old := s.toolSet
	s.toolSet = next
	s.mu.Unlock()
	s.notifyListChanged()

	done := make(chan struct{})
	go func() {
		defer close(done)
		old.inFlight.Wait()
		old.stopLoading()
		s.metrics.forget(old.tools, s.current().tools)
	}()
	return done
}

// Drain is the first step of stopping an HTTP server: /readyz fails from now
// on, and the streams on which clients wait for changes end, since they would
// hold up [net/http.Server.Shutdown]. Calls are still served, but those that
// wait for an approval are denied.
func (s *Server) Drain() { s.drain() }

func (s *Server) current() *toolSet {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.toolSet
}

// acquire returns the current tool set for one request, which must call
// inFlight.Done when it ends.
func (s *Server) acquire() *toolSet {
	s.mu.RLock()
	defer s.mu.RUnlock()
	s.toolSet.inFlight.Add(1)
	return s.toolSet
}

// notifyListChanged tells every client that listens to list the tools again.
func (s *Server) notifyListChanged() {
	s.mu.Lock()
	close(s.changed)
	s.changed = make(chan struct{})
	s.mu.Unlock()
	// The SDK notifies only when its own list changes. No client sees that list.
	s.sdk.AddTool(&mcp.Tool{Name: "-", InputSchema: json.RawMessage(anyObject)}, nil)
}

func (s *Server) nextChange() <-chan struct{} {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.changed
}

// intercept answers for the tools itself. The SDK's own list cannot be replaced
// at one stroke, and panics on a schema that it dislikes.
func (s *Server) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		found, ok := s.exchanges.Load(request.GetExtra())
		if !ok {
			return next(ctx, method, request)
		}
		x := found.(*exchange)
		ctx, cancel := context.WithCancel(context.WithValue(ctx, exchangeKey{}, x))
		defer cancel()
		defer context.AfterFunc(x.ctx, cancel)()
		switch request := request.(type) {
		case *mcp.CallToolRequest:
			return s.callTool(ctx, x, request)
		case *mcp.ListToolsRequest:
			list, err := s.listTools(ctx, request)
			if err == nil && s.maxResult > 0 {
				dropOutputSchemas(list.(*mcp.ListToolsResult).Tools)
			}
			return list, err
		case *mcp.SubscriptionsListenRequest:
			defer context.AfterFunc(s.draining, cancel)()
			defer context.AfterFunc(x.left, cancel)()
			loggedIn, stop := s.whileLoggedIn(ctx)
			defer stop()
			ctx = loggedIn
		}
		return next(ctx, method, request)
	}
}

func dropOutputSchemas(tools []*mcp.Tool) {
	for i, tool := range tools {
		bare := *tool
		bare.OutputSchema = nil
		tools[i] = &bare
	}
}
