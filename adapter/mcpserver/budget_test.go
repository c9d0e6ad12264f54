package mcpserver

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

// answering returns a registry in which p_relay answers with size bytes, after
// a pause. A step makes the answer, so that the instance stays small.
func answering(t *testing.T, size int, pause time.Duration, budget registry.Budget) *registry.Registry {
	output := fmt.Appendf(nil, `{"text":"%s"}`, strings.Repeat("x", size))
	step := func(ctx context.Context, call *registry.Call, next func(context.Context) error) error {
		err := next(ctx)
		if err == nil {
			call.Output = output
		}
		return err
	}
	wait := func(context.Context, *capability.Call, []byte) ([]byte, error) {
		time.Sleep(pause)
		return []byte("{}"), nil
	}
	return smallRegistry(t, registry.Options{
		Budget: budget, Limits: registry.Limits{Timeout: time.Hour}, Steps: []registry.Step{step},
		Tools: tools{"p": {Module: testenv.Module(t, "probe"), Grants: registry.Grants{Functions: []capability.Set{{"host.probe": wait}}}}},
	})
}

// postUnread sends a call on a connection without a buffer.
func postUnread(t *testing.T, h http.Handler) net.Conn {
	client, server := net.Pipe()
	t.Cleanup(func() { _ = client.Close() })
	_ = (&http.Server{Handler: h}).Serve(&pipeListener{conn: server})
	if err := newRequest(t.Context(), http.MethodPost, "http://localhost/mcp", strings.NewReader(callRequest("1", "p_relay", "{}")), nil).Write(client); err != nil {
		t.Fatal(err)
	}
	synctest.Wait()
	return client
}

func TestUnreadAnswersHoldTheBudgetButNotForEver(t *testing.T) {
	const busy, answered = `"text":"busy: `, `"structuredContent"`
	for title, stall := range map[string]func(*testing.T, *Server) (lasts time.Duration){
		"HTTP": func(t *testing.T, s *Server) time.Duration {
			postUnread(t, s.Handler(Access{Authenticated: true}))
			return writeTimeout
		},
		"HTTP, read slowly": func(t *testing.T, s *Server) time.Duration {
			client := postUnread(t, s.Handler(Access{Authenticated: true}))
			go func() {
				for err := error(nil); err == nil; time.Sleep(writeTimeout / 2) {
					_, err = io.CopyN(io.Discard, client, writePiece)
				}
			}()
			return responseTimeout
		},
		"stdio": func(t *testing.T, s *Server) time.Duration {
			clientIn, serverOut := io.Pipe()
			t.Cleanup(func() { _ = clientIn.Close() })
			line := modern("1", "tools/call", `"name":"p_relay",`, revisionWithoutHandshake)
			go func() { _ = s.ServeStdio(t.Context(), strings.NewReader(line), serverOut) }()
			synctest.Wait()
			return writeTimeout
		},
	} {
		t.Run(title, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := New(answering(t, 4<<20, 0, registry.Budget{Memory: 8 << 20, Wait: time.Second}), Options{})
				h := s.Handler(Access{Authenticated: true})
				time.Sleep(stall(t, s) - 2*time.Second)
				wantIn(t, record(t, h, request("1", "ping", "{}"), nil).Body.String(), `"result":{}`)
				wantIn(t, record(t, h, callRequest("1", "p_relay", "{}"), nil).Body.String(), busy)
				time.Sleep(2 * time.Second)
				wantIn(t, record(t, h, callRequest("1", "p_relay", "{}"), nil).Body.String(), answered)
				time.Sleep(writeTimeout) // for the slow reader to notice
			})
		})
	}
}

func TestStdioAnswersEveryRequestAfterAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(answering(t, 1<<20, time.Second, registry.Budget{}), Options{})
		clientIn, serverOut := io.Pipe()
		lines := modern("1", "tools/call", `"name":"p_relay",`, revisionWithoutHandshake) + "\n" + modern("2", "tools/call", `"name":"p_relay",`, revisionWithoutHandshake)
		go func() { serverOut.CloseWithError(s.ServeStdio(t.Context(), strings.NewReader(lines), serverOut)) }()
		time.Sleep(2 * writeTimeout)
		answers := bufio.NewReader(clientIn)
		wantIn(t, must(answers.ReadString('\n')), `x"},"_meta"`)
		wantIn(t, string(must(io.ReadAll(answers))), "its answer was dropped")
	})
}

func TestAnAnswerIsNotKeptAfterStdioHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var answer weak.Pointer[byte]
		slowly := func(_ context.Context, call *registry.Call, _ func(context.Context) error) error {
			time.Sleep(stdioGrace / 2)
			call.Output = fmt.Appendf(nil, `{"text":"%s"}`, strings.Repeat("x", 1<<10))
			answer = weak.Make(&call.Output[0])
			return nil
		}
		s := New(smallRegistry(t, registry.Options{Steps: []registry.Step{slowly}, Tools: tools{"p": {Module: testenv.Module(t, "probe")}}}), Options{})
		line := modern("1", "tools/call", `"name":"p_relay",`, revisionWithoutHandshake)
		var written strings.Builder
		if err := s.ServeStdio(t.Context(), strings.NewReader(line), &written); err != nil {
			t.Error(err)
		}
		wantIn(t, written.String(), "structuredContent")
		synctest.Wait()
		if runtime.GC(); answer.Value() != nil {
			t.Error("the answer is still in memory")
		}
	})
}

func TestACallerCannotResetTheLogLevelsOfOthers(t *testing.T) {
	var clients httpClients
	ada := client{caller: "ada", session: "1"}
	clients.setLogLevel(ada, "debug")
	for n := range 2 * maxLogLevels {
		clients.setLogLevel(client{caller: "hog", session: fmt.Sprint(n)}, "error")
	}
	if level, _ := clients.logLevel(ada); level != "debug" || len(clients.levels) > maxLogLevels {
		t.Errorf("the level is %s, among %d", level, len(clients.levels))
	}
}

func TestLargeRequestsLeaveRoomForCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := New(answering(t, 1, 0, registry.Budget{Memory: 8 << 20}), Options{}).Handler(Access{Authenticated: true})
		padded := func(size int) string { return callRequest("1", "p_relay", "{}") + strings.Repeat(" ", size) }
		body, sender := io.Pipe()
		unfinished := newRequest(t.Context(), http.MethodPost, "http://localhost/mcp", body, nil)
		unfinished.ContentLength = 3 << 19
		go h.ServeHTTP(discard{}, unfinished)
		must(io.WriteString(sender, padded(1<<20)))
		expect := func(body string, status int, want string) {
			t.Helper()
			if got := record(t, h, body, nil); got.Code != status || !strings.Contains(got.Body.String(), want) {
				t.Errorf("%d bytes: got %d %s", len(body), got.Code, got.Body)
			}
		}
		expect(padded(1<<20), http.StatusServiceUnavailable, `"id":1,"error"`)
		expect(padded(5<<20), http.StatusRequestEntityTooLarge, "the memory budget is 8 MiB")
		expect(padded(0), http.StatusOK, "structuredContent")
		_ = sender.Close()
		expect(padded(1<<20), http.StatusOK, "structuredContent")
	})
}

type discard struct{}

func (discard) Header() http.Header         { return http.Header{} }
func (discard) Write(p []byte) (int, error) { return len(p), nil }
func (discard) WriteHeader(int)             {}

func TestAThousandCallsWaitAtOnce(t *testing.T) {
	const calls = 1000
	synctest.Test(t, func(t *testing.T) {
		s := New(answering(t, 1, time.Second, registry.Budget{Calls: 2 * calls, Memory: 4 << 30}), Options{})
		h, began := s.Handler(Access{Authenticated: true}), time.Now()
		var callers sync.WaitGroup
		var lines, answers strings.Builder
		for id := range calls {
			lines.WriteString(modern(fmt.Sprint(id), "tools/call", `"name":"p_relay",`, revisionWithoutHandshake) + "\n")
			callers.Go(func() {
				wantIn(t, record(t, h, callRequest("1", "p_relay", "{}"), nil).Body.String(), "structuredContent")
			})
		}
		callers.Wait()
		err := s.ServeStdio(t.Context(), strings.NewReader(lines.String()), &answers)
		if took, n := time.Since(began), strings.Count(answers.String(), "structuredContent"); err != nil || n != calls || took != 2*time.Second {
			t.Errorf("both transports took %v, and stdio answered %d: %v", took, n, err)
		}
	})
}

func TestALargeRequestDoesNotWaitForItsOwnMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answerAtOnce := func(_ context.Context, call *registry.Call, _ func(context.Context) error) error {
			call.Output = []byte("{}")
			return nil
		}
		s := New(smallRegistry(t, registry.Options{
			Budget: registry.Budget{Memory: 8 << 20}, Steps: []registry.Step{answerAtOnce}, Tools: tools{"p": {Module: testenv.Module(t, "probe")}},
		}), Options{})
		// It counts twice its size, which is all that messages may hold together.
		arguments := `{"text":"` + strings.Repeat("x", 2<<20) + `"}`
		wantIn(t, record(t, s.Handler(Access{Authenticated: true}), callRequest("1", "p_relay", arguments), nil).Body.String(), "structuredContent")
		var answer strings.Builder
		line := modern("1", "tools/call", `"name":"p_relay","arguments":`+arguments+`,`, revisionWithoutHandshake)
		if err := s.ServeStdio(t.Context(), strings.NewReader(line), &answer); err != nil {
			t.Error(err)
		}
		wantIn(t, answer.String(), "structuredContent")
	})
}
