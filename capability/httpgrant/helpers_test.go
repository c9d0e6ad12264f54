package httpgrant

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

type object = map[string]any

type response struct {
	Status     int
	Headers    map[string]string
	Body       string
	BodyBase64 []byte
}

// newGrant returns a grant that cannot get past loopback, whatever its checks do.
func newGrant(t testing.TB, opts Options) *Grant {
	t.Helper()
	g, err := New(opts)
	if err != nil {
		t.Fatal(err)
	}
	dial := g.network.dial
	g.network.lookup = func(context.Context, string, string) ([]netip.Addr, error) {
		return nil, &net.DNSError{IsNotFound: true}
	}
	g.network.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if !strings.HasPrefix(address, "127.0.0.1:") {
			return nil, errors.New("the test dials only loopback")
		}
		return dial(ctx, network, address)
	}
	t.Cleanup(func() { _ = g.Close() })
	return g
}

func hosts(entries ...string) Options { return Options{Hosts: entries} }

func serve(t testing.TB, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// serveTLS has a certificate for example.com and 127.0.0.1.
func serveTLS(t testing.TB, http2 bool, handler http.HandlerFunc) (*httptest.Server, *x509.CertPool) {
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2, server.Config.ErrorLog = http2, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	return server, roots
}

// serveRaw answers with the bytes that reply gives, and hangs up.
func serveRaw(t testing.TB, reply func(*http.Request) string) *httptest.Server {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(conn, reply(r))
		_ = conn.Close()
	})
}

// showRequest tells what arrived, or redirects as the query says.
func showRequest(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		status := http.StatusFound
		_, _ = fmt.Sscan(r.URL.Query().Get("status"), &status)
		w.Header().Set("Location", to)
		w.WriteHeader(status)
		return
	}
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s%s%s", r.Method, r.Host, r.RequestURI, body)
}

// fakeNetwork answers look-ups from a list, and connects every dial to one server.
type fakeNetwork struct {
	mu      sync.Mutex
	answers [][]string // one for each look-up; the last repeats
	asked   []string
	dialled []string
}

func fake(g *Grant, server *httptest.Server, answers ...[]string) *fakeNetwork {
	f := &fakeNetwork{answers: answers}
	g.network.lookup = func(_ context.Context, _, name string) (found []netip.Addr, _ error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, addr := range f.answers[min(len(f.asked), len(f.answers)-1)] {
			found = append(found, netip.MustParseAddr(addr))
		}
		f.asked = append(f.asked, name)
		return found, nil
	}
	g.network.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.dialled = append(f.dialled, address)
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
	return f
}

var public = []string{"8.8.8.8"}

func doIn(ctx context.Context, g *Grant, call *capability.Call, req object) (res response, err error) {
	text, _ := json.Marshal(req)
	reply, err := g.Functions()["http.request"](ctx, call, text)
	if err != nil {
		return res, err
	}
	return res, errors.Join(jsonscan.Check(reply, jsonscan.Limits{}), json.Unmarshal(reply, &res))
}

func do(g *Grant, req object) (response, error) {
	ctx, cancel := context.WithTimeout(context.Background(), testenv.WaitLimit)
	defer cancel()
	return doIn(ctx, g, &capability.Call{MaxReply: 16 << 20}, req)
}

func get(g *Grant, url string) (response, error) { return do(g, object{"url": url}) }

func wantFailure(t *testing.T, err error, code abi.Code, parts ...string) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Errorf("got %v; want %s with %q", err, code, parts)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q lacks %q", err, part)
		}
	}
}
