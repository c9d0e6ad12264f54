package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http/httptest"
	"os"
	goruntime "runtime"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

// smallLimit is a MaxRequestBytes that is quick to fill, and over smallMessage.
const smallLimit = 100 << 10

type tools = map[string]registry.ToolSpec

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// withGuest is made by the first test that needs it, and keeps the Go guests
// compiled for all the others. None of them is parallel.
var withGuest *registry.Registry

// newRegistry has the guest as "test", and these tools.
func newRegistry(t *testing.T, more tools) *registry.Registry {
	t.Helper()
	opts := registry.Options{Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t), Limits: registry.Limits{Timeout: 2 * testenv.WaitLimit}}
	if withGuest == nil {
		opts.Tools = tools{"test": {Module: must(os.ReadFile(testenv.GoGuest(t, "adapter/mcpserver/testdata/guest")))}}
		withGuest = must(registry.New(opts))
		must(withGuest.Operations(t.Context()))
	}
	opts.Tools = tools{"test": {Type: "mock"}} // the one that is kept takes its place
	for name, spec := range more {
		opts.Tools[name] = spec
	}
	reg := must(withGuest.Derive(opts, "native", "test"))
	t.Cleanup(func() { _ = reg.Close() })
	return reg
}

func edition(t *testing.T, n string) registry.ToolSpec {
	return registry.ToolSpec{Module: bytes.ReplaceAll(testenv.Module(t, "edition"), []byte("ed-0"), []byte("ed-"+n))}
}

func startHTTP(t *testing.T, s *Server, access Access) *httptest.Server {
	web := httptest.NewServer(s.Handler(access))
	t.Cleanup(func() { s.Drain(); web.Close() })
	return web
}

// startStdio returns the client's ends of the streams, and the server's result.
func startStdio(t *testing.T, s *Server) (io.WriteCloser, io.ReadCloser, <-chan error) {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	ended := make(chan error, 1)
	// A read or a write that would hang fails instead.
	hung := time.AfterFunc(testenv.WaitLimit, func() {
		_, _ = serverOut.CloseWithError(os.ErrDeadlineExceeded), serverIn.CloseWithError(os.ErrDeadlineExceeded)
	})
	t.Cleanup(func() { hung.Stop() })
	go func() {
		ended <- s.ServeStdio(t.Context(), serverIn, serverOut)
		_, _ = serverOut.Close(), serverIn.Close()
	}()
	return clientOut, clientIn, ended
}

// link is a way for the SDK's client to reach a server.
type link struct{ transport, revision string }

func (l link) connect(t *testing.T, s *Server, opts *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	var transport mcp.Transport
	if l.transport == "http" {
		transport = &mcp.StreamableClientTransport{Endpoint: startHTTP(t, s, Access{}).URL + "/mcp"}
	} else {
		out, in, _ := startStdio(t, s)
		transport = &mcp.IOTransport{Reader: in, Writer: out}
	}
	session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, opts).Connect(testenv.Context(t), transport, &mcp.ClientSessionOptions{ProtocolVersion: l.revision}))
	t.Cleanup(func() { _ = session.Close() })
	if got := session.InitializeResult().ProtocolVersion; got != l.revision {
		t.Fatalf("the revision is %s, want %s", got, l.revision)
	}
	return session
}

func onEachLink(t *testing.T, test func(t *testing.T, l link)) {
	for _, transport := range []string{"stdio", "http"} {
		for _, revision := range []string{"2025-11-25", revisionWithoutHandshake} {
			t.Run(transport+"/"+revision, func(t *testing.T) { test(t, link{transport, revision}) })
		}
	}
}

func call(t *testing.T, session *mcp.ClientSession, name, arguments string) *mcp.CallToolResult {
	t.Helper()
	result, err := session.CallTool(testenv.Context(t), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return result
}

func textOf(result *mcp.CallToolResult) string { return result.Content[0].(*mcp.TextContent).Text }

func asJSON(value any) string { return string(must(json.Marshal(value))) }

func wantIn(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %s in %.2000s", part, got)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), testenv.WaitLimit)
	defer cancel()
	for ; !holds(); time.Sleep(5 * time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatalf("never saw that %s", what)
		}
	}
}

// expectNoLeak waits until no call runs, and no goroutine serves a client.
func expectNoLeak(t *testing.T, s *Server) {
	t.Helper()
	eventually(t, "the server is at rest", func() bool {
		stacks := make([]byte, 1<<20)
		stacks = stacks[:goruntime.Stack(stacks, true)]
		for _, busy := range []string{"/jsonrpc2.", "(*stdioConn)", "(*Server).post", "(*Server).callTool"} {
			if bytes.Contains(stacks, []byte(busy)) {
				return false
			}
		}
		sessions := 0
		for range s.sdk.Sessions() {
			sessions++
		}
		return sessions == 0 && s.current().registry.Stats().Running == 0
	})
}

func request(id, method, params string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"method":"` + method + `","params":` + params + `}`
}

func callRequest(id, name, arguments string) string {
	return request(id, "tools/call", `{"name":"`+name+`","arguments":`+arguments+`}`)
}

// The error codes of JSON-RPC, as they stand in an answer.
const (
	parseError     = `"code":-32700`
	invalidRequest = `"code":-32600`
	methodNotFound = `"code":-32601`
	invalidParams  = `"code":-32602`
)

// malformed holds messages with a part of the answer that each must get.
var malformed = map[string]string{
	`{"jsonrpc":"2.0","id":1,"method":`: `"id":1,"error":{` + parseError,
	"\xff\xfe":                          `"id":null,"error":{` + parseError,
	request("1", "ping", "{}") + " x":   `"id":1,"error":{` + parseError,
	`42`:                                `"id":null,"error":{` + invalidRequest,
	"[]":                                `"id":null,"error":{` + invalidRequest,
	request("1", "logging/setLevel", `{"level":"loud"}`):     `"id":1,"error":{` + invalidParams,
	`{"params":{"id":2,"a":"\xff"},"id":"last"}`:             `"id":"last","error":{` + parseError,
	`{"id":1,"method":"ping"}`:                               `"id":1,"error":{` + invalidRequest,
	`{"jsonrpc":"2.0","id":"a"}`:                             `"id":"a","error":{` + invalidRequest,
	`{"jsonrpc":"2.0","id":1,"method":7}`:                    `"id":1,"error":{` + invalidRequest,
	request("null", "ping", "{}"):                            `"id":null,"error":{` + invalidRequest,
	request("{}", "ping", "{}"):                              `"id":null,"error":{` + invalidRequest,
	request("1.5", "ping", "{}"):                             `"id":1.5,"error":{` + invalidRequest,
	request("9007199254740993", "ping", "{}"):                `"id":9007199254740993,"error":{` + invalidRequest,
	request("1", "ping", "[]"):                               `"id":1,"error":{` + invalidRequest,
	request("1", "tools/call", "null"):                       `"id":1,"error":{` + invalidRequest,
	`{"jsonrpc":"2.0","id":1,"method":"logging/setLevel"}`:   `"id":1,"error":{` + invalidRequest,
	request("1", "no/such", "{}"):                            `"id":1,"error":{` + methodNotFound,
	request("1", "tools/call", `{"name":5}`):                 `"id":1,"error":{` + invalidParams,
	request("1", "tools/list", `{"cursor":"x"}`):             `"id":1,"error":{` + invalidParams,
	callRequest("1", "native_eco", "{}"):                     invalidParams + `,"message":"unknown tool \"native_eco\"; did you mean \"native_echo\"?"`,
	request("1", "tools/call", `{"name":"a","name":"b"}`):    invalidRequest + `,"message":"the message is ambiguous: duplicate key`,
	callRequest("1", "a", `{"n":1,"n":2},"name":"test_add"`): invalidRequest + `,"message":"the message is ambiguous: duplicate key`,
	callRequest("1", "native_echo", `{"n":1,"n":2}`):         `"text":"invalid_input: the input is not valid JSON: duplicate key`,
	callRequest("1", "native_echo", `[1]`):                   `"text":"invalid_input: the input must be a JSON object`,
	callRequest("1", "native_echo", `{"a":`+strings.Repeat("[", 2000)+strings.Repeat("]", 2000)+"}"): `"id":1,"error":{` + invalidRequest + `,"message":"the message is over a limit`,
}
