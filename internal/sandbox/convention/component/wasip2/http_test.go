package wasip2_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/capability/httpgrant"
	"github.com/wasmtool/wasmtool/registry"
)

// client is a puppet that may reach /api on a server of the test, with a secret.
type client struct {
	*puppet
	authority string
	requests  *atomic.Int32
}

func newClient(t *testing.T, limits registry.Limits) client {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		body, _ := io.ReadAll(r.Body)
		if w.Header().Set("Location", "/private"); r.URL.Path == "/api/moved" {
			w.WriteHeader(http.StatusFound)
		}
		_, _ = fmt.Fprint(w, r.Method, " ", r.URL, " ", r.Header["X-Tag"], r.Header["X-Key"], string(body))
	}))
	t.Cleanup(server.Close)
	t.Setenv("API_KEY", "hush-hush-hush")
	grant, err := httpgrant.New(httpgrant.Options{
		Hosts: []string{server.URL + "/api"}, Secrets: []httpgrant.Secret{{Host: server.URL, Header: "X-Key", Value: httpgrant.FromEnv("API_KEY")}},
	})
	if err != nil {
		t.Fatal(err)
	}
	spec := registry.ToolSpec{Limits: limits, Grants: registry.Grants{Functions: []capability.Set{grant.Functions()}}}
	return client{newPuppet(t, spec), server.Listener.Addr().String(), &requests}
}

func (c client) request(method, path string, headers ...string) any {
	c.Helper()
	fields := c.do("new-fields")
	for pair := range slices.Chunk(headers, 2) {
		c.ok("fields-append", fields, pair[0], []byte(pair[1]))
	}
	request := c.do("new-outgoing-request", fields)
	c.ok("outgoing-request-set-method", request, object{"tag": method})
	c.ok("outgoing-request-set-scheme", request, object{"tag": "HTTP"})
	c.ok("outgoing-request-set-authority", request, c.authority)
	c.ok("outgoing-request-set-path-with-query", request, path)
	return request
}

// post begins a request, as WASI has it, before it writes the body.
func (c client) post(content string, headers ...string) (future, body, stream any) {
	request := c.request("post", "/api", headers...)
	body = c.ok("outgoing-request-body", request)
	future, stream = c.ok("outgoing-handler-handle", request), c.ok("outgoing-body-write", body)
	c.ok("output-stream-write", stream, []byte(content))
	return future, body, stream
}

// outcome gives the status and the body, or the error code.
func (c client) outcome(future any) any {
	c.Helper()
	result := c.do("future-incoming-response-get", future).(object)["ok"].(object)
	if result["err"] != nil {
		return result["err"].(object)["tag"]
	}
	body := c.ok("incoming-body-stream", c.ok("incoming-response-consume", result["ok"]))
	return fmt.Sprint(c.do("incoming-response-status", result["ok"]), " ", c.drain(body))
}

func TestAComponentsRequestsGoThroughTheGrant(t *testing.T) {
	c := newClient(t, registry.Limits{})
	send := func(request any) any { return c.ok("outgoing-handler-handle", request) }
	c.is(c.outcome(send(c.request("get", "/api/a?b=c", "X-Tag", "1", "x-tag", "2"))), "200 GET /api/a?b=c [1 2] [[REDACTED]]")
	c.is(c.outcome(send(c.request("get", "/api/moved"))), "302 GET /api/moved [] [[REDACTED]]")
	for _, request := range []any{c.request("get", "/private"), c.request("get", "/api/../private"), c.request("get", "/api", "Host", "localhost")} {
		future := send(request)
		c.refused(nil, "<nil>", "the tool asked for GET")
		c.is(c.outcome(future), "HTTP-request-denied")
	}
	c.is(c.requests.Load(), "2")

	c.puppet = newPuppet(t, registry.ToolSpec{})
	future := send(c.request("get", "/api"))
	c.refused(nil, "<nil>", "--allow http=http://"+c.authority)
	c.is([]any{c.outcome(future), c.requests.Load()}, "[HTTP-request-denied 2]")
}

func TestARequestIsSentOnceItsBodyIsFinishedOrTheGuestWaits(t *testing.T) {
	c := newClient(t, registry.Limits{})
	future, body, stream := c.post("one")
	waiting := c.do("future-incoming-response-subscribe", future)
	c.is(c.do("poll-poll", []any{waiting, c.do("output-stream-subscribe", stream)}), "[1]")
	c.is(c.do("poll-poll", []any{waiting, c.do("monotonic-clock-subscribe-duration", 1000)}), "[1]")
	c.is([]any{c.do("pollable-ready", waiting), c.do("future-incoming-response-get", future), c.requests.Load()}, "[false <nil> 0]")
	c.ok("output-stream-write", stream, []byte("\xff\x00"))
	c.do("drop-output-stream", stream)
	c.ok("outgoing-body-finish", body)
	c.is(c.outcome(future), "200 POST /api [] [[REDACTED]]one\xff\x00")

	future, _, stream = c.post("two")
	c.do("pollable-block", c.do("future-incoming-response-subscribe", future))
	c.is(c.outcome(future), "200 POST /api [] [[REDACTED]]two")
	c.is(c.do("output-stream-write", stream, []byte("late")), "[err:[tag:closed]]")
}

func TestAnIncompleteRequestIsNeverSent(t *testing.T) {
	c := newClient(t, registry.Limits{})
	future, body, _ := c.post("half")
	c.do("drop-outgoing-body", body)
	c.is(c.outcome(future), "internal-error")

	future, body, _ = c.post("short", "Content-Length", "9")
	c.is(c.do("outgoing-body-finish", body), "[err:[tag:HTTP-request-body-size val:5]]")
	c.is(c.outcome(future), "HTTP-request-body-size")

	c.post("")
	c.ends(abi.Trap, "empty list", "poll-poll", []any{}) // the reset drops every handle
	c.is(c.requests.Load(), "0")
}

func TestThePartsOfARequestKeepToTheirPlace(t *testing.T) {
	c := newClient(t, registry.Limits{})
	request, fields := c.request("get", "/api"), c.do("new-fields")
	c.is(c.do("outgoing-request-set-authority", request, c.authority+"/api/?"), "[err:<nil>]")
	c.is(c.do("outgoing-request-set-path-with-query", request, "0/api"), "[err:<nil>]")
	c.is(c.do("outgoing-request-set-method", request, object{"tag": "other", "val": "GET /"}), "[err:<nil>]")
	c.is(c.do("fields-append", fields, "a", []byte("b\r\nHost: c")), "[err:[tag:invalid-syntax]]")
	c.is(c.do("fields-from-list", [][]any{{"a b", []byte("c")}}), "[err:[tag:invalid-syntax]]")
	c.is(c.do("fields-delete", c.do("outgoing-request-headers", request), "a"), "[err:[tag:immutable]]")
}

func TestHeadersAndBodiesCountAsMemory(t *testing.T) {
	c := newClient(t, registry.Limits{Memory: 1 << 20, Message: 100_000})
	large := func() any {
		return c.ok("fields-from-list", [][]any{{"a", []byte(strings.Repeat("b", 150_000))}})
	}
	fields := large()
	for range 10 { // dropping gives it back
		c.do("drop-outgoing-request", c.do("new-outgoing-request", c.do("fields-clone", fields)))
	}
	for range 4 {
		c.do("fields-clone", fields)
	}
	c.ends(abi.OutOfMemory, "HTTP headers", "fields-clone", fields)

	// What the reset drops must not be given back twice.
	fields = large()
	for range 4 {
		c.do("fields-clone", fields)
	}
	c.ends(abi.OutOfMemory, "HTTP headers", "fields-clone", fields)

	c.ends(abi.TooLarge, "the head of", "outgoing-handler-handle", c.request("get", "/api", "a", strings.Repeat("b", 150_000)))
	c.ends(abi.TooLarge, "HTTP request is over", "outgoing-handler-handle", c.request("get", strings.Repeat("/", 150_000)))
	_, _, stream := c.post("")
	c.ok("output-stream-write-zeroes", stream, 60_000)
	c.ends(abi.TooLarge, "limits.message", "output-stream-write-zeroes", stream, 60_000)
}
