package oidc

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/wasmtool/wasmtool/internal/rule"
)

const (
	// keyLifetime bounds how long a key is trusted after its provider withdraws it.
	keyLifetime = 10 * time.Minute
	// Anybody can send a token that no key fits, so the requests to a provider are
	// paced, to one in each pause after the first burst.
	pause, burst = time.Second, 20

	requestTimeout = 10 * time.Second
	maxDocument    = 1 << 20
)

// provider finds the keys of one issuer.
type provider struct {
	issuer     string
	client     *http.Client
	discovery  singleflight.Group
	discovered atomic.Pointer[keySet]
}

// keySet fetches the keys again whenever none fits, but never drops them by itself.
type keySet struct {
	*oidc.RemoteKeySet
	expires time.Time
}

func newProvider(issuer string) *provider {
	return &provider{issuer: issuer, client: &http.Client{Timeout: requestTimeout, Transport: transport{rate.NewLimiter(rate.Every(pause), burst)}}}
}

// keySet remembers no failure, so the first token after an outage works.
func (p *provider) keySet(ctx context.Context) (*keySet, error) {
	if keys := p.discovered.Load(); keys != nil && time.Now().Before(keys.expires) {
		return keys, nil
	}
	select {
	case result := <-p.discovery.DoChan("", p.discover):
		keys, _ := result.Val.(*keySet)
		return keys, result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// discover serves all the requests that wait for it, so none of them may cancel it.
func (p *provider) discover() (any, error) {
	ctx := oidc.ClientContext(context.Background(), p.client)
	found, err := oidc.NewProvider(ctx, p.issuer)
	if err != nil {
		return nil, err
	}
	var document struct {
		Keys string `json:"jwks_uri"`
	}
	if err := found.Claims(&document); err != nil {
		return nil, err
	}
	keys := &keySet{oidc.NewRemoteKeySet(ctx, document.Keys), time.Now().Add(keyLifetime)}
	p.discovered.Store(keys)
	return keys, nil
}

// transport paces and bounds the requests to a provider, redirects included.
type transport struct{ pace *rate.Limiter }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if !rule.IsSecureURL(r.URL) {
		return nil, errors.New("keys are fetched only over HTTPS, or from loopback")
	}
	if err := t.pace.Wait(r.Context()); err != nil {
		return nil, err
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxDocument)
	}
	return response, err
}
