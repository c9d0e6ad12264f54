package httpgrant

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/testing/oauthtest"
)

func constant(value string) func() (string, error) {
	return func() (string, error) { return value, nil }
}

func oauthGrant(t *testing.T, api string, o OAuth) *Grant {
	o.ClientID, o.StateDir = oauthtest.ClientID, t.TempDir()
	return newGrant(t, Options{Hosts: []string{api}, Secrets: []Secret{{Host: api, OAuth: &o}}})
}

func TestATokenIsRenewedOnceAfterA401AndNeverShown(t *testing.T) {
	secret, first := constant(oauthtest.ClientSecret), constant(oauthtest.FirstToken)
	for _, o := range []OAuth{{ClientSecret: secret}, {ClientSecret: secret, RefreshToken: first}} {
		p := oauthtest.Start(t)
		o.TokenURL, o.Scopes, o.Params = p.URL+"/token", []string{"a", "b"}, map[string]string{"audience": "api"}
		g := oauthGrant(t, p.URL, o)
		for round := 1; round <= 12; round++ { // past the number of values that are remembered
			var all sync.WaitGroup
			for range 8 {
				all.Go(func() {
					res, err := do(g, object{"url": p.URL, "method": "POST", "body": "hi"})
					if res.Status != http.StatusOK || !strings.HasPrefix(res.Body, "hi(Bearer [REDACTED])") || strings.Contains(res.Body, "sesame") {
						t.Errorf("got %+v, %v", res, err)
					}
				})
			}
			all.Wait()
			if issued, form := p.Issued(); issued != round || form.Get("scope") != "a b" || form.Get("audience") != "api" {
				t.Fatalf("in round %d, %d tokens were issued, for %v", round, issued, form)
			}
			p.Revoke()
		}

		var call capability.Call
		for range 5 {
			if res, err := doIn(t.Context(), g, &call, object{"url": p.URL + "/forbidden"}); res.Status != http.StatusUnauthorized || strings.Contains(res.Body, "sesame") {
				t.Errorf("got %+v, %v", res, err)
			}
		}
		if issued, _ := p.Issued(); issued != 13 {
			t.Errorf("one call's 401s led to %d renewals", issued-12)
		}
	}
}

func TestAPublicClientNeedsNoSecret(t *testing.T) {
	p := oauthtest.Start(t)
	res, err := get(oauthGrant(t, p.URL, OAuth{TokenURL: p.URL + "/token", RefreshToken: constant(oauthtest.FirstToken)}), p.URL)
	if _, form := p.Issued(); res.Status != http.StatusOK || form.Get("client_id") != oauthtest.ClientID {
		t.Errorf("got %+v, %v, for %v", res, err, form)
	}
}

func TestAFailedRenewalSendsNothingAndShowsNoSecret(t *testing.T) {
	api := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was reached", r.URL) })
	withJSON := func(status, body string) string {
		return fmt.Sprintf("HTTP/1.1 %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", status, len(body), body)
	}
	for answer, want := range map[string]string{
		withJSON("401 sesame", `{"error":"invalid_client","error_description":"sesame"}`): "401 invalid_client; check",
		withJSON("400 No", `{"error":"sesame"}`):                                          "400; check",
		withJSON("200 OK", `<p>sesame`):                                                   "holds no access token",
		withJSON("200 OK", `{"access_token":"sesame\r\nX: y"}`):                           "more than one line",
		"HTTP/1.1 307 Moved\r\nLocation: " + api.URL + "\r\n\r\n":                         "answered 307",
		"sesame\r\n\r\n": "malformed",
	} {
		provider := serveRaw(t, func(r *http.Request) string { _ = r.ParseForm(); return answer })
		_, err := get(oauthGrant(t, api.URL, OAuth{TokenURL: provider.URL, ClientSecret: constant(oauthtest.ClientSecret)}), api.URL)
		wantFailure(t, err, abi.Unavailable, "could not be renewed at "+provider.URL, want)
		if strings.Contains(fmt.Sprintf("%+v", err), "sesame") {
			t.Errorf("%v shows the provider's words", err)
		}
	}
}

func TestASecretInThePathGoesOnlyWhereItsTemplateSays(t *testing.T) {
	const secret = "12345:sesame/a b?"
	var seen []string
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if seen = append(seen, r.RequestURI); strings.HasSuffix(r.URL.Path, "/old") {
			w.Header().Set("Location", strings.TrimSuffix(r.URL.EscapedPath(), "old")+"new")
			w.WriteHeader(http.StatusFound)
			return
		}
		showRequest(w, r)
	})
	g := newGrant(t, Options{Hosts: []string{server.URL}, Secrets: []Secret{{Host: server.URL, Path: "/bot{token}", Value: constant(secret)}}})
	const filled = "/bot12345:sesame/a%20b%3F"
	for path, want := range map[string]string{
		"/bot{token}":                   filled,
		"/bot%7btoken%7d/send?q=1":      filled + "/send?q=1",
		"/bot{token}/{token}?q={token}": filled + "/%7Btoken%7D?q={token}",
		"/bot{token}/old":               filled + "/old " + filled + "/new",
		"/bot{token}x":                  "/bot%7Btoken%7Dx",
		"/wiki/bot{token}":              "/wiki/bot%7Btoken%7D",
		"/bot{token}/..%2Fwiki":         "/bot%7Btoken%7D/..%2Fwiki",
	} {
		seen = nil
		res, err := get(g, server.URL+path)
		if got := strings.Join(seen, " "); err != nil || got != want || strings.Contains(res.Body, "sesame") {
			t.Errorf("%s: the server got %s, want %s; the tool got %q, %v", path, got, want, res.Body, err)
		}
	}
	server.Close()
	if _, err := get(g, server.URL+"/bot{token}"); err == nil || strings.Contains(err.Error(), "sesame") {
		t.Errorf("got %v", err)
	}
}
