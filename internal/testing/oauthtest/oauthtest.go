// Package oauthtest serves a strict OAuth 2 token endpoint on loopback, with an API
// that takes its tokens. Each refresh token works once, and each new access token
// revokes the one before.
package oauthtest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
)

// The one client that a provider knows, and the refresh token of its login.
const (
	ClientID     = "tools"
	ClientSecret = "client-sesame"
	FirstToken   = "refresh-sesame-0"
)

// Provider has its token endpoint at /token. Every other path is the API, which
// answers with the request's body and all the secrets that it knows.
type Provider struct {
	URL string

	mu      sync.Mutex
	issued  int
	access  string
	refresh string
	form    url.Values
	before  func(http.ResponseWriter) (handled bool)
}

// Start returns a provider whose access tokens last an hour.
func Start(t testing.TB) *Provider {
	p := &Provider{refresh: FirstToken}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /token", p.issue)
	mux.HandleFunc("/", p.serveAPI)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

// Issued returns how many access tokens there have been, and the form that asked for the last.
func (p *Provider) Issued() (int, url.Values) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.issued, p.form
}

// Revoke makes the API refuse the latest access token.
func (p *Provider) Revoke() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.access = ""
}

// Intercept has a function see each request for a token first. Nil ends that.
func (p *Provider) Intercept(before func(http.ResponseWriter) (handled bool)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.before = before
}

func (p *Provider) issue(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	before := p.before
	p.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if before != nil && before(w) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	id, secret, inHeader := r.BasicAuth()
	if !inHeader {
		id, secret = r.FormValue("client_id"), r.FormValue("client_secret")
	}
	refreshing, answer := r.FormValue("grant_type") == "refresh_token", map[string]any{}
	switch {
	case id != ClientID || secret != ClientSecret && (secret != "" || !refreshing):
		w.WriteHeader(http.StatusUnauthorized)
		answer["error"], answer["error_description"] = "invalid_client", secret
	case refreshing && r.FormValue("refresh_token") != p.refresh:
		w.WriteHeader(http.StatusBadRequest)
		answer["error"], answer["error_description"] = "invalid_grant", r.FormValue("refresh_token")
	default:
		p.issued++
		p.access, p.form = fmt.Sprint("access-sesame-", p.issued), r.PostForm
		answer = map[string]any{"access_token": p.access, "token_type": "Bearer", "expires_in": 3600}
		if refreshing {
			p.refresh = fmt.Sprint("refresh-sesame-", p.issued)
			answer["refresh_token"] = p.refresh
		}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (p *Provider) serveAPI(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	p.mu.Lock()
	defer p.mu.Unlock()
	credential := r.Header.Get("Authorization")
	if credential != "Bearer "+p.access || r.URL.Path == "/forbidden" {
		w.WriteHeader(http.StatusUnauthorized)
	}
	_, _ = fmt.Fprintf(w, "%s(%s) %s", body, credential, ClientSecret)
	if p.form.Has("refresh_token") {
		_, _ = fmt.Fprintf(w, " %s %s", p.form.Get("refresh_token"), p.refresh)
	}
}
