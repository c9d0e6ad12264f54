package mcpserver

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

const token = "a-token-for-this-test"

type headers = map[string]string

func newRequest(ctx context.Context, method, url string, body io.Reader, more headers) *http.Request {
	r := must(http.NewRequestWithContext(ctx, method, url, body))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	for name, value := range more {
		r.Header.Set(name, value)
	}
	return r
}

// send hands a request straight to a handler, as if it had arrived at the address in "Local".
func send(t *testing.T, h http.Handler, method, path, body string, more headers) (int, string) {
	local := &net.TCPAddr{IP: net.ParseIP(cmp.Or(more["Local"], "127.0.0.1"))}
	ctx := context.WithValue(testenv.Context(t), http.LocalAddrContextKey, local)
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, newRequest(ctx, method, "http://"+cmp.Or(more["Host"], "localhost:8080")+path, strings.NewReader(body), more))
	return recorder.Code, recorder.Body.String()
}

// open makes a request to /mcp, and returns as soon as the answer begins.
func open(t *testing.T, web *httptest.Server, method string, body io.Reader, more headers) (int, io.ReadCloser) {
	response, err := web.Client().Do(newRequest(testenv.Context(t), method, web.URL+"/mcp", body, more))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = response.Body.Close() })
	return response.StatusCode, response.Body
}

func TestGuard(t *testing.T) {
	s := New(newRegistry(t, nil), Options{})
	bearer := "Bearer " + token
	listing := Access{Hosts: []string{"tools.example"}, Origins: []string{"https://app.example"}}
	for title, test := range map[string]struct {
		access  Access
		headers headers
		want    int
	}{
		"loopback":               {Access{}, nil, http.StatusOK},
		"loopback by address":    {Access{}, headers{"Host": "[::1]:80", "Local": "::1"}, http.StatusOK},
		"elsewhere":              {Access{}, headers{"Local": "192.0.2.1"}, http.StatusForbidden},
		"behind the host's auth": {Access{Authenticated: true}, headers{"Local": "192.0.2.1"}, http.StatusOK},
		"token":                  {Access{Token: token}, headers{"Local": "192.0.2.1", "Authorization": "bearer " + token}, http.StatusOK},
		"no token":               {Access{Token: token}, nil, http.StatusUnauthorized},
		"empty token":            {Access{Token: token}, headers{"Authorization": "Bearer "}, http.StatusUnauthorized},
		"short token":            {Access{Token: token}, headers{"Authorization": bearer[:len(bearer)-1]}, http.StatusUnauthorized},
		"long token":             {Access{Token: token}, headers{"Authorization": bearer + "x"}, http.StatusUnauthorized},
		"another scheme":         {Access{Token: token}, headers{"Authorization": "Basic " + token}, http.StatusUnauthorized},
		"rebound name":           {Access{}, headers{"Host": "evil.example", "Origin": "http://evil.example"}, http.StatusForbidden},
		"rebound despite token":  {Access{Token: token}, headers{"Host": "localhost.evil.example", "Authorization": bearer}, http.StatusForbidden},
		"listed name":            {listing, headers{"Host": "Tools.Example.:443"}, http.StatusOK},
		"own origin":             {Access{}, headers{"Origin": "http://localhost:8080"}, http.StatusOK},
		"another local port":     {Access{}, headers{"Origin": "http://localhost:3000"}, http.StatusForbidden},
		"null origin":            {listing, headers{"Origin": "null"}, http.StatusForbidden},
		"listed origin":          {listing, headers{"Origin": "https://app.example"}, http.StatusOK},
		"its other scheme":       {listing, headers{"Origin": "http://app.example"}, http.StatusForbidden},
	} {
		h := s.Handler(test.access)
		status, body := send(t, h, http.MethodPost, "/mcp", callRequest("1", "native_echo", "{}"), test.headers)
		if status != test.want || strings.Contains(body, "echo") != (status == http.StatusOK) || strings.Contains(body, token) {
			t.Errorf("%s: got %d %s, want %d", title, status, body, test.want)
		}
		if status, _ := send(t, h, http.MethodGet, "/metrics", "", test.headers); status != test.want {
			t.Errorf("%s: /metrics says %d, want %d", title, status, test.want)
		}
		if status, _ := send(t, h, http.MethodGet, "/healthz", "", test.headers); status != http.StatusOK {
			t.Errorf("%s: /healthz says %d", title, status)
		}
	}
	listing.Token = token
	recorder := httptest.NewRecorder()
	s.Handler(listing).ServeHTTP(recorder, newRequest(t.Context(), http.MethodOptions, "http://localhost/mcp", nil, headers{"Origin": "https://app.example"}))
	if recorder.Code != http.StatusNoContent || recorder.Header().Get("Access-Control-Allow-Origin") != "https://app.example" {
		t.Errorf("a preflight gets %d %v", recorder.Code, recorder.Header())
	}
	expectNoLeak(t, s)
}

func TestHTTPRefusesMalformedAndOversizedBodies(t *testing.T) {
	s := New(newRegistry(t, nil), Options{MaxRequestBytes: smallLimit})
	web := startHTTP(t, s, Access{})
	post := func(body io.Reader) (int, string) {
		status, answer := open(t, web, http.MethodPost, body, nil)
		return status, string(must(io.ReadAll(answer)))
	}
	for message, want := range malformed {
		status, body := post(strings.NewReader(message))
		wantIn(t, body, want)
		if unread := strings.Contains(body, parseError) || strings.Contains(body, invalidRequest); unread != (status == http.StatusBadRequest) {
			t.Errorf("%.60s: the status is %d", message, status)
		}
	}
	if status, body := post(strings.NewReader(`{"jsonrpc":"2.0","method":"notifications/new"}`)); status != http.StatusAccepted {
		t.Errorf("an unknown notification gets %d %s", status, body)
	}
	fits := request("1", "ping", "{}")
	fits += strings.Repeat(" ", smallLimit-len(fits))
	if status, body := post(strings.NewReader(fits)); status != http.StatusOK {
		t.Errorf("at the limit: %d %s", status, body)
	}
	for title, body := range map[string]io.Reader{"declared": strings.NewReader(fits + " "), "chunked": io.MultiReader(strings.NewReader(fits + " "))} {
		if status, body := post(body); status != http.StatusRequestEntityTooLarge || !strings.Contains(body, `"id":1,"error":{`+invalidRequest+`,"message":"the message is over 100`) {
			t.Errorf("%s: got %d %s", title, status, body)
		}
	}
	expectNoLeak(t, s)
}

func TestChangingAccessAfterwardsAdmitsNobody(t *testing.T) {
	access := Access{Hosts: []string{"tools.example"}, Origins: []string{"https://app.example"}}
	h := New(newRegistry(t, nil), Options{}).Handler(access)
	access.Hosts[0], access.Origins[0] = "other.example", "https://other.example"
	for _, from := range []headers{{"Host": access.Hosts[0]}, {"Origin": access.Origins[0]}} {
		if status, _ := send(t, h, http.MethodPost, "/mcp", request("1", "ping", "{}"), from); status != http.StatusForbidden {
			t.Errorf("%v: got %d", from, status)
		}
	}
}

func TestHTTPClientLeavesInMidCall(t *testing.T) {
	s := New(newRegistry(t, nil), Options{})
	web := startHTTP(t, s, Access{})
	_, answer := open(t, web, http.MethodPost, strings.NewReader(callRequest("1", "test_spin", "{}")), nil)
	wantIn(t, must(bufio.NewReader(answer).ReadString('}')), "spinning")
	_ = answer.Close()
	expectNoLeak(t, s)
	_, metrics := send(t, s.Handler(Access{}), http.MethodGet, "/metrics", "", nil)
	wantIn(t, metrics, `wasmtool_calls_total{code="canceled",tool="test"} 1`)
}

func TestDrainEndsStreamsButNotCalls(t *testing.T) {
	s := New(newRegistry(t, nil), Options{})
	web := startHTTP(t, s, Access{})
	listen := request("1", "subscriptions/listen", `{"notifications":{"toolsListChanged":true},"_meta":{`+
		`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}`)
	_, modern := open(t, web, http.MethodPost, strings.NewReader(listen),
		headers{"Mcp-Protocol-Version": "2026-07-28", "Mcp-Method": "subscriptions/listen"})
	_, returning := open(t, web, http.MethodGet, nil, headers{"Last-Event-ID": "any"})
	h := s.Handler(Access{})
	readiness := func() string { _, body := send(t, h, http.MethodGet, "/readyz", "", nil); return body }
	eventually(t, "it is ready", func() bool { return readiness() == "ready\n" })

	s.Drain()
	wantIn(t, string(must(io.ReadAll(modern))), "subscriptions/acknowledged")
	wantIn(t, string(must(io.ReadAll(returning))), "tools/list_changed")
	wantIn(t, readiness(), "draining")
	_, body := send(t, h, http.MethodPost, "/mcp", callRequest("1", "native_echo", "{}"), nil)
	wantIn(t, body, `{"echo":{}}`)
}

func TestMetricsHaveBoundedLabels(t *testing.T) {
	s := New(newRegistry(t, tools{"e": edition(t, "0"), "broken": {Module: []byte("no")}}), Options{})
	h := s.Handler(Access{})
	for _, name := range []string{"e_get", "test_error_handling", "made_up", "broken_made_up"} {
		send(t, h, http.MethodPost, "/mcp", callRequest("1", name, "{}"), nil)
	}
	_, metrics := send(t, h, http.MethodGet, "/metrics", "", nil)
	wantIn(t, metrics, `wasmtool_calls_total{code="ok",tool="e"} 1`, `wasmtool_calls_total{code="tool_error",tool="test"} 1`,
		`wasmtool_refused_requests_total{reason="unknown_tool"} 1`, "wasmtool_broken_tools 1", `wasmtool_call_duration_seconds_count{tool="e"} 1`)
	testenv.Receive(t, s.Swap(newRegistry(t, nil)))
	_, metrics = send(t, h, http.MethodGet, "/metrics", "", nil)
	for _, word := range []string{"made_up", "on_purpose", `tool="e"`} {
		if strings.Contains(metrics, word) {
			t.Errorf("the metrics hold %s", word)
		}
	}
}
