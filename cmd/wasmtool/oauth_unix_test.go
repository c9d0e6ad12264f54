//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/oauthtest"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

func TestAnExitDuringARenewalKeepsTheRefreshToken(t *testing.T) {
	for _, name := range []string{"call", "serve"} {
		t.Run(name, func(t *testing.T) {
			provider, dir := oauthtest.Start(t), t.TempDir()
			t.Setenv("WASMTOOL_STATE", dir)
			t.Setenv("REFRESH_TOKEN", oauthtest.FirstToken)
			config := saveFile(t, filepath.Join(dir, "wasmtool.yaml"), fmt.Sprintf(`
limits: {timeout: 5m}
tools:
  api:
    module: %q
    grants:
      http:
        hosts: ["%s"]
        secrets: [{host: "%[2]s", oauth: {tokenUrl: "%[2]s/token", clientId: tools, refreshToken: {env: REFRESH_TOKEN}}}]
`, testenv.ModulePath(t, "fetcher"), provider.URL))
			var asked atomic.Bool
			held := make(chan struct{})
			answer := sync.OnceFunc(func() { close(held) })
			defer answer()
			provider.Intercept(func(http.ResponseWriter) bool {
				asked.Store(true)
				<-held
				return false
			})

			var p *process
			if name == "call" {
				p = start(t, "call", "tool.api.fetch", "--arg", "url="+provider.URL, "--config", config)
				waitUntil(t, "the renewal begins", asked.Load)
			} else {
				p = start(t, "serve", "--config", config)
				must(io.WriteString(p.in, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{}}}`+"\n"))
				must(fmt.Fprintf(p.in, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"api_fetch","arguments":{"url":%q}}}`+"\n", provider.URL))
				waitUntil(t, "the renewal begins", asked.Load)
				must(io.WriteString(p.in, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`+"\n"))
			}
			if err := p.Process.Signal(syscall.SIGTERM); err != nil {
				t.Fatal(err)
			}
			if name == "call" {
				p.expect(p.err, "canceled")
			}
			p.expect(p.err, "waiting to save a renewed OAuth token")
			answer()
			_ = p.Wait() // an interrupted call fails

			files := must(filepath.Glob(filepath.Join(dir, "oauth", "*.json")))
			if len(files) != 1 || !strings.Contains(string(must(os.ReadFile(files[0]))), `"refreshToken":"refresh-sesame-1"`) {
				t.Errorf("the new refresh token is not in %q", files)
			}
		})
	}
}
