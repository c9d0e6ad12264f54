package main

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/wasmtool/wasmtool/internal/testing/oauthtest"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

// TestGrantScripts runs the scripts that need a server or a store.
func TestGrantScripts(t *testing.T) {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		credential := r.Header.Get("Authorization")
		if to := r.FormValue("to"); r.URL.Path == "/miscounted" {
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprintf(conn, "HTTP/1.1 302 Found\r\nLocation: %s\r\nContent-Length: 0\r\n\r\n%s", to, credential)
			_ = conn.Close()
			return
		} else if to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		fmt.Fprintf(w, "%s %s (%s) %t", r.Method, r.URL.Path, credential, credential == "Bearer open-sesame")
	})
	plain, secure := httptest.NewServer(echo), httptest.NewUnstartedServer(echo)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)
	provider := oauthtest.Start(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/grants",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "resave": resave,
			// expand FILE fills in the variables in a file.
			"expand": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
			},
		},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "WASMTOOL_CACHE="+testenv.CacheDir(t), "GORACE=atexit_sleep_ms=0", "PLAIN="+plain.URL, "SECURE="+secure.URL,
				"PROVIDER="+provider.URL, "FETCHER="+testenv.ModulePath(t, "fetcher"), "KEEPER="+testenv.ModulePath(t, "keeper"))
			certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
			return os.WriteFile(filepath.Join(env.WorkDir, "ca.pem"), certificate, 0o600)
		},
	})
}
