package main

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/wasmtool/wasmtool/internal/testing/ocitest"
)

// remoteRows times a process that calls one tool, when the config's tools are locked
// and fetched, and when they are the same module as a file.
func remoteRows(s *suite) {
	registry := new(ocitest.Registry)
	server := httptest.NewServer(registry)
	defer server.Close()
	dir := must(os.MkdirTemp(s.dir, "remote"))
	s.afterGroup(func() error { return os.RemoveAll(dir) })
	program, tool, source := s.command(), s.goGuest("tool"), "oci://"+server.Listener.Addr().String()+"/bench:1"
	wasmtool := func(args ...string) ([]byte, error) {
		command := exec.Command(program, args...)
		command.Dir, command.Env = dir, append(os.Environ(), "WASMTOOL_CACHE="+s.path("process-cache"))
		return run(command)
	}
	call := func(config string) work {
		return func() error {
			output, err := wasmtool("call", "tool.t0.echo", message, "--config", config)
			if err == nil && !bytes.Contains(output, []byte(echoed)) {
				err = fmt.Errorf("a process printed %s", output)
			}
			return err
		}
	}
	must(wasmtool("push", tool, source))
	local, added := "tools:\n", 0
	for _, tools := range []int{1, 20} {
		for ; added < tools; added++ {
			must(wasmtool("add", fmt.Sprint("t", added), source, "--config", "remote.yaml"))
			local += fmt.Sprintf("  t%d:\n    module: %q\n", added, tool)
		}
		check(os.WriteFile(filepath.Join(dir, "local.yaml"), []byte(local), 0o600))
		registry.Requests.Store(0)
		f := race(call("remote.yaml"), call("local.yaml"))
		if requests := registry.Requests.Load(); requests > 0 {
			check(fmt.Errorf("a fetched tool made %d requests", requests))
		}
		s.add(row{work: fmt.Sprintf("`wasmtool call` of a locked tool, with %d in the config", tools), beside: "Local files", ours: f[0], peer: f[1]})
	}
}
