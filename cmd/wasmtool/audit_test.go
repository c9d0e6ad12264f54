package main

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/registry"
	"github.com/wasmtool/wasmtool/runtime"
)

func TestTwoProcessesShareAnAuditFile(t *testing.T) {
	const calls = 200
	path, settings := filepath.Join(t.TempDir(), "audit.jsonl"), filepath.Join(t.TempDir(), "wasmtool.yaml")
	if err := os.WriteFile(settings, []byte("tools: {m: {type: mock}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	request := `{"uses":"tool.m.x","with":{"text":"` + strings.Repeat("x", 10_000) + `"}}` + "\n"
	var running []*exec.Cmd
	for range 2 {
		cmd := exec.CommandContext(t.Context(), "wasmtool", "call", "--batch", "--config", settings, "--audit", path, "--audit-args")
		cmd.Env = append(os.Environ(), "WASMTOOL_CACHE="+t.TempDir(), "GORACE=atexit_sleep_ms=0")
		cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Repeat(request, calls)), os.Stderr
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		running = append(running, cmd)
	}
	for _, cmd := range running {
		if err := cmd.Wait(); err != nil {
			t.Fatal(err)
		}
	}
	var whole int
	for line := range strings.Lines(string(must(os.ReadFile(path)))) {
		if json.Valid([]byte(line)) {
			whole++
		}
	}
	if mode := must(os.Stat(path)).Mode(); whole != 2*calls || mode != 0o600 && goruntime.GOOS != "windows" {
		t.Errorf("%d whole lines, in a file of mode %v", whole, mode)
	}
}

func TestAuditAndRedirectedStreams(t *testing.T) {
	const request = `{"uses":"tool.m.x"}` + "\n"
	dir := t.TempDir()
	in, out, settings := filepath.Join(dir, "in"), filepath.Join(dir, "out"), filepath.Join(dir, "wasmtool.yaml")
	if err := errors.Join(os.WriteFile(in, []byte(request), 0o600), os.WriteFile(settings, []byte("tools: {m: {type: mock}}"), 0o600)); err != nil {
		t.Fatal(err)
	}
	batch := func(audit string) (output string, err error) {
		stdin, stdout := must(os.Open(in)), must(os.Create(out))
		defer func() { _ = errors.Join(stdin.Close(), stdout.Close()) }()
		cmd := exec.CommandContext(t.Context(), "wasmtool", "call", "--batch", "--config", settings, "--audit", audit)
		cmd.Env = append(os.Environ(), "WASMTOOL_CACHE="+t.TempDir(), "GORACE=atexit_sleep_ms=0")
		cmd.Stdin, cmd.Stdout = stdin, stdout
		err = cmd.Run()
		return string(must(os.ReadFile(out))), err
	}
	if output, err := batch(in); err == nil || output != "" || string(must(os.ReadFile(in))) != request {
		t.Errorf("into its own input: got %q, %v", output, err)
	}
	output, err := batch(out)
	if record, result, _ := strings.Cut(output, "\n"); err != nil || !strings.HasPrefix(record, `{"time":`) || !strings.HasPrefix(result, `{"output":`) {
		t.Errorf("into its own output: got %q, %v", output, err)
	}
}

func TestARecordNeverContinuesATornLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	if err := os.WriteFile(path, []byte(`{"cut`), 0o600); err != nil {
		t.Fatal(err)
	}
	file := must(openAuditFile(&console{err: io.Discard}, path))
	defer file.close()
	for range 2 {
		must(file.Write([]byte("{}\n")))
	}
	if got := string(must(os.ReadFile(path))); got != "{\"cut\n{}\n{}\n" {
		t.Errorf("got %q", got)
	}
}

func TestRefusalsDoNotFloodStandardError(t *testing.T) {
	var shown strings.Builder
	watcher := &callWatcher{ui: &console{err: &shown}, tool: "t"}
	for n := range 1000 {
		watcher.hear(registry.Event{Kind: runtime.EventRefusal, Message: "no " + strings.Repeat("x", n%10) + "."})
	}
	watcher.end(nil)
	watcher.end(&registry.Error{Message: "it failed: no xx."})
	const rest = ". (and 9 more, which --trace shows)\n"
	if want := "wasmtool: refused t: no xxxxxxxxx" + rest + "wasmtool: refused t: no xx" + rest; shown.String() != want {
		t.Errorf("got %.1000s", &shown)
	}
}
