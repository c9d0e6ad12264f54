package httpgrant

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/oauth"
)

// OAuth makes a [Secret] an OAuth 2 access token. The grant fetches it when a request
// first needs it, and again shortly before it expires or after a 401. With a
// RefreshToken it uses that grant, and otherwise client credentials. Later releases
// may add fields.
type OAuth struct {
	// TokenURL is the provider's token endpoint: https, or http on loopback. It need
	// not be among the granted hosts. [Options.RootCAs] and [Options.Proxy] apply to it.
	TokenURL string
	// ClientID is the name that the provider knows this program by.
	ClientID string
	// ClientSecret and RefreshToken are read as [Secret.Value] is. One may be nil.
	ClientSecret, RefreshToken func() (string, error)
	// Scopes are asked for with each token.
	Scopes []string
	// Params are further fields of that request, such as audience or resource.
	Params map[string]string
	// StateDir is needed with a RefreshToken. It keeps the ones that the provider gives
	// in its place, and must be out of the reach of every tool. Processes may share it.
	StateDir string
}

// Check says what is wrong with the URL, the client's id or the parameters, or returns nil.
func (o *OAuth) Check() error {
	endpoint, err := parseTarget(o.TokenURL)
	switch {
	case err != nil:
		return fmt.Errorf("its tokenUrl cannot be used: %w", err)
	case endpoint.hasUser:
		return errors.New("its tokenUrl takes no user or password; give clientId and clientSecret")
	case endpoint.scheme != "https" && endpoint.host != "localhost" && !endpoint.addr.IsLoopback():
		return errors.New("its tokenUrl must begin with https://, since secrets are sent there; only loopback may use http://")
	case o.ClientID == "":
		return errors.New("it needs a clientId")
	}
	for _, name := range []string{"grant_type", "client_id", "client_secret", "refresh_token", "scope"} {
		if _, given := o.Params[name]; given {
			return fmt.Errorf("its params may not have %s, which follows from the other keys", name)
		}
	}
	return nil
}

// tokenSource is the access tokens of one secret.
type tokenSource struct {
	source   func() *oauth.Source // out of the reach of fmt and of debug dumps
	provider origin
}

func newTokenSource(o *OAuth, transport http.RoundTripper, reveal func(...string)) (*tokenSource, error) {
	switch err := o.Check(); {
	case err != nil:
		return nil, err
	case o.ClientSecret == nil && o.RefreshToken == nil:
		return nil, errors.New("it needs a ClientSecret or a RefreshToken")
	case o.RefreshToken != nil && o.StateDir == "":
		return nil, errors.New("it needs a StateDir, to keep the refresh tokens that replace the first")
	}
	clientSecret, err := follow(o.ClientSecret)
	if err != nil {
		return nil, fmt.Errorf("clientSecret: %w", err)
	}
	refreshToken, err := follow(o.RefreshToken)
	if err != nil {
		return nil, fmt.Errorf("refreshToken: %w", err)
	}
	reveal(clientSecret(), refreshToken())
	source := oauth.New(oauth.Options{
		TokenURL: o.TokenURL, ClientID: o.ClientID, Scopes: slices.Clone(o.Scopes), Params: maps.Clone(o.Params),
		ClientSecret: clientSecret, RefreshToken: refreshToken, Dir: o.StateDir, Transport: transport, Reveal: reveal,
	})
	endpoint, _ := parseTarget(o.TokenURL) // it has passed Check
	return &tokenSource{source: func() *oauth.Source { return source }, provider: endpoint.origin}, nil
}

// follow reads a value, and returns what gives its latest valid content, or "" for nil.
func follow(read func() (string, error)) (func() string, error) {
	if read == nil {
		return func() string { return "" }, nil
	}
	value, err := read()
	if err != nil {
		return nil, err
	}
	value = strings.TrimSpace(value)
	return func() string {
		if isFromFile(read) {
			if next, err := read(); err == nil && checkValue(strings.TrimSpace(next)) == nil {
				value = strings.TrimSpace(next)
			}
		}
		return value
	}, checkValue(value)
}

// token returns the access token for a request, or an error that the tool may see.
func (t *tokenSource) token(ctx context.Context, req *request) (string, error) {
	value, err := t.source().Token(ctx)
	failure, failed := errors.AsType[*oauth.Error](err)
	switch {
	case err == nil && checkValue(value) == nil:
		return value, nil
	case err == nil:
		t.source().Reject(value)
		failure = &oauth.Error{Reason: checkValue(value).Error()}
	case !failed:
		return "", err
	case failure.Network != nil:
		failure = &oauth.Error{Reason: reasonFor(failure.Network)}
	}
	refusal := abi.Errorf(abi.Unavailable, "%s was not sent, since its token could not be renewed at %s: %s", req, t.provider, failure.Reason)
	refusal.Cause = failure.Cause
	return "", refusal
}

// renewedKey marks, in a tool's call, that a 401 has led to a renewal. There is one for
// each call, so that a tool which provokes 401s cannot flood the provider.
type renewedKey struct{ *tokenSource }

// rejectTokens drops the access tokens that a server has answered with 401, and
// reports whether the request is worth sending again.
func rejectTokens(call *capability.Call, carried []signature) (again bool) {
	for _, s := range carried {
		if key := (renewedKey{s.tokens}); s.tokens != nil && call.Value(key) == nil {
			call.SetValue(key, true)
			s.tokens.source().Reject(s.value)
			again = true
		}
	}
	return again
}
