package ironclaw_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/capability/httpgrant"
	"github.com/wasmtool/wasmtool/internal/testing/componentgen"
	"github.com/wasmtool/wasmtool/internal/testing/filetree"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
	"github.com/wasmtool/wasmtool/registry"
)

const (
	hostInterface = "near:agent/host@0.4.1"
	requestType   = "(method: string, url: string, headers-json: string, body: option<list<u8>>, timeout-ms: option<u32>) -> "
)

// hostForwarder has an operation for each function of IronClaw's host.
func hostForwarder() []byte {
	var g componentgen.Guest
	for _, declaration := range []string{
		"http-request" + requestType + "result<http-response, http-failure>",
		"workspace-read(path: string) -> option<string>",
		"secret-exists(name: string) -> bool",
		"tool-invoke(alias: string, params-json: string) -> result<string, string>",
	} {
		name, signature, _ := strings.Cut(declaration, "(")
		g.Forward(name, hostInterface, name, componentgen.IronClawTypes.Func("("+signature))
	}
	g.Forward("old-request", "near:agent/host@0.3.0", "http-request", componentgen.IronClawTypes.Func(requestType+"result<http-response, string>"))
	return g.Bytes()
}

func TestIronClawsHostHasOnlyTheToolsGrants(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprint(w, r.Method, " ", r.Header.Get("Accept"), " ", r.Header.Get("Authorization"), " ", string(body))
	}))
	defer server.Close()
	t.Setenv("TOKEN", "hush-hush-hush")
	grant, err := httpgrant.New(httpgrant.Options{
		Hosts: []string{server.URL + "/api"}, Secrets: []httpgrant.Secret{{Host: server.URL, Header: "Authorization", Value: httpgrant.FromEnv("TOKEN")}},
	})
	if err != nil {
		t.Fatal(err)
	}
	top := filetree.Make(t, "work/a.md=alpha", "other/b.md=beta")
	granted := open(t, registry.ToolSpec{
		Module: hostForwarder(), Config: map[string]string{"token": "set", "alias.say": "echo.execute"},
		Grants: registry.Grants{
			Functions: []capability.Set{grant.Functions()}, Tools: []string{"echo.execute"},
			Files: []registry.Mount{{Path: top + "/work", As: "/workspace"}, {Path: top + "/other", As: "/other"}},
		},
	})
	bare := open(t, registry.ToolSpec{Module: hostForwarder()})
	request := func(path, headers string) string {
		return fmt.Sprintf(`{"method":"post","url":%q,"headers-json":%q,"body":[104,105]}`, server.URL+path, headers)
	}
	answer := base64.StdEncoding.EncodeToString([]byte("POST text/plain [REDACTED] hi"))
	for _, test := range []struct{ operation, with, granted, bare string }{
		{"http-request", request("/api", `{"Accept":"text/plain"}`), answer, `"kind":"network-denied"`},
		{"old-request", request("/api", `{"Accept":"text/plain"}`), answer, "--allow http="},
		{"http-request", request("/private", "{}"), `"request-sent":false`, "network-denied"},
		{"http-request", request("/api", `{},"followRedirects":false`), `"kind":"input"`, `"kind":"input"`},
		{"workspace-read", `{"path":"a.md"}`, `"alpha"`, `{"result":null}`},
		{"workspace-read", `{"path":"../other/b.md"}`, `{"result":null}`, `{"result":null}`},
		{"secret-exists", `{"name":"token"}`, "true", "false"},
		{"tool-invoke", `{"alias":"echo.execute","params-json":"{\"a\":1}"}`, `"{\"a\":1}"`, "not granted"},
		{"tool-invoke", `{"alias":"say","params-json":"{}"}`, `{"result":"{}"}`, "not granted"},
	} {
		expect(t, granted, test.operation, test.with, test.granted)
		expect(t, bare, test.operation, test.with, test.bare)
	}
}

func TestAManifestGrantsNothing(t *testing.T) {
	const url, answerAt = "https://notes.example/", 256
	var g componentgen.Guest
	request := g.Import(hostInterface, "http-request", componentgen.IronClawTypes.Func(requestType+"result<http-response, http-failure>"))
	g.Data(0, "GET", url)
	// A failed request and a failed tool are laid out alike, so the tool returns the one as the other.
	g.IronClawTool("{}", "response", gen.Each(12, func(n int) []byte {
		return gen.Cat(gen.I32Const, gen.S(map[int]int64{1: 3, 2: 3, 3: int64(len(url)), 11: answerAt}[n]))
	}), gen.Call, request, gen.I32Const, gen.S(answerAt))
	expect(t, open(t, registry.ToolSpec{ModuleFile: install(t, manifest, g.Bytes())}), "put", "{}", "denied: the tool called http.request for https://notes.example, which it was not granted")
}
