//go:build integration

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/pgtest"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

func TestIntegrationCallReadsPostgreSQL(t *testing.T) {
	sample := filepath.Join(testenv.Root(), "examples", "catalog", "patterns.json")
	server := pgtest.Start(t)
	server.LoadFile(t, sample)
	program := must(exec.LookPath("wasmtool"))
	call := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program, append([]string{"call"}, args...)...)
		cmd.Env = append(os.Environ(), "WASMTOOL_CACHE="+testenv.CacheDir(t), "WASMTOOL_CONFIG=", "GORACE=atexit_sleep_ms=0")
		return cmd
	}
	const search = `{"uses":"tool.catalog.pattern_search","with":{"query":"REFUSED"}}` + "\n"
	answers := func(source string) string {
		cmd := call("--batch", "--get", "data", "--catalog", source)
		cmd.Stdin = strings.NewReader(search + `{"uses":"tool.catalog.describe_service","with":{"service":"Orders"}}`)
		return string(must(cmd.Output()))
	}
	if got, want := answers(server.URL), answers(sample); got != want || !strings.Contains(got, "refused") {
		t.Errorf("\n got %s\nwant %s", got, want)
	}

	fails := func(want string, flags ...string) {
		t.Helper()
		output, err := call(append(flags, "tool.catalog.pattern_search")...).CombinedOutput()
		if err == nil || !strings.Contains(string(output), want) || strings.Contains(string(output), pgtest.Password) {
			t.Errorf("got %v, %s, want %s", err, output, want)
		}
	}
	fails("refused the login", "--catalog", strings.Replace(server.URL, "@", "-wrong@", 1))
	must(server.Connect(t).Exec(t.Context(), "BEGIN; LOCK vs_logs"))
	fails(`"code":"timeout"`, "--catalog", server.URL, "--timeout", "300ms")

	server.Stop(t)
	var stderr strings.Builder
	batch := call("--batch", "--catalog", server.URL)
	batch.Stderr = &stderr
	in, out := must(batch.StdinPipe()), bufio.NewReader(must(batch.StdoutPipe()))
	if err := batch.Start(); err != nil {
		t.Fatal(err)
	}
	expect := func(want string) {
		t.Helper()
		must(io.WriteString(in, search))
		if line := must(out.ReadString('\n')); !strings.Contains(line, want) {
			t.Errorf("got %s, want %s", line, want)
		}
	}
	expect(`"code":"unavailable"`)
	expect(`"code":"unavailable"`)
	server.Restart(t)
	expect(`"total_matched"`)
	_, _ = in.Close(), batch.Wait() // some calls failed
	said := stderr.String()
	if strings.Count(said, "connection refused") != 1 || strings.Count(said, "answers again") != 1 || strings.Contains(said, pgtest.Password) {
		t.Errorf("standard error:\n%s", said)
	}
}
