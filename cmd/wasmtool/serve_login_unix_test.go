//go:build unix

package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/oidctest"
)

func TestServeKnowsCallersByTokenAndByJWT(t *testing.T) {
	dir, issuer := t.TempDir(), oidctest.Start(t, nil)
	issuer.Down.Store(true)
	tokenFile, audit := saveFile(t, filepath.Join(dir, "ada.token"), testToken), filepath.Join(dir, "audit.jsonl")
	config := saveFile(t, filepath.Join(dir, "wasmtool.yaml"), fmt.Sprintf(`
callers: {ada: {tokenFile: ada.token, tenant: acme, roles: [echo]}}
oidc: {issuer: %q, audience: "https://tools.example.com", tenantClaim: org, rolesClaim: groups}
roles: {echo: {tools: [native.echo]}}`, issuer.URL))
	p := start(t, "serve", "--config", config, "--http", "0", "--audit", audit)
	url := p.servingURL()
	want := func(token, tool string, status int, part string) {
		t.Helper()
		body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool + `","arguments":{"n":1}}}`
		if got, answer := ask(t, url+"/mcp", token, strings.NewReader(body)); got != status || !strings.Contains(answer, part) {
			t.Errorf("%.30s got %d %s, want %d %s", token, got, answer, status, part)
		}
	}
	jwt := issuer.Token("https://tools.example.com", oidctest.Claims{"sub": "ada", "org": "other", "groups": []string{"staff", "echo"}})
	want("", "native_echo", http.StatusUnauthorized, "send a caller's token")
	want(testToken, "native_echo", http.StatusOK, `"n":1`)
	want(jwt, "native_echo", http.StatusServiceUnavailable, "identity provider")
	p.logged("down for maintenance")
	issuer.Down.Store(false)
	want(jwt, "native_echo", http.StatusOK, `"n":1`)
	want(jwt, "native_identity", http.StatusOK, "denied")

	saveFile(t, tokenFile, testToken+"-2")
	p.logged("reloaded")
	want(testToken, "native_echo", http.StatusUnauthorized, "not a caller's")
	want(testToken+"-2", "native_echo", http.StatusOK, `"n":1`)
	records := string(must(os.ReadFile(audit)))
	for _, part := range []string{`"caller":"ada","tenant":"acme"`, `"caller":"oidc:ada","tenant":"other"`, `"denied"`} {
		if !strings.Contains(records, part) {
			t.Errorf("no %s in %s", part, records)
		}
	}
}
