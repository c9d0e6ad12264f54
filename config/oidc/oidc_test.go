package oidc

import (
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/testing/oidctest"
)

const audience = "https://tools.example.com"

type fixture struct {
	*oidctest.Issuer
	t        *testing.T
	verifier Verifier
}

func start(t *testing.T) *fixture { return &fixture{Issuer: oidctest.Start(t, nil), t: t} }

func (f *fixture) good() string { return f.Token(audience, oidctest.Claims{"sub": "ada"}) }

func (f *fixture) want(what, token string, code abi.Code, part string) {
	f.t.Helper()
	claims, err := f.verifier.Verify(f.t.Context(), f.URL, audience, token)
	got := string(claims)
	if err != nil {
		got = err.Error()
	}
	if abi.CodeOf(err) != code || !strings.Contains(got, part) || strings.Contains(got, token) {
		f.t.Errorf("%s: got %s, want the code %q and %q", what, got, code, part)
	}
}

// wantSoon is want for a key that is newer than the last fetch. For a moment after a
// fetch has ended, the library answers with its keys in place of fetching again.
func (f *fixture) wantSoon(what, token string, code abi.Code, part string) {
	f.t.Helper()
	for range 10 { // well within the burst of requests that a provider may be sent
		if _, err := f.verifier.Verify(f.t.Context(), f.URL, audience, token); abi.CodeOf(err) == code {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	f.want(what, token, code, part)
}

func (f *fixture) provider() *provider {
	p, _ := f.verifier.providers.Load(f.URL)
	return p.(*provider)
}

func TestOnlyTheIssuersTokensForThisAudiencePass(t *testing.T) {
	f, other := start(t), oidctest.Start(t, nil)
	parts := strings.Split(f.good(), ".")
	header := func(json string) string {
		return base64.RawURLEncoding.EncodeToString([]byte(json)) + "." + parts[1] + "."
	}
	f.want("good", f.good(), "", `"sub":"ada"`)
	f.want("two audiences", f.Token("", oidctest.Claims{"aud": []string{"a", audience}}), "", audience)
	for what, test := range map[string]struct{ token, part string }{
		"expired":          {f.Token(audience, oidctest.Claims{"exp": 1e9}), "expired at 2001-09-09T01:46:40Z"},
		"never expiring":   {f.Token(audience, oidctest.Claims{"exp": nil}), "expired"},
		"not yet valid":    {f.Token(audience, oidctest.Claims{"nbf": time.Now().Add(time.Hour).Unix()}), "not before"},
		"another audience": {f.Token("https://mail.example.com", nil), "expected audience"},
		"another issuer":   {f.Token(audience, oidctest.Claims{"iss": other.URL}), "different provider"},
		"another key":      {other.Token(audience, oidctest.Claims{"iss": f.URL}), "signature"},
		"other claims":     {parts[0] + "." + strings.Split(f.Token(audience, nil), ".")[1] + "." + parts[2], "signature"},
		"unsigned":         {header(`{"alg":"none"}`), "algorithm"},
		"a shared secret":  {header(`{"alg":"HS256"}`) + parts[2], "algorithm"},
		"no JWT":           {"0123456789abcdef", "malformed"},
	} {
		f.want(what, test.token, abi.Denied, test.part)
	}
	if other.Requests.Load() != 0 {
		t.Error("a token chose where keys were looked for")
	}
}

func TestKeysRotate(t *testing.T) {
	f := start(t)
	first := f.good()
	f.want("the first key", first, "", "ada")
	f.Rotate()
	second := f.good()
	f.wantSoon("a new key", second, "", "ada")
	f.Rotate()
	f.provider().discovered.Load().expires = time.Now()
	f.want("a withdrawn key, though no token has the new one", second, abi.Denied, "signature")
}

func TestAnOutageLetsNobodyInAndPasses(t *testing.T) {
	f := start(t)
	f.Down.Store(true)
	f.want("down from the start", f.good(), abi.Unavailable, "down for maintenance")
	f.want("no JWT needs no provider", "0123456789abcdef", abi.Denied, "malformed")
	f.Down.Store(false)
	known := f.good()
	f.want("up", known, "", "ada")
	f.Down.Store(true)
	f.want("down, with a known key", known, "", "ada")
	f.Rotate()
	f.wantSoon("down, with a new key", f.good(), abi.Unavailable, "down for maintenance")
	f.provider().discovered.Load().expires = time.Now()
	f.want("down for longer than keys last", known, abi.Unavailable, "down for maintenance")
	f.Down.Store(false)
	f.want("up again", f.good(), "", "ada")
}

func TestBadTokensDoNotFloodTheProvider(t *testing.T) {
	f := start(t)
	good, foreign := f.good(), oidctest.Start(t, nil).Token(audience, nil)
	f.want("before", good, "", "ada")
	f.provider().client.Transport.(transport).pace.SetLimit(rate.Every(time.Hour))
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() {
			for range 5 * burst {
				_, _ = f.verifier.Verify(t.Context(), f.URL, audience, foreign)
			}
		})
	}
	clients.Wait()
	if got := f.Requests.Load(); got > burst {
		t.Errorf("the provider got %d requests", got)
	}
	f.want("after", good, "", "ada")
}

type noNetwork struct{ t *testing.T }

func (n noNetwork) RoundTrip(r *http.Request) (*http.Response, error) {
	n.t.Errorf("%s was asked for", r.URL)
	return nil, http.ErrNotSupported
}

func TestKeysAreNotFetchedInTheClear(t *testing.T) {
	defer func(usual http.RoundTripper) { http.DefaultTransport = usual }(http.DefaultTransport)
	http.DefaultTransport = noNetwork{t}
	response, err := newProvider("").client.Transport.RoundTrip(httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://login.example.com/keys", nil))
	if err == nil {
		_ = response.Body.Close()
	}
	if err == nil || !strings.Contains(err.Error(), "only over HTTPS") {
		t.Errorf("got %v", err)
	}
}
