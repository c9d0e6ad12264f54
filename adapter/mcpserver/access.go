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
)

// Access says who may use a handler. [Server.Handler] copies it. Later releases
// may add fields.
type Access struct {
	// Token, if set, must come with each request as a bearer token. Without one,
	// only requests that arrive on a loopback address or a Unix socket are served.
	Token string
	// Authenticated says that the host's own code checks every request before the
	// handler gets it, so that no Token is needed on any address.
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
	digest  [sha256.Size]byte // of the token, so that comparing does not show its length
	metrics *metrics
}

func newAccessControl(access Access, metrics *metrics) *accessControl {
	access.Hosts, access.Origins = slices.Clone(access.Hosts), slices.Clone(access.Origins)
	return &accessControl{Access: access, digest: sha256.Sum256([]byte(access.Token)), metrics: metrics}
}

func (a *accessControl) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		refuse := func(status int, reason, message string) {
			a.metrics.countRefusal(reason)
			w.Header().Set("Connection", "close") // its body is not worth waiting for
			writeText(w, status, message)
		}
		origin := r.Header.Get("Origin")
		listed := containsFold(a.Origins, origin)
		if origin != "" && listed {
			w.Header().Set("Access-Control-Allow-Origin", origin)
			w.Header().Set("Access-Control-Expose-Headers", headerSession)
			w.Header().Add("Vary", "Origin")
		}
		switch {
		case !a.knowsHost(r.Host):
			refuse(http.StatusForbidden, "host", "the server does not go by the name in the Host header; its operator can add that with --allow-host")
		case origin != "" && !listed && !isOwnOrigin(origin, r.Host):
			refuse(http.StatusForbidden, "origin", "pages from this Origin may not call the server; its operator can add it with --allow-origin")
		case origin != "" && r.Method == http.MethodOptions:
			w.Header().Set("Access-Control-Allow-Methods", "GET, POST")
			w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID, Mcp-Method, Mcp-Name, Mcp-Protocol-Version, Mcp-Session-Id")
			w.WriteHeader(http.StatusNoContent)
		case a.Token != "" && !a.hasToken(r):
			w.Header().Set("WWW-Authenticate", `Bearer realm="wasmtool"`)
			refuse(http.StatusUnauthorized, "token", "send the server's token in the header Authorization: Bearer TOKEN")
		case a.Token == "" && !a.Authenticated && !arrivedLocally(r):
			refuse(http.StatusForbidden, "token", "the server has no token, so it serves only its own machine")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// knowsHost stops DNS rebinding, in which a page's own name comes to mean this
// server. An address cannot be rebound.
func (a *accessControl) knowsHost(host string) bool {
	name := strings.TrimSuffix((&url.URL{Host: host}).Hostname(), ".")
	if _, err := netip.ParseAddr(name); err == nil {
		return true
	}
	return strings.EqualFold(name, "localhost") || containsFold(a.Hosts, name)
}

func isOwnOrigin(origin, host string) bool {
	return strings.EqualFold(origin, "http://"+host) || strings.EqualFold(origin, "https://"+host)
}

func (a *accessControl) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	digest := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return subtle.ConstantTimeCompare(digest[:], a.digest[:]) == 1 && strings.EqualFold(scheme, "Bearer")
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
