package httpgrant

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
)

// proxyRefusal is an answer from the proxy itself, which the server never saw.
// Its text holds neither the proxy's credentials nor any word that the proxy sent.
type proxyRefusal struct {
	address string
	status  int
}

func (e *proxyRefusal) Error() string {
	if e.status == http.StatusProxyAuthRequired {
		return fmt.Sprintf("the proxy %s wants a valid login (407); put the user and password in the URL in $HTTPS_PROXY or $HTTP_PROXY", e.address)
	}
	return fmt.Sprintf("the proxy %s refused the connection with status %d", e.address, e.status)
}

// checkTunnel sees a proxy's answer to CONNECT.
func checkTunnel(_ context.Context, proxy *url.URL, _ *http.Request, res *http.Response) error {
	if res.StatusCode != http.StatusOK {
		return &proxyRefusal{proxy.Host, res.StatusCode}
	}
	return nil
}

// throughProxy sends a request. Plain HTTP has no tunnel, so there a 407 comes as the response.
func (n *network) throughProxy(r *http.Request, proxy *url.URL) (*http.Response, error) {
	res, err := n.proxied.RoundTrip(r)
	if err == nil && r.URL.Scheme == "http" && res.StatusCode == http.StatusProxyAuthRequired {
		_ = res.Body.Close()
		return nil, &proxyRefusal{proxy.Host, res.StatusCode}
	}
	return res, err
}
