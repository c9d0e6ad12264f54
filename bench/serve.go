package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/internal/testing/catalogtest"
)

const (
	loadClients = 64
	loadTime    = time.Minute
	reloadEvery = 2 * time.Second
)

func serveRows(s *suite) {
	overStdio := func(server *exec.Cmd) work {
		return mcpCall(s.mcpSession(&mcp.CommandTransport{Command: server}), "bench_echo", message, "connection refused by db-01")
	}
	f := race(
		overStdio(s.serve("--module", "bench="+s.goGuest("tool"))),
		overStdio(exec.Command(s.build("nativemcp", ".", []string{"CGO_ENABLED=0"}, "./nativemcp"))),
	)
	s.add(row{work: "JSON echo over standard input and output", beside: "A native Go server on the same SDK", ours: f[0], peer: f[1]})
	if runtime.GOOS == "linux" {
		reloadRows(s)
	}
}

func (s *suite) serve(args ...string) *exec.Cmd {
	server := exec.Command(s.command(), append([]string{"serve"}, args...)...)
	server.Env = append(os.Environ(), "WASMTOOL_CACHE="+s.path("cache"))
	return server
}

func (s *suite) mcpSession(transport mcp.Transport) *mcp.ClientSession {
	session := must(mcp.NewClient(&mcp.Implementation{Name: "bench", Version: "1"}, nil).Connect(background, transport, nil))
	s.afterGroup(session.Close)
	return session
}

func mcpCall(session *mcp.ClientSession, tool, arguments, want string) work {
	return func() error {
		result, err := session.CallTool(background, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
		if err != nil {
			return err
		}
		if text := result.Content[0].(*mcp.TextContent).Text; result.IsError || !strings.Contains(text, want) {
			return fmt.Errorf("%s gave %.200s", tool, text)
		}
		return nil
	}
}

// listen starts a server on a free port. It returns its URL, and the count of its reloads.
func (s *suite) listen(server *exec.Cmd) (url string, reloads *atomic.Int64) {
	log := bufio.NewScanner(must(server.StderrPipe()))
	check(server.Start())
	s.afterGroup(func() error { return errors.Join(server.Process.Signal(os.Interrupt), server.Wait()) })
	for address := regexp.MustCompile(`127\.0\.0\.1:\d+`); url == ""; url = address.FindString(log.Text()) {
		if !log.Scan() {
			check(errors.New("the server ended before it listened"))
		}
	}
	reloads = &atomic.Int64{}
	go func() {
		for log.Scan() {
			if strings.Contains(log.Text(), "reloaded") {
				reloads.Add(1)
			}
		}
	}()
	return "http://" + url + "/mcp", reloads
}

// reloadRows replaces the catalog and the config in turn, while clients call without a pause.
func reloadRows(s *suite) {
	replace := func(version int) {
		name := []string{"served.json", "served.yaml"}[version%2]
		if version%2 == 0 {
			check(catalogtest.WriteFile(s.path("next"), uint64(version), 1000))
		} else {
			config := fmt.Sprintf("catalog: served.json\ntools: {bench: {module: %q, costUsd: %d}}\n", s.goGuest("tool"), version)
			check(os.WriteFile(s.path("next"), []byte(config), 0o600))
		}
		check(os.Rename(s.path("next"), s.path(name)))
	}
	replace(0)
	replace(1)
	server := s.serve("--config", s.path("served.yaml"), "--http", "127.0.0.1:0")
	url, reloads := s.listen(server)

	var calls, failures atomic.Int64
	var done atomic.Bool
	var clients sync.WaitGroup
	web := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: loadClients}}
	for range loadClients {
		session := s.mcpSession(&mcp.StreamableClientTransport{Endpoint: url, HTTPClient: web})
		both := inTurn([]work{
			mcpCall(session, "bench_echo", message, "db-01"),
			mcpCall(session, "catalog_pattern_search", `{"query":"connection","limit":3}`, `"count":3`),
		})
		check(both())
		clients.Go(func() {
			for ; !done.Load(); calls.Add(2) {
				if err := both(); err != nil && failures.Add(1) == 1 {
					fmt.Fprintln(os.Stderr, "bench: first failure:", err)
				}
			}
		})
	}
	var memory [][]float64
	for version := range int(loadTime / reloadEvery) {
		replace(version + 2)
		time.Sleep(reloadEvery)
		memory = append(memory, []float64{processMemory(server.Process.Pid, "VmRSS")})
	}
	done.Store(true)
	clients.Wait()
	if reloads.Load() == 0 {
		check(errors.New("the server never reloaded"))
	}

	s.add(row{
		work: fmt.Sprintf("Failures in %d calls by %d HTTP clients, over a minute and %d reloads", calls.Load(), loadClients, reloads.Load()),
		ours: figure{median: float64(failures.Load()), show: func(n float64) string { return fmt.Sprint(n) }},
	})
	third := len(memory) / 3
	s.add(row{work: "The server's memory in the last 20 s", beside: "The 20 s before",
		ours: summarise(memory[2*third:], showBytes), peer: summarise(memory[third:2*third], showBytes)})
}
