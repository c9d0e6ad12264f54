package mcpserver

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/sandbox/engine/wazero"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

// The tests with synctest run on its clock, so their minutes take no time.

// slowEngine takes a set time to compile.
type slowEngine struct {
	wazero.Engine
	takes time.Duration
}

func (e slowEngine) Compile(source engine.Source) (engine.Module, []byte, error) {
	time.Sleep(e.takes)
	return e.Engine.Compile(source)
}

// smallRegistry has a limit that keeps the built-in module, which is large, from loading.
func smallRegistry(t *testing.T, opts registry.Options) *registry.Registry {
	opts.NoCache, opts.Limits.Module = true, 100<<10
	reg := must(registry.New(opts))
	t.Cleanup(func() { _ = reg.Close() })
	return reg
}

func listNow(t *testing.T, s *Server) string {
	return asJSON(must(s.listTools(t.Context(), &mcp.ListToolsRequest{})))
}

func TestListWaitsForACompileButNotForEver(t *testing.T) {
	for _, takes := range []time.Duration{listWait / 2, 2 * listWait} {
		synctest.Test(t, func(t *testing.T) {
			s := New(smallRegistry(t, registry.Options{Engine: slowEngine{takes: takes}, Tools: tools{"e": edition(t, "0")}}), Options{})
			began, changed := time.Now(), s.nextChange()
			inTime := strings.Contains(listNow(t, s), "e_get")
			if waited := time.Since(began); inTime != (takes < listWait) || waited != min(takes, listWait) {
				t.Errorf("after %v of a compile of %v, listed: %v", waited, takes, inTime)
			}
			if !inTime {
				testenv.Receive(t, changed)
				wantIn(t, listNow(t, s), "e_get")
			}
		})
	}
}

func TestHTTPClientLeavesDuringACompile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(smallRegistry(t, registry.Options{Engine: slowEngine{takes: listWait / 2}, Tools: tools{"e": edition(t, "0")}}), Options{})
		h := s.Handler(Access{Authenticated: true})
		for _, body := range []string{callRequest("1", "e_get", "{}"), `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`} {
			ctx, disconnect := context.WithTimeout(t.Context(), time.Second)
			h.ServeHTTP(httptest.NewRecorder(), newRequest(ctx, http.MethodPost, "http://localhost/mcp", strings.NewReader(body), nil))
			disconnect()
			if isClosed(s.current().listable) {
				t.Errorf("%s outlasted its client and waited for the compile", body)
			}
		}
		wantIn(t, listNow(t, s), "e_get")
	})
}

func TestLoadIsTriedUntilThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const occupied = 4 * time.Minute
		probe := testenv.Module(t, "probe")
		hold := func(context.Context, *capability.Call, []byte) ([]byte, error) {
			time.Sleep(occupied)
			return []byte("{}"), nil
		}
		reg := smallRegistry(t, registry.Options{
			Budget: registry.Budget{Memory: 2 << 20}, // room for one probe, and not for two
			Limits: registry.Limits{Timeout: time.Hour},
			Tools: tools{
				"first": {Module: probe, Grants: registry.Grants{Functions: []capability.Set{{"host.probe": hold}}}},
				"later": {Module: probe},
			},
		})
		go func() { _, _, _ = reg.CallJSON(t.Context(), "tool.first.relay", nil) }()
		synctest.Wait()
		s := New(reg, Options{})
		changed := s.nextChange()
		if _, err := s.current().find(t.Context(), "later_mark"); err == nil || !strings.HasPrefix(err.Error(), "busy") {
			t.Fatalf("without room, got %v", err)
		}
		testenv.Receive(t, changed)
		wantIn(t, listNow(t, s), "later_mark")
	})
}

// pipeListener has one connection, without a buffer.
type pipeListener struct {
	net.Listener
	conn net.Conn
}

func (l *pipeListener) Accept() (conn net.Conn, err error) {
	if conn, l.conn = l.conn, nil; conn == nil {
		return nil, io.EOF
	}
	return conn, nil
}

func (*pipeListener) Close() error { return nil }

func TestHTTPDropsAClientThatStopsReading(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reg := smallRegistry(t, registry.Options{Limits: registry.Limits{Timeout: time.Hour}, Tools: tools{"p": {Module: testenv.Module(t, "probe")}}})
		h := New(reg, Options{}).Handler(Access{Authenticated: true})
		// The answer is stuck in a flush if it is short, and in a write if it is long.
		for _, length := range []int{10, 20 << 10} {
			client, server := net.Pipe()
			defer func() { _ = client.Close() }()
			_ = (&http.Server{Handler: h}).Serve(&pipeListener{conn: server})
			body := callRequest("1", "p_log", `{"n":1,"level":"info","message":"`+strings.Repeat("x", length)+`"}`)
			if err := newRequest(t.Context(), http.MethodPost, "http://localhost/mcp", strings.NewReader(body), nil).Write(client); err != nil {
				t.Fatal(err)
			}
			time.Sleep(writeTimeout - time.Second)
			before := reg.Stats().Running
			time.Sleep(2 * time.Second)
			if after := reg.Stats().Running; before != 1 || after != 0 {
				t.Fatalf("%d bytes: %d calls run before the deadline, and %d after it", length, before, after)
			}
		}
	})
}

type lockedLog struct {
	sync.Mutex
	text strings.Builder
}

func (l *lockedLog) Write(line []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.text.Write(line)
}

func TestRefusalsInALoopDoNotFloodTheLog(t *testing.T) {
	var log lockedLog
	reg := smallRegistry(t, registry.Options{Limits: registry.Limits{Timeout: testenv.WaitLimit, Fuel: 1e6}, Tools: tools{"p": {Module: testenv.Module(t, "probe")}}})
	h := New(reg, Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}).Handler(Access{})
	_, body := send(t, h, http.MethodPost, "/mcp", callRequest("1", "p_pester", "{}"), nil)
	wantIn(t, body, "out_of_fuel")
	log.Lock()
	defer log.Unlock()
	if text := log.text.String(); strings.Count(text, "a tool was refused") != maxLoggedRefusals || strings.Count(text, "further refusals") != 1 {
		t.Errorf("the log has %d lines", strings.Count(text, "\n"))
	}
}
