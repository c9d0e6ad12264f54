package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/capability/httpgrant"
	"github.com/wasmtool/wasmtool/registry"
)

// loadedHostRows measures a host that has other things to do. It needs Linux.
func loadedHostRows(s *suite) {
	if runtime.GOOS == "linux" {
		busyHostRow(s)
		waitingRow(s)
		idleToolRow(s)
	}
}

// busyHostRow calls while the process has many threads and takes page faults.
func busyHostRow(s *suite) {
	const threads, pause = 200, 50 * time.Microsecond
	stop := make(chan struct{})
	defer close(stop)
	for range threads {
		go func() {
			runtime.LockOSThread()
			<-stop
		}()
	}
	var stopped atomic.Bool
	defer stopped.Store(true)
	go func() {
		for !stopped.Load() {
			touchFreshPage(pause)
		}
	}()
	tool := s.goGuest("tool")
	f := race(s.sandbox(tool, registry.Options{}).call("echo_map", message, echoedMap), s.plain(tool).call("echo_map", message, echoedMap))
	s.add(row{work: "JSON echo in a host with 200 threads and constant page faults", beside: plainWazero, ours: f[0], peer: f[1]})
}

// waitingRow times an echo while many calls of a Go tool wait for an HTTP server.
func waitingRow(s *suite) {
	const waiting = 1000
	var arrived, done sync.WaitGroup
	answer := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		arrived.Done()
		<-answer
		_, _ = w.Write([]byte(message))
	}))
	defer server.Close()
	web := must(httpgrant.New(httpgrant.Options{Hosts: []string{server.URL}}))
	s.afterGroup(web.Close)
	host := s.sandbox(s.goGuest("tool"), registry.Options{})
	crowded := sandbox{s.registry(registry.Options{Tools: map[string]registry.ToolSpec{
		"bench": {ModuleFile: s.goGuest("tool")},
		"slow":  {ModuleFile: s.goGuest("fetch"), Limits: registry.Limits{Timeout: time.Minute}, Grants: registry.Grants{Functions: []capability.Set{web.Functions()}}},
	}})}
	arrived.Add(waiting)
	for range waiting {
		done.Go(func() {
			must(crowded.Do(background, registry.Request{Uses: "tool.slow.get", With: []byte(`{"url":"` + server.URL + `"}`)}))
		})
	}
	arrived.Wait()
	counted := figure{median: float64(crowded.Stats().MemoryBytes) / waiting, show: showBytes}
	f := race(crowded.call("echo", message, echoed), host.call("echo", message, echoed))
	close(answer)
	done.Wait()
	s.add(row{work: "An echo while 1,000 calls wait on HTTP", beside: "In a registry where none wait", ours: f[0], peer: f[1]})
	s.add(row{work: "What each of those counts against the budget", ours: counted})
}

// idleToolRow compares two servers, of which one has further Go tools that share no code.
func idleToolRow(s *suite) {
	const tools = 8
	var modules []string
	for n := range tools {
		path := s.path(fmt.Sprintf("idle-%d.wasm", n))
		// An empty custom section, named by one letter, gives the module another digest.
		check(os.WriteFile(path, append(bytes.Clone(must(os.ReadFile(s.goGuest("tool")))), 0, 2, 1, byte('a'+n)), 0o600))
		modules = append(modules, "--module", fmt.Sprintf("t%d=%s", n, path))
	}
	resident := func(server *exec.Cmd, tools int) float64 {
		session := must(mcp.NewClient(&mcp.Implementation{Name: "bench", Version: "1"}, nil).Connect(background, &mcp.CommandTransport{Command: server}, nil))
		defer func() { check(session.Close()) }()
		must(session.ListTools(background, nil))
		for n := range tools {
			check(mcpCall(session, fmt.Sprintf("t%d_echo", n), message, "db-01")())
		}
		time.Sleep(4 * time.Second) // for the server to compress its copies of the modules
		return processMemory(server.Process.Pid, "VmRSS")
	}
	resident(s.serve(modules...), tools) // fills the cache
	s.add(row{work: "Resident memory of each idle Go tool in a server", ours: repeat(3, showBytes, func() float64 {
		return (resident(s.serve(modules...), tools) - resident(s.serve(), 0)) / tools
	})})
}
