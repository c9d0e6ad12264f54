//go:build integration

package mcpserver

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

// installClients installs testdata/clients, once for each version of its lock
// file, and returns the folder of its programs.
func installClients(t *testing.T) string {
	lock := must(os.ReadFile("testdata/clients/package-lock.json"))
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("wasmtool-test-clients-%d-%.8x", os.Getuid(), sha256.Sum256(lock)))
	if _, err := os.Stat(dir); err != nil {
		staging := must(os.MkdirTemp("", "wasmtool-test-clients-"))
		defer func() { _ = os.RemoveAll(staging) }()
		if err := os.CopyFS(staging, os.DirFS("testdata/clients")); err != nil {
			t.Fatal(err)
		}
		install := exec.CommandContext(t.Context(), "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
		install.Dir = staging
		if output, err := install.CombinedOutput(); err != nil {
			t.Fatalf("npm ci, which needs Node.js 24: %v\n%s", err, output)
		}
		_ = os.Rename(staging, dir) // another process may have been first
	}
	return filepath.Join(dir, "node_modules", ".bin")
}

func runClient(t *testing.T, program string, args ...string) (string, error) {
	client := exec.CommandContext(t.Context(), filepath.Join(installClients(t), program), args...)
	client.Dir = t.TempDir()
	client.Env = append(os.Environ(), "HOME="+client.Dir, "NO_COLOR=1", "NO_PROXY=127.0.0.1")
	output, err := client.CombinedOutput()
	return string(output), err
}

func TestIntegrationConformance(t *testing.T) {
	guest := testenv.GoGuest(t, "adapter/mcpserver/testdata/guest")
	s := New(newRegistry(t, tools{"json": {ModuleFile: guest}}), Options{})
	url := startHTTP(t, s, Access{}).URL + "/mcp"
	allPassed := regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed, 0 warnings`)
	for _, scenario := range []string{
		"server-initialize", "ping", "logging-set-level", "dns-rebinding-protection", "json-schema-2020-12", "tools-list",
		"tools-call-simple-text", "tools-call-image", "tools-call-audio", "tools-call-embedded-resource",
		"tools-call-mixed-content", "tools-call-with-logging", "tools-call-with-progress", "tools-call-error",
	} {
		t.Run(scenario, func(t *testing.T) {
			if output, err := runClient(t, "conformance", "server", "--url", url, "--scenario", scenario); err != nil || !allPassed.MatchString(output) {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

func TestIntegrationInspector(t *testing.T) {
	url := startHTTP(t, New(newRegistry(t, nil), Options{}), Access{Token: token}).URL + "/mcp"
	bin := t.TempDir()
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", bin, "../../cmd/wasmtool").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	command := []string{"serve", "--module", "test=" + testenv.GoGuest(t, "adapter/mcpserver/testdata/guest")}
	env := map[string]string{"WASMTOOL_CACHE": testenv.CacheDir(t)}
	// This fills the cache, so that no client's time limit runs during a compile.
	list := exec.CommandContext(t.Context(), filepath.Join(bin, "wasmtool"), append([]string{"list"}, command[1:]...)...)
	list.Env = []string{"WASMTOOL_CACHE=" + env["WASMTOOL_CACHE"]}
	must(list.Output())
	config := filepath.Join(bin, "mcp.json")
	servers := asJSON(map[string]any{"mcpServers": map[string]any{
		"stdio": map[string]any{"command": list.Path, "args": command, "env": env},
		"http":  map[string]any{"type": "http", "url": url, "headers": headers{"Authorization": "Bearer " + token}},
	}})
	if err := os.WriteFile(config, []byte(servers), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, server := range []string{"stdio", "http"} {
		t.Run(server, func(t *testing.T) {
			inspect := func(args ...string) string {
				output, err := runClient(t, "mcp-inspector", append([]string{"--cli", "--config", config, "--server", server, "--method"}, args...)...)
				return fmt.Sprintf("%s\nexit: %v", output, err)
			}
			wantIn(t, inspect("tools/list"), `"test_odd_schemas"`, `"readOnlyHint": true`, "exit: <nil>")
			wantIn(t, inspect("tools/call", "--tool-name", "test_add", "--tool-arg", "a=20", "b=22"), `"total": 42`, "exit: <nil>")
			wantIn(t, inspect("tools/call", "--tool-name", "test_error_handling"), `"isError": true`, "it always fails")
		})
	}
}
