package httpgrant

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"time"

	"golang.org/x/net/http/httpproxy"
)

const (
	// connectTimeout ends a dial or a handshake, which outlive the call that began them.
	connectTimeout = 30 * time.Second
	// nextAddressDelay is the head start that an address has over the next.
	nextAddressDelay = 250 * time.Millisecond
	maxAddresses     = 8
	maxIdle          = 64
)

// network is the connections of one grant. Whether one may be opened depends only
// on the grant, the name and the port, so any request for those may reuse it.
type network struct {
	rules   []rule
	private []netip.Prefix

	lookup func(ctx context.Context, network, name string) ([]netip.Addr, error)
	dial   func(ctx context.Context, network, address string) (net.Conn, error)

	direct, proxied *http.Transport
	proxyFor        func(*url.URL) (*url.URL, error) // nil unless proxies are obeyed
	// providers reaches token endpoints. The host chose those, so no rule limits it.
	providers *http.Transport
}

func newNetwork(opts Options, rules []rule) *network {
	n := &network{
		rules: rules, private: slices.Clone(opts.Networks),
		lookup: net.DefaultResolver.LookupNetIP, dial: (&net.Dialer{Timeout: connectTimeout}).DialContext,
	}
	n.direct = newTransport(opts)
	n.direct.DialContext = n.dialChecked
	n.providers = newTransport(opts)
	n.providers.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		return n.dial(ctx, network, address)
	}
	n.providers.DisableKeepAlives = true // renewals are rare, and one on a stale connection could not be repeated
	if opts.Proxy {
		n.proxyFor = httpproxy.FromEnvironment().ProxyFunc()
		n.proxied = newTransport(opts)
		n.proxied.DialContext, n.proxied.OnProxyConnectResponse = n.dial, checkTunnel
		n.proxied.Proxy = func(r *http.Request) (*url.URL, error) { return n.proxyFor(r.URL) }
		n.providers.Proxy, n.providers.OnProxyConnectResponse = n.proxied.Proxy, checkTunnel
	}
	return n
}

func newTransport(opts Options) *http.Transport {
	config := &tls.Config{}
	if opts.RootCAs != nil {
		config.RootCAs = opts.RootCAs.Clone() // what the caller adds later is not trusted
	}
	return &http.Transport{
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    connectTimeout,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		MaxIdleConns:           maxIdle,
		MaxIdleConnsPerHost:    maxIdle,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
}

func (n *network) close() {
	n.direct.CloseIdleConnections()
	if n.proxied != nil {
		n.proxied.CloseIdleConnections()
	}
}

func (n *network) roundTrip(r *http.Request, to origin) (*http.Response, error) {
	if n.proxyFor == nil {
		return n.direct.RoundTrip(r)
	}
	proxy, err := n.proxyFor(r.URL)
	if err != nil {
		return nil, err
	}
	if proxy == nil {
		return n.direct.RoundTrip(r)
	}
	// A name that cannot be resolved here may be one that only the proxy knows.
	_, err = n.resolve(r.Context(), to.host, to.port)
	if _, refused := errors.AsType[*addressError](err); refused {
		return nil, err
	}
	return n.throughProxy(r, proxy)
}

// addressError says that a granted name has no address that may be dialled.
type addressError struct{ addr netip.Addr }

func (e *addressError) Error() string { return e.addr.String() + " is not granted" }

func (n *network) resolve(ctx context.Context, host string, port uint16) (allowed []netip.AddrPort, err error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.AddrPort{netip.AddrPortFrom(addr, port)}, nil // a rule spelt it out
	}
	found, err := n.lookup(ctx, "ip", host)
	if err != nil || len(found) == 0 {
		return nil, cmp.Or[error](err, &net.DNSError{IsNotFound: true})
	}
	for _, addr := range found {
		if to := netip.AddrPortFrom(addr.Unmap(), port); n.mayResolve(host, to) {
			allowed = append(allowed, to)
		}
	}
	if allowed == nil {
		return nil, &addressError{found[0].Unmap()}
	}
	// The other family comes second, in case there is no route to the first.
	if i := slices.IndexFunc(allowed, func(a netip.AddrPort) bool { return a.Addr().Is4() != allowed[0].Addr().Is4() }); i > 1 {
		allowed[1], allowed[i] = allowed[i], allowed[1]
	}
	return allowed[:min(len(allowed), maxAddresses)], nil
}

// dialChecked dials addresses, never the name, so that a second answer from DNS
// cannot differ from the one that was checked.
func (n *network) dialChecked(ctx context.Context, _, address string) (net.Conn, error) {
	host, digits, splitErr := net.SplitHostPort(address)
	port, portErr := strconv.ParseUint(digits, 10, 16)
	if err := cmp.Or(splitErr, portErr); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	addresses, err := n.resolve(ctx, host, uint16(port))
	if err != nil {
		return nil, err
	}
	return n.dialFirst(ctx, addresses)
}

// dialFirst returns the first connection that is made. The caller must then end ctx.
func (n *network) dialFirst(ctx context.Context, addresses []netip.AddrPort) (net.Conn, error) {
	type result struct {
		conn net.Conn
		err  error
	}
	results := make(chan result)
	attempt := func(to netip.AddrPort) {
		conn, err := n.dial(ctx, "tcp", to.String())
		select {
		case results <- result{conn, err}:
		case <-ctx.Done():
			if err == nil {
				_ = conn.Close()
			}
		}
	}
	var firstErr error
	for started, failed := 0, 0; failed < len(addresses); {
		var impatience <-chan time.Time
		if started < len(addresses) {
			go attempt(addresses[started])
			started++
			impatience = time.After(nextAddressDelay)
		}
		select {
		case r := <-results:
			if r.err == nil {
				return r.conn, nil
			}
			firstErr, failed = cmp.Or(firstErr, r.err), failed+1
		case <-impatience:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, firstErr
}
