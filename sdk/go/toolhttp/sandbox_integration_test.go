//go:build integration

package toolhttp_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/capability/httpgrant"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

// A module with net/http in it takes too long to compile under the race detector.
func TestIntegrationClientInTheSandbox(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		fmt.Fprint(w, "key ", r.Header.Get("X-Key"))
	}))
	defer server.Close()
	grant, err := httpgrant.New(httpgrant.Options{
		Hosts:   []string{server.URL + "/api"},
		Secrets: []httpgrant.Secret{{Host: server.URL, Header: "X-Key", Value: func() (string, error) { return "not for the tool", nil }}},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = grant.Close() }()
	reg, err := registry.New(registry.Options{
		Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t), Limits: registry.Limits{Timeout: time.Minute},
		Tools: map[string]registry.ToolSpec{"client": {
			ModuleFile: testenv.GoGuest(t, "sdk/go/toolhttp/testdata/client"),
			Grants:     registry.Grants{Functions: []capability.Set{grant.Functions()}},
		}},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reg.Close() }()
	get := func(path string) ([]byte, error) {
		output, _, err := reg.CallJSON(t.Context(), "tool.client.get", fmt.Appendf(nil, `{"url":%q}`, server.URL+path))
		return output, err
	}
	for range 2 {
		if got, err := get("/api?to=/api/next"); err != nil || string(got) != `{"body":"key [REDACTED]","status":"200 OK"}` {
			t.Errorf("got %s, %v", got, err)
		}
		if _, err := get("/api?to=/admin"); !errors.Is(err, abi.Denied) {
			t.Errorf("a redirect out of the grant gives %v", err)
		}
	}
}
