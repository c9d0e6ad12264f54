package mcpserver

import (
	"bufio"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

const initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`

func handshake(revision string) string {
	return request("0", "initialize", `{"protocolVersion":"`+revision+`","capabilities":{}}`)
}

// modern is a request of a revision without a handshake. Params ends in a comma.
func modern(id, method, params, revision string) string {
	return request(id, method, `{`+params+`"_meta":{"io.modelcontextprotocol/protocolVersion":"`+revision+`","io.modelcontextprotocol/clientCapabilities":{}}}`)
}

func record(t *testing.T, h http.Handler, body string, more headers) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, newRequest(testenv.Context(t), http.MethodPost, "http://localhost/mcp", strings.NewReader(body), more))
	return recorder
}

func TestBatchesBelongToTheirRevisions(t *testing.T) {
	s := New(newRegistry(t, nil), Options{})
	batch := "[" + strings.Join([]string{callRequest("1", "native_echo", `{"n":1}`), initialized, request("2", "ping", "{}"), request("2", "ping", "{}"), "7"}, ", ") + "]"
	answers := []string{`{"echo":{"n":1}}`, `"id":2,"result":{}`, `"id":2,"error":{` + invalidRequest, `"id":null,"error":{` + invalidRequest}
	tooLong := "[" + strings.Repeat(initialized+",", maxBatch) + initialized + "]"

	w := &wire{t: t}
	w.out, w.in, w.ended = startStdio(t, s)
	w.lines = bufio.NewReader(w.in)
	w.ask(handshake("2025-03-26"), `"protocolVersion":"2025-03-26"`)
	w.say("[" + initialized + "]") // gets no answer
	w.ask(batch, append(answers, `[{"jsonrpc"`, "}}]\n")...)
	w.ask(tooLong, "from 1 to 100 messages")
	w.hangUp()
	w = dial(t, s)
	w.ask(batch, "batches are only for")
	w.hangUp()

	h := s.Handler(Access{Authenticated: true})
	wantIn(t, record(t, h, batch, nil).Body.String(), answers...)
	wantIn(t, record(t, h, batch, headers{headerRevision: "2025-06-18"}).Body.String(), "batches are only for")
	if got := record(t, h, "["+initialized+"]", nil); got.Code != http.StatusAccepted {
		t.Errorf("notifications get %d", got.Code)
	}
	expectNoLeak(t, s)
}

func TestHTTPHeadersAreChecked(t *testing.T) {
	h := New(newRegistry(t, nil), Options{}).Handler(Access{})
	const unsupported, mismatched = `"code":-32022`, `"id":1,"error":{"code":-32020`
	echo := modern("1", "tools/call", `"name":"native_echo",`, revisionWithoutHandshake)
	with := func(changed headers) headers {
		all := headers{headerRevision: revisionWithoutHandshake, "Mcp-Method": "tools/call", "Mcp-Name": "native_echo"}
		maps.Copy(all, changed)
		return all
	}
	for title, test := range map[string]struct {
		body    string
		headers headers
		status  int
		want    string
	}{
		"all is well":                {echo, with(nil), http.StatusOK, `"io.modelcontextprotocol/serverInfo"`},
		"an encoded name":            {echo, with(headers{"Mcp-Name": "=?base64?bmF0aXZlX2VjaG8=?="}), http.StatusOK, `"resultType":"complete"`},
		"another name":               {echo, with(headers{"Mcp-Name": "test_add"}), http.StatusBadRequest, mismatched},
		"no method":                  {echo, with(headers{"Mcp-Method": ""}), http.StatusBadRequest, mismatched},
		"no revision":                {echo, nil, http.StatusBadRequest, mismatched},
		"no _meta":                   {callRequest("1", "native_echo", "{}"), with(nil), http.StatusBadRequest, invalidParams},
		"an unknown method":          {modern("1", "no", "", revisionWithoutHandshake), with(headers{"Mcp-Method": "no"}), http.StatusNotFound, methodNotFound},
		"a later revision":           {modern("1", "ping", "", "2999-01-01"), headers{headerRevision: "2999-01-01"}, http.StatusBadRequest, `"supported":["2026-07-28",`},
		"an earlier revision":        {request("1", "ping", "{}"), headers{headerRevision: "1999-01-01"}, http.StatusBadRequest, `"id":1,"error":{` + unsupported},
		"that on a notification":     {initialized, headers{headerRevision: "1999-01-01"}, http.StatusBadRequest, unsupported},
		"that on a GET":              {"", headers{headerRevision: "1999-01-01"}, http.StatusBadRequest, unsupported},
		"JSON alone is accepted":     {request("1", "ping", "{}"), headers{"Accept": jsonType}, http.StatusBadRequest, `"id":1,"error"`},
		"anything is accepted":       {request("1", "ping", "{}"), headers{"Accept": "*/*"}, http.StatusOK, `"id":1,"result"`},
		"a body of some other type":  {request("1", "ping", "{}"), headers{"Content-Type": "text/plain"}, http.StatusUnsupportedMediaType, `"id":1,"error"`},
		"a body with its characters": {request("1", "ping", "{}"), headers{"Content-Type": jsonType + "; charset=utf-8"}, http.StatusOK, `"id":1,"result"`},
	} {
		method := http.MethodPost
		if test.body == "" {
			method = http.MethodGet
		}
		if status, body := send(t, h, method, "/mcp", test.body, test.headers); status != test.status || !strings.Contains(body, test.want) {
			t.Errorf("%s: got %d %s", title, status, body)
		}
	}
}

func TestStdioRefusesAnUnknownRevisionAndKeepsEachSubscription(t *testing.T) {
	s := New(newRegistry(t, nil), Options{})
	w := &wire{t: t}
	w.out, w.in, w.ended = startStdio(t, s)
	w.lines = bufio.NewReader(w.in)
	w.ask(modern("1", "tools/list", "", "1999-01-01"), `"id":1,"error":{"code":-32022`)
	for _, id := range []string{"2", "3"} {
		w.ask(modern(id, "subscriptions/listen", `"notifications":{"toolsListChanged":true},`, revisionWithoutHandshake), "acknowledged")
	}
	s.notifyListChanged()
	var heard string
	for range 2 {
		heard += must(w.lines.ReadString('\n'))
	}
	wantIn(t, heard, `subscriptionId":2`, `subscriptionId":3`)
	wantIn(t, w.hangUp(), `"id":2,"result"`, `"id":3,"result"`)
	expectNoLeak(t, s)
}

func TestOnlyItsOwnClientCancelsACallOverHTTP(t *testing.T) {
	s := New(newRegistry(t, nil), Options{})
	h := s.Handler(Access{Authenticated: true})
	join := func() headers {
		return headers{headerSession: record(t, h, handshake("2025-11-25"), nil).Header().Get(headerSession)}
	}
	owner, other := join(), join()
	answer := make(chan string, 1)
	go func() { answer <- record(t, h, callRequest("1", "test_spin", "{}"), owner).Body.String() }()
	eventually(t, "the guest runs", func() bool { return s.current().registry.Stats().Running == 1 })
	const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
	record(t, h, cancel, other)
	record(t, h, cancel, nil)
	for _, x := range s.exchanges.Range {
		if !x.(*exchange).wanted() {
			t.Fatal("another client canceled the call")
		}
	}
	record(t, h, cancel, owner)
	if got := testenv.Receive(t, answer); got != "" {
		t.Errorf("the canceled call got %s", got)
	}
	expectNoLeak(t, s)
}

func TestLargeAnswersAreNoEvents(t *testing.T) {
	h := New(newRegistry(t, nil), Options{}).Handler(Access{Authenticated: true})
	if got := record(t, h, callRequest("1", "test_large", "{}"), nil).Header(); got.Get("Content-Type") != jsonType {
		t.Errorf("a large answer has %v", got)
	}
	logged := record(t, h, callRequest("1", "test_repeat", `{"text":"x","times":1000000}`), headers{headerSession: "any"})
	if got := logged.Header(); got.Get("Content-Type") != jsonType {
		t.Errorf("a large answer after a log line has %v", got)
	}
	// A log that was not asked for waits for the answer, and one that was obeys its level.
	client := headers{headerSession: "any"}
	got := record(t, h, callRequest("1", "test_tool_with_logging", "{}"), client)
	wantIn(t, got.Header().Get("X-Accel-Buffering")+" "+got.Body.String(), "no event: message", "begun", "done")
	record(t, h, request("2", "logging/setLevel", `{"level":"error"}`), client)
	if body := record(t, h, callRequest("3", "test_tool_with_logging", "{}"), client).Body.String(); strings.Contains(body, "begun") || !strings.Contains(body, "done") {
		t.Errorf("at level error: %s", body)
	}
}

func TestMetaIsCapped(t *testing.T) {
	s := New(newRegistry(t, nil), Options{})
	withMeta := func(size int) string {
		return request("1", "tools/call", `{"name":"native_echo","_meta":{"a":"`+strings.Repeat("x", size)+`"}}`)
	}
	w, web := dial(t, s), startHTTP(t, s, Access{})
	for size, want := range map[int]string{maxEnvelope - 200: `"id":1,"result"`, maxEnvelope: `"id":1,"error":{` + invalidRequest} {
		w.ask(withMeta(size), want)
		_, body := open(t, web, http.MethodPost, io.MultiReader(strings.NewReader(withMeta(size))), nil) // of unknown length
		wantIn(t, string(must(io.ReadAll(body))), want)
	}
	w.hangUp()
}
