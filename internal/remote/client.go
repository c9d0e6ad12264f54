// Package remote moves modules to and from OCI registries, downloads them from
// https:// URLs, and checks their cosign signatures.
//
// A [Client] keeps no state: each Pull or Push opens its own connections, and
// reads Docker's logins only if the registry asks for one. Nothing is written to
// disk, so a failure leaves nothing behind.
//
// All that a server sends is untrusted. Each document is bounded and checked against
// its digest, and a message never repeats the body of a server's answer or the query
// of a URL, since either may hold a login. Errors are of type *abi.Error, and have
// the code unavailable if trying again may help.
package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	oras "oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/origin"
	"github.com/wasmtool/wasmtool/internal/rule"
)

const (
	// defaultStall is less than the time for which an MCP client's first list waits,
	// so a silent registry is reported before that.
	defaultStall = 15 * time.Second
	maxDuration  = 10 * time.Minute
	maxRedirects = 10
	maxDocument  = 4 << 20 // a manifest, an index or a signature
)

// Client reaches registries and web servers. The zero value is ready to use, and
// is safe for concurrent use.
type Client struct {
	// Transport, if set, is cloned in place of http.DefaultTransport.
	Transport *http.Transport
	// Progress, if set, hears how many bytes of a download have arrived. The total
	// is -1 if the server does not say.
	Progress func(source string, done, total int64)
	// Stall is how long a server may stay silent. If zero it is 15 seconds.
	Stall time.Duration
}

// session is one operation on one source.
type session struct {
	*Client
	source     origin.Source
	http       *http.Client
	repository *oras.Repository // nil for an https:// file
}

// run gives work a session, and words its error. The verb says what work does.
func (c *Client) run(ctx context.Context, verb string, source origin.Source, work func(context.Context, *session) error) error {
	limited, cancel := context.WithTimeoutCause(ctx, maxDuration, errTooSlow)
	defer cancel()
	s := &session{Client: c, source: source, http: &http.Client{Transport: c.transport(), CheckRedirect: checkRedirect}}
	defer s.http.CloseIdleConnections()
	err := s.openRepository(limited)
	if err == nil {
		err = work(limited, s)
	}
	if err == nil {
		return nil
	}
	cause := s.explain(cmp.Or(context.Cause(limited), err))
	return abi.Errorf(cause.Code, "cannot %s %s: %s", verb, source, cause.Message)
}

func (c *Client) stall() time.Duration { return cmp.Or(c.Stall, defaultStall) }

func (c *Client) transport() *http.Transport {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment}
	if c.Transport != nil {
		transport = c.Transport.Clone()
	}
	dial := transport.DialContext
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, c.stall())
		defer cancel()
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &stallingConn{conn, c.stall()}, nil
	}
	return transport
}

// stallingConn fails once no bytes have moved, in either direction, for a while.
type stallingConn struct {
	net.Conn
	stall time.Duration
}

func (c *stallingConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall)) // it fails only if the read will
	return c.Conn.Read(p)
}

func (c *stallingConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall))
	return c.Conn.Write(p)
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	next.Header.Del("Referer") // it would carry the query of the URL before
	switch {
	case len(via) > maxRedirects:
		return invalid("the server redirects more than %d times", maxRedirects)
	case next.URL.Scheme != "https" && (via[0].URL.Scheme == "https" || !rule.IsLoopback(next.URL.Host)):
		return invalid("the server redirects to plain HTTP, which is refused")
	}
	return nil
}

func (s *session) openRepository(ctx context.Context) (err error) {
	if !s.source.IsOCI() {
		return nil
	}
	if s.repository, err = oras.NewRepository(s.source.Registry + "/" + s.source.Repository); err != nil {
		return invalid("%v", err)
	}
	s.repository.Client = &auth.Client{
		Client: s.http, Header: http.Header{"User-Agent": {"wasmtool"}}, Cache: auth.NewCache(), Credential: dockerLogin,
	}
	s.repository.MaxMetadataBytes, s.repository.ReferrerListMaxPages = maxDocument, maxSignatures
	if !rule.IsLoopback(s.source.Registry) {
		return nil
	}
	// A registry on loopback may speak plain HTTP, which shows in its answer to TLS.
	response, err := s.get(ctx, "https://"+s.source.Registry+"/v2/")
	if err == nil {
		return response.Body.Close()
	}
	if s.repository.PlainHTTP = errors.Is(err, http.ErrSchemeMismatch); s.repository.PlainHTTP {
		return nil
	}
	return err
}

func (s *session) get(ctx context.Context, address string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "wasmtool")
	return s.http.Do(request)
}

// dockerLogin asks Docker's config, or the helper that it names. Their own errors
// are dropped, since they can quote a password.
func dockerLogin(ctx context.Context, host string) (auth.Credential, error) {
	if _, err := os.UserHomeDir(); err != nil && os.Getenv("DOCKER_CONFIG") == "" {
		return auth.EmptyCredential, nil
	}
	store, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if err != nil {
		return auth.EmptyCredential, abi.Errorf(abi.Denied, "Docker's config.json, which holds the logins, cannot be read; repair or remove it")
	}
	login, err := credentials.Credential(store)(ctx, host)
	if err != nil {
		return login, abi.Errorf(abi.Denied, "the login in Docker's config.json is damaged, or its credential helper is missing or failed; run docker login %s", host)
	}
	return login, nil
}

// withProgress reports how much of r has been read.
func (s *session) withProgress(r io.Reader, total int64) io.Reader {
	if s.Progress == nil {
		return r
	}
	return io.TeeReader(r, &progress{session: s, total: total})
}

type progress struct {
	*session
	done, total int64
}

func (p *progress) Write(bytes []byte) (int, error) {
	p.done += int64(len(bytes))
	p.Progress(p.source.String(), p.done, p.total)
	return len(bytes), nil
}
