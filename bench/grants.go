package main

import (
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/capability/httpgrant"
	"github.com/wasmtool/wasmtool/capability/kv"
	"github.com/wasmtool/wasmtool/registry"
)

func grantRows(s *suite) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, message)
	}))
	defer server.Close()
	web := must(httpgrant.New(httpgrant.Options{Hosts: []string{server.URL}}))
	store := kv.Open(s.path("kv.db"))
	s.afterGroup(web.Close)
	s.afterGroup(store.Close)
	everything := registry.Options{Tools: map[string]registry.ToolSpec{"bench": {Grants: registry.Grants{
		Functions: []capability.Set{web.Functions(), store.Functions(kv.Options{})},
		Files:     []registry.Mount{{Path: "guest", As: "/data"}},
		Env:       map[string]string{"UNITS": "metric"},
	}}}}

	f := race(
		s.sandbox(s.goGuest("fetch"), everything).call("get", `{"url":"`+server.URL+`/message"}`, message),
		expect(message, func() ([]byte, error) {
			response, err := server.Client().Get(server.URL + "/message")
			if err != nil {
				return nil, err
			}
			defer func() { _ = response.Body.Close() }()
			return io.ReadAll(response.Body)
		}),
	)
	s.add(row{work: "A call that makes an HTTP request on loopback", beside: "The request in native Go", ours: f[0], peer: f[1]})

	tool := s.goGuest("tool")
	f = race(s.sandbox(tool, everything).call("echo", message, echoed), s.sandbox(tool, registry.Options{}).call("echo", message, echoed))
	s.add(row{work: "JSON echo that holds HTTP, KV, a folder and a variable", beside: "With no grant", ours: f[0], peer: f[1]})
}
