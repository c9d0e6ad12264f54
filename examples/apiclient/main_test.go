package main

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/examples/internal/exampletest"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
	"github.com/wasmtool/wasmtool/sdk/go/toolhttp/toolhttptest"
	"github.com/wasmtool/wasmtool/sdk/go/tooltest"
)

const issue = `{"number":7,"title":"Crash","state":"open","body":"It fell over.","html_url":"u","user":{"login":"ada"},"labels":[{"name":"bug"}]}`

func fakeGitHub() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /repos/acme/app/issues", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("page") != "1" || r.FormValue("labels") == "docs,easy" {
			fmt.Fprint(w, "[]")
			return
		}
		w.Header().Set("Link", `<?page=2>; rel="next"`)
		fmt.Fprint(w, `[{"number":8,"pull_request":{}},`+issue+`]`)
	})
	mux.HandleFunc("GET /repos/acme/app/issues/7", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, issue) })
	mux.HandleFunc("GET /repos/acme/locked/", func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "no access for "+r.Header.Get("Authorization"), http.StatusForbidden)
	})
	return mux
}

func TestListIssues(t *testing.T) {
	var host tooltest.Host
	toolhttptest.Serve(&host, fakeGitHub())
	out, err := tooltest.Call[ListOut](&host, "list_issues", ListIn{Repo: "acme/app"})
	if err != nil || len(out.Issues) != 1 || out.Issues[0].Author != "ada" || out.Issues[0].Body != "" || out.NextPage != 2 {
		t.Errorf("got %+v, %v", out, err)
	}
	for _, in := range []ListIn{{Repo: "acme/app", Page: 2}, {Repo: "acme/app", Labels: []string{"docs", "easy"}}} {
		if out, err := tooltest.Call[ListOut](&host, "list_issues", in); err != nil || len(out.Issues) != 0 || out.NextPage != 0 {
			t.Errorf("%+v: got %+v, %v", in, out, err)
		}
	}
}

func TestInTheSandbox(t *testing.T) {
	const token = "a-token-for-the-test"
	t.Setenv("GITHUB_TOKEN", token)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "Bearer "+token {
			t.Errorf("the server got the credential %q", got)
		}
		fakeGitHub().ServeHTTP(w, r)
	}))
	defer server.Close()
	reg := openRegistry(t, server)

	got, _, err := reg.CallJSON(t.Context(), "tool.github.get_issue", []byte(`{"repo":"acme/app","number":7}`))
	if want := `{"number":7,"title":"Crash","state":"open","author":"ada","labels":["bug"],"url":"u","body":"It fell over."}`; string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	for repo, want := range map[string]string{
		"acme/none":   "there is no such repository",
		"acme/locked": "GitHub answered 403: no access for Bearer [REDACTED]",
	} {
		_, _, err := reg.CallJSON(t.Context(), "tool.github.list_issues", fmt.Appendf(nil, `{"repo":%q}`, repo))
		if !errors.Is(err, abi.ToolError) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want %s", repo, err, want)
		}
	}
}

// openRegistry uses the example's own config, with the server in GitHub's place.
func openRegistry(t *testing.T, server *httptest.Server) *registry.Registry {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	source, err := os.ReadFile("wasmtool.yaml")
	must(err)
	module := testenv.GoGuest(t, "examples/apiclient")
	dir := filepath.Dir(module)
	source = []byte(strings.NewReplacer("https://api.github.com", server.URL, " http:\n", " http:\n        ca: ca.pem\n").Replace(strings.ReplaceAll(string(source), "\r", "")))
	must(os.Rename(module, filepath.Join(dir, "apiclient.wasm")))
	must(os.WriteFile(filepath.Join(dir, "wasmtool.yaml"), source, 0o600))
	must(os.WriteFile(filepath.Join(dir, "ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	host := exampletest.Open(t, filepath.Join(dir, "wasmtool.yaml"), func(opts *registry.Options) {
		github := opts.Tools["github"]
		github.Limits.Timeout = time.Minute // for a busy machine
		opts.Tools["github"] = github
	})
	t.Cleanup(func() { must(host.Close()) })
	return host.Registry()
}
