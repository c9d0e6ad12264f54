package mcpserver

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/capability"
)

// Access says who may use a handler. [Server.Handler] copies it. Later releases
// may add fields.
//
// While the registry has a [registry.Login], a request to /mcp needs a caller's token
// on any address, and Token opens only /metrics.
type Access struct {
	// Token, if set, must come with each request as a bearer token. Without one,
	// only requests that arrive on a loopback address or a Unix socket are served.
	Token string
	// Authenticated says that the host's own code checks every request before the
	// handler gets it, so that no Token is needed on any address. If that code puts a
	// caller in the request's context, the registry's login is not asked.
	Authenticated bool
	// Hosts lists the names, without a port, by which clients reach the server.
	// There is no need to list localhost or an IP address.
	Hosts []string
	// Origins lists the web pages that may call, such as "https://app.example.com".
	Origins []string
}

// accessControl is the middleware that enforces a copy of an Access, before a
// request's body is read.
type accessControl struct {
	Access
	digest [sha256.Size]byte // of the token, so that comparing does not show its length
	server *Server
}

func newAccessControl(access Access, server *Server) *accessControl {
	access.Hosts, access.Origins = slices.Clone(access.Hosts), slices.Clone(access.Origins)
	return &accessControl{Access: access, digest: sha256.Sum256([]byte(access.Token)), server: server}
}

// fromKnownPlaces checks the Host and the Origin, and answers a browser's preflight.
func (a *accessControl) fromKnownPlaces(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin := r.Header.Get("Origin")
		listed := containsFold(a.Origins, origin)
		if origin != "" && listed {
			w.Header().Set("Access-Control-Allow-Origin", origin)
			w.Header().Set("Access-Control-Expose-Headers", headerSession)
			if a.server.current().registry.Login() != nil {
				w.Header().Add("Access-Control-Expose-Headers", "WWW-Authenticate")
			}
			w.Header().Add("Vary", "Origin")
		}
		switch {
		case !a.knowsHost(r.Host):
			a.server.deny(w, http.StatusForbidden, "host", "the server does not go by the name in the Host header; its operator can add that with --allow-host")
		case origin != "" && !listed && !isOwnOrigin(origin, r.Host):
			a.server.deny(w, http.StatusForbidden, "origin", "pages from this Origin may not call the server; its operator can add it with --allow-origin")
		case origin != "" && r.Method == http.MethodOptions:
			w.Header().Set("Access-Control-Allow-Methods", "GET, POST")
			w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID, Mcp-Method, Mcp-Name, Mcp-Protocol-Version, Mcp-Session-Id")
			w.WriteHeader(http.StatusNoContent)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// forCallers admits callers if there is a login, and otherwise the operator.
func (a *accessControl) forCallers(next http.Handler) http.Handler {
	forOperator := a.forOperator(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		login := a.server.current().registry.Login()
		if _, vouched := capability.CallerFrom(r.Context()); login == nil || vouched && a.Authenticated {
			forOperator.ServeHTTP(w, r)
		} else if r, ok := a.server.logIn(w, r, login); ok {
			next.ServeHTTP(w, r)
		}
	})
}

// forOperator admits whoever has the server's own token. A caller's token will not do,
// since the metrics tell of all callers' tools.
func (a *accessControl) forOperator(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		open := a.Token == "" && !a.Authenticated
		switch {
		case a.Token != "" && !a.hasToken(r):
			w.Header().Set("WWW-Authenticate", realm)
			a.server.deny(w, http.StatusUnauthorized, "token", "send the server's token in the header Authorization: Bearer TOKEN")
		case open && a.server.current().registry.Login() != nil:
			w.Header().Set("WWW-Authenticate", realm)
			a.server.deny(w, http.StatusUnauthorized, "token", "this needs the server's own token, and it has none; its operator can set one with --token-file")
		case open && !arrivedLocally(r):
			a.server.deny(w, http.StatusForbidden, "token", "the server has no token, so it serves only its own machine")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// deny refuses a request before its body is read.
func (s *Server) deny(w http.ResponseWriter, status int, reason, message string) {
	s.metrics.countRefusal(reason)
	w.Header().Set("Connection", "close") // its body is not worth waiting for
	writeText(w, status, message)
}

// knowsHost stops DNS rebinding, in which a page's own name comes to mean this
// server. An address cannot be rebound.
func (a *accessControl) knowsHost(host string) bool {
	name := strings.TrimSuffix((&url.URL{Host: host}).Hostname(), ".")
	if _, err := netip.ParseAddr(name); err == nil {
		return true
	}
	return strings.EqualFold(name, "localhost") || containsFold(a.Hosts, name) || isResourceHost(a.server.current().registry.Login(), name)
}

func isOwnOrigin(origin, host string) bool {
	return strings.EqualFold(origin, "http://"+host) || strings.EqualFold(origin, "https://"+host)
}

func (a *accessControl) hasToken(r *http.Request) bool {
	digest := sha256.Sum256([]byte(bearerToken(r)))
	return subtle.ConstantTimeCompare(digest[:], a.digest[:]) == 1
}

func arrivedLocally(r *http.Request) bool {
	switch address := r.Context().Value(http.LocalAddrContextKey).(type) {
	case *net.TCPAddr:
		return address.IP.IsLoopback()
	case *net.UnixAddr:
		return true
	}
	return false
}

func containsFold(list []string, word string) bool {
	return slices.ContainsFunc(list, func(listed string) bool { return strings.EqualFold(listed, word) })
}
