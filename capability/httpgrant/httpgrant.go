// Package httpgrant lets a tool make HTTP requests to the places that it was
// granted, through the host function http.request.
//
// A URL is brought to one spelling, checked against the grant, and sent in that
// spelling. So is each redirect. A name is resolved here, and only an address
// that passed its check is dialled. Secrets are added to a request after it
// has left the tool, and redacted from the response before the tool sees it. One
// may be an access token that the grant renews: see [OAuth].
//
// Make a [Grant] with [New], put [Grant.Functions] among a tool's
// Grants.Functions, and close the grant after the registry.
package httpgrant

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync/atomic"

	"github.com/wasmtool/wasmtool/capability"
)

const (
	defaultRequests  = 100
	defaultRedirects = 10
	defaultResponse  = 8 << 20
	maxHeaderBytes   = 64 << 10 // in each direction
	maxURLBytes      = 16 << 10
)

// Options are the terms of a grant. Later releases may add fields.
type Options struct {
	// Hosts lists what may be requested, each in the form
	//
	//	[METHOD ...] [SCHEME://]HOST[:PORT][/PATH]
	//
	// such as "api.example.com", "*.example.com", "http://127.0.0.1:8080" or
	// "GET HEAD api.example.com/v1". The scheme is https unless stated. A path
	// covers itself and all below it.
	Hosts []string
	// Networks lists the private ranges to which a name in Hosts may resolve.
	// Without it a name must have a public address.
	Networks []netip.Prefix
	// Secrets are added to the requests for their hosts.
	Secrets []Secret
	// RootCAs are the certificate authorities to trust; the system's if nil.
	RootCAs *x509.CertPool
	// Proxy obeys $HTTPS_PROXY, $HTTP_PROXY and $NO_PROXY. The proxy then
	// resolves names, and has the last word on which address is reached.
	Proxy bool
	// MaxRequests bounds the requests of one call, redirects included. Zero means 100.
	MaxRequests int
	// MaxRedirects bounds the redirects of one request. Zero means 10.
	MaxRedirects int
	// MaxResponse bounds the bytes of one body, decompressed. Zero means 8 MiB.
	MaxResponse int64
}

// Grant is the hosts, secrets and limits of one [Options], with a pool of
// connections that no other Grant uses. It is safe for concurrent use.
type Grant struct {
	rules   []rule
	secrets secrets
	network *network
	closed  atomic.Bool

	maxRequests, maxRedirects int
	maxResponse               int64
}

// New checks the options and reads the secrets. It opens no connection. The
// options are copied, so changing them afterwards does not change the grant.
func New(opts Options) (*Grant, error) {
	if len(opts.Hosts) == 0 {
		return nil, errors.New("the HTTP grant has no hosts; name one, such as api.example.com")
	}
	if opts.MaxRequests < 0 || opts.MaxRedirects < 0 || opts.MaxResponse < 0 {
		return nil, errors.New("a limit of the HTTP grant is negative; use 0 for the default")
	}
	if slices.ContainsFunc(opts.Networks, func(p netip.Prefix) bool { return !p.IsValid() }) {
		return nil, errors.New("a network of the HTTP grant is not a valid range, such as 10.0.0.0/8")
	}
	g := &Grant{
		maxRequests:  cmp.Or(opts.MaxRequests, defaultRequests),
		maxRedirects: cmp.Or(opts.MaxRedirects, defaultRedirects),
		maxResponse:  cmp.Or(opts.MaxResponse, defaultResponse),
	}
	for _, host := range opts.Hosts {
		r, err := parseRule(host)
		if err != nil {
			return nil, err
		}
		g.rules = append(g.rules, r)
	}
	g.network = newNetwork(opts, g.rules)
	g.secrets.Store(&keyring{})
	var credentials []credential
	for i, secret := range opts.Secrets {
		c, err := g.newCredential(secret)
		if err != nil {
			return nil, fmt.Errorf("secret %d: %w", i+1, err)
		}
		credentials = append(credentials, c)
	}
	g.secrets.replace(keyring{credentials: credentials})
	return g, nil
}

// CheckHost says why host cannot stand in [Options.Hosts], or returns nil.
func CheckHost(host string) error {
	_, err := parseRule(host)
	return err
}

// Functions returns the host function that gives a tool this grant.
func (g *Grant) Functions() capability.Set { return capability.Set{"http.request": g.request} }

// Close waits for a token that is being renewed, and drops the idle connections.
// Later requests fail as unavailable, so close the registry first.
func (g *Grant) Close() error {
	g.closed.Store(true)
	for _, c := range g.secrets.Load().credentials {
		if c.tokens != nil {
			c.tokens.source().Wait()
		}
	}
	g.network.close()
	return nil
}
