//go:build integration

package mcpserver

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/wasmtool/wasmtool/config"
	"github.com/wasmtool/wasmtool/config/oidc"
	"github.com/wasmtool/wasmtool/internal/testing/oidctest"
)

// startTeam returns a server's URL, at which a client must log in, and the flags
// that serve the same over stdio. Either way it may only add, with approval.
func startTeam(t *testing.T, guest string) (url string, flags []string) {
	issuer := oidctest.Start(t, oidctest.Claims{"sub": "ada", "groups": []string{"adder"}})
	web := httptest.NewUnstartedServer(nil)
	url = "http://" + web.Listener.Addr().String() + "/mcp"
	file := filepath.Join(t.TempDir(), "wasmtool.yaml")
	if err := os.WriteFile(file, fmt.Appendf(nil, `
oidc: {issuer: %q, audience: %q, rolesClaim: groups, scopes: [groups]}
callers: {bob: {roles: [adder]}}
roles: {adder: {tools: [test.add]}}
tools: {test: {module: %q, operations: {add: {approve: true}}}}`, issuer.URL, url, guest), 0o600); err != nil {
		t.Fatal(err)
	}
	host := must(config.Open(t.Context(), file, config.Options{Verifier: &oidc.Verifier{}}))
	s := New(host.Registry(), Options{})
	web.Config.Handler = s.Handler(Access{})
	web.Start()
	t.Cleanup(func() { s.Drain(); web.Close(); _ = host.Close() })
	return url, []string{"--config", file, "--caller", "bob"}
}
