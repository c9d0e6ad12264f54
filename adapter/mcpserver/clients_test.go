//go:build integration

package mcpserver

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

// install copies testdata/clients and runs commands there, once for each version
// of its lock file, and returns the folder.
func install(t *testing.T, lockFile string, commands ...[]string) string {
	lock := must(os.ReadFile("testdata/clients/" + lockFile))
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("wasmtool-test-clients-%d-%.8x", os.Getuid(), sha256.Sum256(lock)))
	if _, err := os.Stat(dir); err != nil {
		staging := must(os.MkdirTemp("", "wasmtool-test-clients-"))
		defer func() { _ = os.RemoveAll(staging) }()
		if err := os.CopyFS(staging, os.DirFS("testdata/clients")); err != nil {
			t.Fatal(err)
		}
		for _, command := range commands {
			step := exec.CommandContext(t.Context(), command[0], command[1:]...)
			step.Dir = staging
			if output, err := step.CombinedOutput(); err != nil {
				t.Fatalf("%s, which needs Node.js 24, or Python 3.11 with venv: %v\n%s", command, err, output)
			}
		}
		_ = os.Rename(staging, dir) // another process may have been first
	}
	return dir
}

func nodeModules(t *testing.T) string {
	return filepath.Join(install(t, "package-lock.json", strings.Fields("npm ci --ignore-scripts --no-audit --no-fund")), "node_modules")
}

func python(t *testing.T) string {
	return filepath.Join(install(t, "requirements.txt", strings.Fields("python3 -m venv venv"),
		strings.Fields("venv/bin/python -m pip install --quiet --only-binary :all: --requirement requirements.txt")), "venv/bin/python")
}

// buildCommand returns wasmtool with the arguments to serve flags. It fills the
// cache first, so that no client's time limit runs during a compile.
func buildCommand(t *testing.T, flags ...string) []string {
	binary := filepath.Join(t.TempDir(), "wasmtool")
	t.Setenv("WASMTOOL_CACHE", testenv.CacheDir(t))
	for _, command := range [][]string{{"go", "build", "-buildvcs=false", "-o", binary, "../../cmd/wasmtool"}, append([]string{binary, "list"}, flags...)} {
		if output, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	return append([]string{binary, "serve"}, flags...)
}

func runClient(t *testing.T, program string, args ...string) (string, error) {
	client := exec.CommandContext(t.Context(), filepath.Join(nodeModules(t), ".bin", program), args...)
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
	command := buildCommand(t, "--module", "test="+testenv.GoGuest(t, "adapter/mcpserver/testdata/guest"))
	env := map[string]string{"WASMTOOL_CACHE": testenv.CacheDir(t)}
	config := filepath.Join(t.TempDir(), "mcp.json")
	servers := asJSON(map[string]any{"mcpServers": map[string]any{
		"stdio": map[string]any{"command": command[0], "args": command[1:], "env": env},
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

// The servers run one call at a time, so a call after a canceled one shows that it stopped.
func TestIntegrationOfficialClients(t *testing.T) {
	test, gen := testenv.GoGuest(t, "adapter/mcpserver/testdata/guest"), testenv.GoGuest(t, "adapter/mcpserver/testdata/schemas")
	dir := t.TempDir()
	config := filepath.Join(dir, "wasmtool.yaml")
	settings := fmt.Sprintf("{budget: {calls: 1}, limits: {timeout: 5m}, tools: {test: {module: %q}, gen: {module: %q}}}", test, gen)
	if err := errors.Join(os.WriteFile(config, []byte(settings), 0o600), os.CopyFS(dir, os.DirFS("testdata/clients")),
		os.Symlink(nodeModules(t), filepath.Join(dir, "node_modules"))); err != nil {
		t.Fatal(err)
	}
	stdio := buildCommand(t, "--config", config)
	reg := must(registry.New(registry.Options{
		CacheDir: testenv.CacheDir(t), Budget: registry.Budget{Calls: 1}, Limits: registry.Limits{Timeout: 5 * time.Minute},
		Tools: tools{"test": {ModuleFile: test}, "gen": {ModuleFile: gen}},
	}))
	t.Cleanup(func() { _ = reg.Close() })
	url := startHTTP(t, New(reg, Options{}), Access{}).URL + "/mcp"

	runOfficialClients(t, dir, "client", stdio, url)

	t.Run("login and approval", func(t *testing.T) {
		url, flags := startTeam(t, test)
		runOfficialClients(t, dir, "team", slices.Concat(stdio[:2], flags), url)
	})
}

// runOfficialClients runs the script of that name in each language, on each transport.
func runOfficialClients(t *testing.T, dir, script string, stdio []string, url string) {
	for name, client := range map[string][]string{
		"typescript": {"node", script + ".mjs"}, "python": {python(t), script + ".py", "auto"}, "python with a handshake": {python(t), script + ".py", "legacy"},
	} {
		for transport, server := range map[string][]string{"stdio": stdio, "http": {url}} {
			t.Run(name+"/"+transport, func(t *testing.T) {
				run := exec.CommandContext(testenv.Context(t), client[0], slices.Concat(client[1:], server)...)
				run.Dir, run.Env, run.WaitDelay = dir, append(os.Environ(), "NO_PROXY=127.0.0.1"), time.Second
				if output, err := run.CombinedOutput(); err != nil || !strings.Contains(string(output), "all passed") {
					t.Errorf("%v\n%.6000s", err, output)
				}
			})
		}
	}
}
