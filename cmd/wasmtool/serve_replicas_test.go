//go:build integration && unix

package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/internal/testing/pgtest"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

type replica struct {
	*process
	url    *url.URL
	ready  atomic.Bool
	served atomic.Int64
}

// balance sends requests to the ready replicas in turn. It retries nothing and
// keeps no affinity, and learns of a stop only from /readyz.
func balance(t *testing.T, replicas []*replica) *httptest.Server {
	var probes sync.WaitGroup
	t.Cleanup(probes.Wait)
	for _, r := range replicas {
		probes.Go(func() {
			waitUntil(t, "the test is over", func() bool {
				status, _ := ask(t, r.url.String()+"/readyz", "", nil)
				r.ready.Store(status == http.StatusOK)
				return t.Context().Err() != nil
			})
		})
		waitUntil(t, "a replica is ready", r.ready.Load)
	}
	var turn atomic.Int64
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(request *httputil.ProxyRequest) {
		at := int(turn.Add(1)) % len(replicas)
		if !replicas[at].ready.Load() {
			at = (at + 1) % len(replicas)
		}
		replicas[at].served.Add(1)
		request.SetURL(replicas[at].url)
		// Go's proxy may close a body that it still reads, once the answer has begun.
		request.Out.Body = io.NopCloser(bytes.NewReader(must(io.ReadAll(request.In.Body))))
	}})
	t.Cleanup(proxy.Close)
	return proxy
}

func TestIntegrationReplicaStopsUnderLoad(t *testing.T) {
	database := pgtest.Start(t)
	database.LoadFile(t, filepath.Join(testenv.Root(), "examples", "catalog", "patterns.json"))
	replicas := make([]*replica, 2)
	for i := range replicas {
		p := start(t, "serve", "--http", "0", "--catalog", database.URL, "--drain-delay", "3s", "--timeout", "5m")
		replicas[i] = &replica{process: p, url: must(url.Parse(p.servingURL()))}
	}
	proxy := balance(t, replicas)

	var stop atomic.Bool
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop.Store(true)
	var answers sync.Map
	for i := range 8 {
		revision := []string{"2025-11-25", "2026-07-28"}[i%2]
		transport := &mcp.StreamableClientTransport{Endpoint: proxy.URL + "/mcp"}
		session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision}))
		clients.Go(func() {
			defer func() { _ = session.Close() }()
			for !stop.Load() {
				result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "catalog_pattern_search", Arguments: map[string]any{"verdict": "spike"}})
				if err != nil || result.IsError {
					t.Errorf("a call on %s failed: %s, %v", revision, marshal(result), err)
					return
				}
				answers.Store(result.Content[0].(*mcp.TextContent).Text, true)
			}
		})
	}
	serves := func(r *replica) {
		before := r.served.Load()
		waitUntil(t, "a replica serves calls", func() bool { return r.served.Load() > before+50 || t.Failed() })
	}
	serves(replicas[0])
	replicas[0].terminate()
	replicas[0].expectExit(0)
	serves(replicas[1])

	var distinct []string
	for answer := range answers.Range {
		distinct = append(distinct, answer.(string))
	}
	if len(distinct) != 1 || !strings.Contains(distinct[0], `"template"`) {
		t.Errorf("the replicas answered %q", distinct)
	}
}
