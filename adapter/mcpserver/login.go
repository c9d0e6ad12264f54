package mcpserver

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/registry"
)

const (
	// metadataPath is where RFC 9728 has a resource say who issues its tokens.
	metadataPath = "/.well-known/oauth-protected-resource"
	// issuerMetadataPath is where a client of revision 2025-03-26 looks instead.
	issuerMetadataPath = "/.well-known/oauth-authorization-server"

	realm = `Bearer realm="wasmtool"`
)

// bearerToken returns "" if the request has none.
func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// logIn returns the request with its caller in the context, or else refuses it.
func (s *Server) logIn(w http.ResponseWriter, r *http.Request, login *registry.Login) (_ *http.Request, ok bool) {
	token := bearerToken(r)
	if token == "" {
		w.Header().Set("WWW-Authenticate", challenge(r, login))
		s.deny(w, http.StatusUnauthorized, "token", "send a caller's token in the header Authorization: Bearer TOKEN")
		return nil, false
	}
	caller, err := login.Authenticate(r.Context(), token)
	switch failure, worded := errors.AsType[*abi.Error](err); {
	case err == nil && caller.Name != "":
		return r.WithContext(context.WithValue(capability.WithCaller(r.Context(), caller), tokenKey{}, token)), true
	case err == nil || errors.Is(err, abi.Denied):
		message := "the token is not a caller's"
		if worded {
			message = failure.Message
		}
		w.Header().Set("WWW-Authenticate", challenge(r, login)+`, error="invalid_token"`)
		s.deny(w, http.StatusUnauthorized, "token", message)
	default: // a 401 would make the client throw away a token that may be good
		if r.Context().Err() == nil {
			s.outageLog.Do(func() { s.log.Error("tokens cannot be checked", "error", err.Error()) })
		}
		w.Header().Set("Retry-After", "5")
		s.deny(w, http.StatusServiceUnavailable, "provider", "the token cannot be checked, since the identity provider is out of reach; try again shortly")
	}
	return nil, false
}

// tokenKey holds the token by which a request's caller logged in.
type tokenKey struct{}

// whileLoggedIn is for a stream, which may outlast its token. The context that it
// returns ends once the token has expired or was withdrawn.
func (s *Server) whileLoggedIn(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	token, loggedIn := ctx.Value(tokenKey{}).(string)
	if !loggedIn {
		return ctx, cancel
	}
	go func() {
		defer cancel()
		for {
			changed := s.nextChange()
			if login := s.current().registry.Login(); login != nil {
				if _, err := login.Authenticate(ctx, token); errors.Is(err, abi.Denied) {
					return
				}
			}
			select {
			case <-changed:
			case <-time.After(heartbeat):
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, cancel
}

// challenge tells a client where to log in, if there is such a place.
func challenge(r *http.Request, login *registry.Login) string {
	if login.Issuer == "" {
		return realm
	}
	resource, err := url.Parse(resourceOf(r, login))
	if err != nil {
		return realm
	}
	metadata := url.URL{Scheme: resource.Scheme, Host: resource.Host, Path: metadataPath + strings.TrimSuffix(resource.Path, "/")}
	header := realm + `, resource_metadata="` + metadata.String() + `"`
	if len(login.Scopes) > 0 {
		header += `, scope="` + strings.Join(login.Scopes, " ") + `"`
	}
	return header
}

// resourceOf trusts the Host header, which accessControl has checked.
func resourceOf(r *http.Request, login *registry.Login) string {
	switch {
	case login.Resource != "":
		return login.Resource
	case r.TLS != nil:
		return "https://" + r.Host + "/mcp"
	}
	return "http://" + r.Host + "/mcp"
}

// isResourceHost reports whether the login gives the server this name.
func isResourceHost(login *registry.Login, name string) bool {
	if login == nil || login.Resource == "" {
		return false
	}
	resource, err := url.Parse(login.Resource)
	return err == nil && strings.EqualFold(resource.Hostname(), name)
}

// serveMetadata needs no token, since it says how to get one.
func (s *Server) serveMetadata(w http.ResponseWriter, r *http.Request) {
	switch login := s.current().registry.Login(); {
	case login == nil || login.Issuer == "":
		http.NotFound(w, r)
	case r.URL.Path == issuerMetadataPath:
		http.Redirect(w, r, strings.TrimSuffix(login.Issuer, "/")+"/.well-known/openid-configuration", http.StatusFound)
	default:
		setJSONHeaders(w.Header())
		_, _ = w.Write(encodeValue(oauthex.ProtectedResourceMetadata{
			Resource: resourceOf(r, login), AuthorizationServers: []string{login.Issuer},
			ScopesSupported: login.Scopes, BearerMethodsSupported: []string{"header"},
		}))
	}
}
