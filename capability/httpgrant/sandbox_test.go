package httpgrant

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

func newRegistry(t testing.TB, g *Grant) *registry.Registry {
	module, grants := testenv.Module(t, "fetcher"), registry.Grants{Functions: []capability.Set{g.Functions()}}
	reg, err := registry.New(registry.Options{Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t), Tools: map[string]registry.ToolSpec{
		"granted":   {Module: module, Grants: grants},
		"hasty":     {Module: module, Grants: grants, Limits: registry.Limits{Timeout: 200 * time.Millisecond}},
		"frugal":    {Module: module, Grants: grants, Limits: registry.Limits{Fuel: requestFuel}},
		"ungranted": {Module: module},
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = reg.Close() })
	return reg
}

func TestThroughTheRegistry(t *testing.T) {
	server, roots := serveTLS(t, true, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL.Path, " ", r.Header.Get("X-Key"))
		if r.URL.Path == "/slow" {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}
	})
	opts := withSecrets(server.URL)
	opts.RootCAs, opts.MaxRequests = roots, 1
	reg := newRegistry(t, newGrant(t, opts))
	fetch := func(tool, url string) (registry.ToolCallResponse, error) {
		return reg.Call(t.Context(), registry.ToolCallRequest{Uses: "tool." + tool + ".fetch", With: object{"url": url}})
	}
	_, err := fetch("ungranted", server.URL)
	wantFailure(t, err, abi.Denied, "--allow http=")
	_, err = fetch("granted", "https://other.example")
	wantFailure(t, err, abi.Denied, "--allow http=other.example")
	_, err = fetch("hasty", server.URL+"/slow")
	wantFailure(t, err, abi.Timeout)
	_, err = fetch("frugal", server.URL)
	wantFailure(t, err, abi.OutOfFuel)
	var calls sync.WaitGroup
	for i := range 16 {
		calls.Go(func() {
			if res, err := fetch("granted", fmt.Sprint(server.URL, "/", i)); res.Output["body"] != fmt.Sprintf("/%d Key [REDACTED]", i) {
				t.Errorf("got %v, %v", res.Output, err)
			}
		})
	}
	testenv.Await(t, calls.Wait)
}

func BenchmarkRequest(b *testing.B) {
	body := strings.Repeat(`{"id":12345,"name":"a pattern"},`, 32)
	server := serve(b, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
	b.Run("native", func(b *testing.B) {
		for b.Loop() {
			res, err := server.Client().Get(server.URL)
			if err != nil {
				b.Fatal(err)
			}
			_, _ = io.ReadAll(res.Body)
			_ = res.Body.Close()
		}
	})
	for name, opts := range map[string]Options{"granted": hosts(server.URL), "secrets": withSecrets(server.URL)} {
		b.Run(name, func(b *testing.B) {
			reg, with := newRegistry(b, newGrant(b, opts)), fmt.Appendf(nil, `{"url":%q}`, server.URL)
			for b.Loop() {
				if _, _, err := reg.CallJSON(b.Context(), "tool.granted.fetch", with); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
