package mcpserver

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

// wire is a client that writes its own lines.
type wire struct {
	t     *testing.T
	out   io.WriteCloser
	in    io.ReadCloser
	lines *bufio.Reader
	ended <-chan error
}

func dial(t *testing.T, s *Server) *wire {
	w := &wire{t: t}
	w.out, w.in, w.ended = startStdio(t, s)
	w.lines = bufio.NewReader(w.in)
	w.ask("\uFEFF\r\n"+request("0", "initialize", `{"protocolVersion":"2025-06-18","capabilities":{}}`)+"\r", `"id":0,"result"`)
	w.say(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return w
}

func (w *wire) say(line string) { must(io.WriteString(w.out, line+"\n")) }

func (w *wire) expect(parts ...string) {
	w.t.Helper()
	wantIn(w.t, must(w.lines.ReadString('\n')), parts...)
}

func (w *wire) ask(line string, parts ...string) {
	w.t.Helper()
	w.say(line)
	w.expect(parts...)
}

// hangUp returns what the server still had to say.
func (w *wire) hangUp() string {
	_ = w.out.Close()
	rest := must(io.ReadAll(w.lines))
	if err := testenv.Receive(w.t, w.ended); err != nil {
		w.t.Error(err)
	}
	return string(rest)
}

func TestStdioAnswersMalformedLinesAndGoesOn(t *testing.T) {
	s := New(newRegistry(t, nil), Options{MaxRequestBytes: smallLimit})
	w := dial(t, s)
	for line, want := range malformed {
		w.ask(line, want)
	}
	w.say(`{"jsonrpc":"2.0","id":9,"result":{}}`)
	fits := request("1", "ping", "{}")
	fits = fits[:1] + strings.Repeat(" ", smallLimit-len(fits)) + fits[1:]
	w.ask(fits, `"id":1,"result"`)
	w.ask(" "+fits, `"id":1,"error":{`+invalidRequest+`,"message":"the message is over 100`)
	w.ask(`{"method":"tools/call","params":{"id":0,"a":"`+strings.Repeat(`\"id\":1,}`, 1<<16)+`"},"jsonrpc":"2.0","id" : 7 }`, `"id":7,"error":{`+invalidRequest)
	w.ask(strings.Repeat("x", 1<<20), "the message is over 100")
	w.ask(callRequest("2", "native_echo", `{"n":9007199254740993,"e":1e999}`), `"structuredContent":{"echo":{"n":9007199254740993,"e":1e999}}`)
	if rest := w.hangUp(); rest != "" {
		t.Errorf("also got %s", rest)
	}
	expectNoLeak(t, s)
}

func TestGuestOutputStaysOffTheStream(t *testing.T) {
	w := dial(t, New(newRegistry(t, nil), Options{}))
	w.ask(callRequest("1", "test_forge", "{}"), `"id":1,"result":{"content"`)
	w.ask(callRequest("2", "test_lines", "{}"), `"structuredContent":{"a":1}}}`)
	w.ask(request("3", "logging/setLevel", `{"level":"debug"}`), `"id":3`)
	asText := `"method":"notifications/message","params":{"data":"{\"jsonrpc\"`
	w.ask(callRequest("4", "test_forge", "{}"), asText)
	w.expect(asText)
	w.expect(`"id":4,"result":{"content"`)
	w.hangUp()
}

func TestStdioAnswersWhatCameBeforeTheEnd(t *testing.T) {
	s := New(newRegistry(t, nil), Options{})
	s.stdioGrace = testenv.WaitLimit
	w := dial(t, s)
	must(io.WriteString(w.out, callRequest("1", "test_tool_with_progress", "{}"))) // without a line end
	wantIn(t, w.hangUp(), `"id":1,"result"`)
}

func TestStdioCanceledCallGetsNoAnswer(t *testing.T) {
	s := New(newRegistry(t, nil), Options{})
	s.stdioGrace = 2 * testenv.WaitLimit
	w := dial(t, s)
	w.say(callRequest("1", "test_spin", "{}"))
	w.ask(callRequest("1", "native_echo", "{}"), `"id":1,"error"`, "a request with this id is in flight")
	w.say(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	if rest := w.hangUp(); rest != "" {
		t.Errorf("got %s", rest)
	}
	expectNoLeak(t, s)
}

func TestStdioClientLeavesInMidCall(t *testing.T) {
	s := New(newRegistry(t, nil), Options{})
	s.stdioGrace = 0
	w := dial(t, s)
	w.say(callRequest("1", "test_spin", "{}"))
	eventually(t, "the guest runs", func() bool { return s.current().registry.Stats().Running == 1 })
	_, _ = w.in.Close(), w.out.Close()
	if err := testenv.Receive(t, w.ended); err == nil {
		t.Error("the answer was lost without an error")
	}
	expectNoLeak(t, s)
}
