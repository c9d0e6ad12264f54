package mcpserver

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Handler returns streamable HTTP at /mcp, with /healthz, /readyz and /metrics,
// and under /.well-known/ the metadata that tells a client where to log in.
// It keeps no session, so any replica can answer any request. With the zero
// Access it serves only programs on this machine.
func (s *Server) Handler(access Access) http.Handler {
	control := newAccessControl(access, s)
	mux := http.NewServeMux()
	mux.Handle("/mcp", control.fromKnownPlaces(control.forCallers(http.HandlerFunc(s.serveMCP))))
	mux.Handle("GET /metrics", control.fromKnownPlaces(control.forOperator(promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}))))
	for _, path := range []string{metadataPath, metadataPath + "/", issuerMetadataPath} {
		mux.Handle(path, control.fromKnownPlaces(http.HandlerFunc(s.serveMetadata)))
	}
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

// serveMCP serves the requests that accessControl let through.
func (s *Server) serveMCP(w http.ResponseWriter, r *http.Request) {
	if s.draining.Err() != nil {
		w.Header().Set("Connection", "close")
	}
	switch r.Method {
	case http.MethodPost:
		s.post(w, r)
	case http.MethodGet:
		s.streamChanges(withWriteDeadline(w), r)
	default:
		w.Header().Set("Allow", "GET, POST")
		writeText(w, http.StatusMethodNotAllowed, "use POST; there is no session to delete")
	}
}
