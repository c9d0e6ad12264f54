package main

import (
	"os"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/registry"
)

// These tests stop short of listening, so a guard that fails opens no port.
func parseEndpoint(t *testing.T, flags string) (*endpoint, error) {
	var f httpFlags
	cmd := &cobra.Command{Use: "serve"}
	addHTTPFlags(cmd, &f)
	if err := cmd.ParseFlags(strings.Fields(flags)); err != nil {
		t.Fatal(err)
	}
	return f.endpoint(cmd)
}

func TestServeNeedsATokenBeyondLoopback(t *testing.T) {
	for typed, want := range map[string]string{
		"8080": "127.0.0.1:8080", ":8080": "127.0.0.1:8080", "localhost:1": "127.0.0.1:1", "[::1]:1": "[::1]:1", "127.0.0.2:1": "127.0.0.2:1",
		"0.0.0.0:1": "", "[::]:1": "", "192.0.2.1:1": "", "tools.example:1": "", "127.0.0.1.example:1": "",
	} {
		t.Setenv(envToken, "")
		e := must(parseEndpoint(t, "--http "+typed))
		if err := e.checkGuarded(&registry.Login{}); err != nil {
			t.Errorf("with callers, %s gives %v", typed, err)
		}
		err := e.checkGuarded(nil)
		if want == "" && (err == nil || !strings.Contains(err.Error(), "needs a token")) || want != "" && (err != nil || e.address != want) {
			t.Errorf("%s gives %+v, %v", typed, e, err)
		}
		t.Setenv(envToken, strings.Repeat("t", config.MinToken))
		if e, err := parseEndpoint(t, "--http "+typed); err != nil || e.checkGuarded(nil) != nil || (e.drainDelay > 0) != (want == "") {
			t.Errorf("with a token, %s gives %+v, %v", typed, e, err)
		}
	}
}

func TestServeRefusesBadFlags(t *testing.T) {
	t.Setenv(envToken, "secret")
	for flags, want := range map[string]string{
		"--http=":                             "is not a port or HOST:PORT",
		"--http http://localhost:1":           "is not a port or HOST:PORT",
		"--http 70000":                        "is not a port or HOST:PORT",
		"--allow-host a":                      "--allow-host needs --http",
		"--http 1 --allow-host *":             "is not one name",
		"--http 1 --allow-origin a.example":   "is not one origin",
		"--http 1 --drain-delay -1s":          "cannot be negative",
		"--http 1":                            "$WASMTOOL_TOKEN: a token has 16 to",
		"--http 1 --token-file secret":        "must name a file",
		"--http 1 --token-file=":              "must name a file",
		"--http 1 --token-file " + os.DevNull: "--token-file: a token has 16 to",
	} {
		if _, err := parseEndpoint(t, flags); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gives %v, want %s", flags, err, want)
		}
	}
}

func TestServeRefusesUnusableTokens(t *testing.T) {
	for _, token := range []string{strings.Repeat("t", config.MinToken-1), strings.Repeat("t", config.MaxToken+1), "a token of several words", "a-token-that-is-sécret"} {
		t.Setenv(envToken, token)
		if _, err := parseEndpoint(t, "--http 1"); err == nil || strings.Contains(err.Error(), token) {
			t.Errorf("%.30s gives %v", token, err)
		}
	}
}

func TestNoToolMaySeeTheToken(t *testing.T) {
	dir := t.TempDir()
	e := &endpoint{tokenFile: filepath.Join(dir, "token")}
	e.access.Token = strings.Repeat("t", config.MinToken)
	if err := os.WriteFile(e.tokenFile, []byte(e.access.Token), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		grants  registry.Grants
		refused bool
	}{
		{registry.Grants{Env: map[string]string{"A": "b"}, Files: []registry.Mount{{Path: t.TempDir()}}}, false},
		{registry.Grants{Env: map[string]string{"A": "Bearer " + e.access.Token}}, true},
		{registry.Grants{Files: []registry.Mount{{Path: e.tokenFile}}}, true},
		{registry.Grants{Files: []registry.Mount{{Path: "/proc/self"}}}, goruntime.GOOS == "linux"},
		{registry.Grants{Files: []registry.Mount{{Path: dir}}}, true},
	} {
		if err := e.keepTokenFrom(map[string]registry.ToolSpec{"a": {Grants: test.grants}}); (err != nil) != test.refused {
			t.Errorf("%+v gives %v", test.grants, err)
		}
	}
}
