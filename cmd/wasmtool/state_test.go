//go:build integration && unix

package main

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/pgtest"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

// wantRun runs the command to its end, and returns all that it printed.
func wantRun(t *testing.T, status int, want string, args ...string) string {
	t.Helper()
	cmd := command(t, args...)
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status || !strings.Contains(string(output), want) || strings.Contains(string(output), pgtest.Password) {
		t.Errorf("%s ended with %d and %s; want %d and %s", args[:2], cmd.ProcessState.ExitCode(), output, status, want)
	}
	return string(output)
}

func TestIntegrationStateMovesToPostgreSQL(t *testing.T) {
	database, dir := pgtest.Start(t), t.TempDir()
	t.Setenv("WASMTOOL_STATE", dir)
	saveFile(t, filepath.Join(dir, "ada.token"), "ada-"+testToken)
	saveFile(t, filepath.Join(dir, "bob.token"), "bob-"+testToken)
	settings := fmt.Sprintf(`
callers:
  ada: {tokenFile: ada.token, roles: [user]}
  bob: {tokenFile: bob.token, roles: [user]}
roles: {user: {tools: [own, paid], spend: 1/d}}
tools:
  own: {module: %q, grants: {kv: {per: caller}}}
  paid: {module: %[1]q, costUsd: 0.6, grants: {kv: true}}
`, testenv.ModulePath(t, "keeper"))
	local := "--config=" + saveFile(t, filepath.Join(dir, "local.yaml"), settings)
	shared := "--config=" + saveFile(t, filepath.Join(dir, "shared.yaml"), settings+"state: "+database.URL)
	const key = `{"key":"k"}`

	wantRun(t, 1, "no key-value store to copy", "state", "copy", shared)
	wantRun(t, 0, "", "call", "tool.own.set", `{"key":"k","value":"kept"}`, "--caller=ada", local)
	wantRun(t, 0, `"found":false`, "call", "tool.own.get", key, "--caller=ada", shared)
	wantRun(t, 2, "no database to copy to", "state", "copy", local)
	wantRun(t, 0, "keys copied: 1; already in the database: 0", "state", "copy", shared)
	wantRun(t, 0, "keys copied: 0; already in the database: 1", "state", "copy", "--from", filepath.Join(dir, "kv.db"), "--to", database.URL)
	wantRun(t, 0, `"kept"`, "call", "tool.own.get", key, "--caller=ada", shared)
	wantRun(t, 0, `"found":false`, "call", "tool.own.get", key, "--caller=bob", shared)
	wantRun(t, 0, "", "call", "tool.own.set", `{"key":"k","value":"newer"}`, "--caller=ada", shared)
	wantRun(t, 1, `tool "own" for caller "ada" was not copied`, "state", "copy", shared)

	// Each run is a process of its own, so only the database can know what was spent.
	wantRun(t, 0, "", "call", "tool.paid.get", key, "--caller=ada", shared)
	wantRun(t, 1, `"rate_limited"`, "call", "tool.paid.get", key, "--caller=ada", shared)

	database.Stop(t)
	wantRun(t, 1, `"unavailable"`, "call", "tool.own.get", key, "--caller=ada", shared)
	wantRun(t, 1, "spend could not be recorded", "call", "tool.paid.get", key, "--caller=bob", shared)
	wantRun(t, 1, "connection refused", "state", "copy", shared)
}

func TestIntegrationAKilledReplicaLosesNoUpdate(t *testing.T) {
	database := pgtest.Start(t)
	config := saveFile(t, filepath.Join(t.TempDir(), "wasmtool.yaml"), fmt.Sprintf(
		"state: %s\nlimits: {timeout: 5m}\ntools: {notes: {module: %q, grants: {kv: true}}}", database.URL, testenv.GoGuest(t, "examples/notes")))
	replicas := make([]*replica, 2)
	for i := range replicas {
		p := start(t, "serve", "--http", "0", "--config", config)
		replicas[i] = &replica{process: p, url: must(url.Parse(p.servingURL()))}
	}
	proxy := balance(t, replicas)

	// Each call reads one note, adds a line of its own, and writes it back.
	var stop atomic.Bool
	var sent, succeeded atomic.Int64
	var acknowledged sync.Map
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			for !stop.Load() {
				line := fmt.Sprint(sent.Add(1))
				status, answer := ask(t, proxy.URL+"/mcp", "", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call",
					"params":{"name":"notes_save","arguments":{"title":"log","append":true,"text":"`+line+`"}}}`))
				if strings.Contains(answer, `"created"`) {
					acknowledged.Store(line, true)
					succeeded.Add(1)
				} else if strings.Contains(answer, "jsonrpc") { // else it went to the killed replica
					t.Errorf("got %d, %s", status, answer)
					return
				}
			}
		})
	}
	progress := func() {
		before := succeeded.Load()
		waitUntil(t, "updates succeed", func() bool { return succeeded.Load() > before+100 || t.Failed() })
	}
	progress()
	if err := replicas[0].Process.Kill(); err != nil {
		t.Error(err)
	}
	_ = replicas[0].Wait()
	progress()
	stop.Store(true)
	clients.Wait()

	stored := map[string]int{}
	for line := range strings.FieldsSeq(wantRun(t, 0, "", "call", "tool.notes.get", `{"title":"log"}`, "--get=text", "--config", config)) {
		stored[line]++
	}
	for line := range acknowledged.Range {
		if times := stored[line.(string)]; times != 1 {
			t.Errorf("update %s was acknowledged, and is stored %d times", line, times)
		}
	}
}
