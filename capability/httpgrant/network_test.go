package httpgrant

import (
	"context"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

func TestANameMustResolveToAPublicAddress(t *testing.T) {
	server := serve(t, showRequest)
	for _, addr := range strings.Fields(`127.0.0.1 127.8.8.8 0.0.0.0 10.1.2.3 172.31.0.1 192.168.1.1 169.254.169.254 100.100.100.200
		192.0.0.192 168.63.129.16 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fd00:ec2::254 fec0::1 ff02::1
		::ffff:10.0.0.1 ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::7f00:1 64:ff9b:1::808:808 2002:a9fe:a9fe::1 2001:0:808:808::1`) {
		g := newGrant(t, hosts("http://api.example.com"))
		network := fake(g, server, []string{addr})
		_, err := get(g, "http://api.example.com/")
		wantFailure(t, err, abi.Denied, "GET http://api.example.com/", "must be spelt out", "grants.http.networks")
		if network.dialled != nil {
			t.Errorf("%s was dialled", addr)
		}
	}
	for _, addr := range strings.Fields("8.8.8.8 172.32.0.1 ::ffff:8.8.8.8 2606:4700::1 64:ff9b::808:808 2002:808:808::1") {
		g := newGrant(t, hosts("http://api.example.com"))
		fake(g, server, []string{addr})
		if _, err := get(g, "http://api.example.com/"); err != nil {
			t.Errorf("%s: %v", addr, err)
		}
	}
}

func TestPrivateAddressesThatAreSpeltOut(t *testing.T) {
	server := serve(t, showRequest)
	for _, c := range []struct {
		opts    Options
		addr    string
		allowed bool
	}{
		{Options{Hosts: []string{"http://db.corp"}, Networks: prefixes("10.1.0.0/16")}, "10.1.2.3", true},
		{Options{Hosts: []string{"http://db.corp"}, Networks: prefixes("10.1.0.0/16")}, "10.2.2.3", false},
		{hosts("http://db.corp", "http://10.1.2.3"), "10.1.2.3", true},
		{hosts("http://db.corp", "http://10.1.2.3:81"), "10.1.2.3", false},
		{hosts("http://db.corp", "http://10.1.2.3/public"), "10.1.2.3", false},
		{hosts("http://localhost"), "::1", true},
		{hosts("http://localhost"), "10.1.2.3", false},
	} {
		g := newGrant(t, c.opts)
		fake(g, server, []string{c.addr})
		if _, err := get(g, c.opts.Hosts[0]); (err == nil) != c.allowed {
			t.Errorf("%v at %s: %v", c.opts.Hosts, c.addr, err)
		}
	}
}

func TestOnlyTheCheckedAddressIsDialled(t *testing.T) {
	g := newGrant(t, hosts("http://api.example.com"))
	server := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Connection", "close") })
	network := fake(g, server, []string{"10.0.0.1", "8.8.8.8"}, []string{"127.0.0.1"})
	if _, err := get(g, "http://api.example.com"); err != nil {
		t.Error(err)
	}
	_, err := get(g, "http://api.example.com") // the name has been bound anew
	wantFailure(t, err, abi.Denied, "127.0.0.1")
	if !slices.Equal(network.dialled, []string{"8.8.8.8:80"}) {
		t.Errorf("dialled %q", network.dialled)
	}
}

func TestTheNextAddressIsTriedWhenOneFailsOrHangs(t *testing.T) {
	g := newGrant(t, hosts("http://api.example.com"))
	fake(g, serve(t, showRequest), []string{"8.8.8.1", "8.8.8.2", "8.8.8.3"})
	connect, abandoned := g.network.dial, make(chan struct{})
	g.network.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		switch address {
		case "8.8.8.1:80":
			<-ctx.Done()
			close(abandoned)
		case "8.8.8.3:80":
			return connect(ctx, network, address)
		}
		return nil, net.ErrClosed
	}
	if _, err := get(g, "http://api.example.com"); err != nil {
		t.Fatal(err)
	}
	testenv.Receive(t, abandoned)
}

func TestChangingTheOptionsAfterNewGrantsNothing(t *testing.T) {
	server, roots := serveTLS(t, false, showRequest)
	opts := Options{
		Hosts:    []string{"example.com", "http://inner.example"},
		Networks: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")},
		RootCAs:  x509.NewCertPool(),
	}
	g := newGrant(t, opts)
	opts.Hosts[0], opts.Networks[0] = "other.example", netip.MustParsePrefix("10.2.0.0/16")
	opts.RootCAs.AddCert(server.Certificate())
	if !opts.RootCAs.Equal(roots) {
		t.Fatal("the changed pool would not trust the server")
	}

	fake(g, server, []string{"10.2.0.1"})
	_, err := get(g, "https://other.example")
	wantFailure(t, err, abi.Denied)
	_, err = get(g, "http://inner.example")
	wantFailure(t, err, abi.Denied)
	fake(g, server, public)
	_, err = get(g, "https://example.com")
	wantFailure(t, err, abi.Unavailable, "certificate")
}

func TestConnectionsAreReusedWithinAGrantOnly(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/", http.StatusFound)
		}
	})
	wide := newGrant(t, Options{Hosts: []string{"http://db.corp"}, Networks: prefixes("10.0.0.0/8")})
	narrow := newGrant(t, hosts("http://db.corp"))
	network := fake(wide, server, []string{"10.0.0.1"})
	fake(narrow, server, []string{"10.0.0.1"})
	for range 20 {
		if _, err := get(wide, "http://db.corp/moved"); err != nil {
			t.Fatal(err)
		}
	}
	if len(network.dialled) > 5 { // under load, net/http may give up on a connection
		t.Errorf("%d dials for 40 requests", len(network.dialled))
	}
	_, err := get(narrow, "http://db.corp/")
	wantFailure(t, err, abi.Denied)
	_ = wide.Close()
	_, err = get(wide, "http://db.corp/")
	wantFailure(t, err, abi.Unavailable, "closed")
}

func TestTLS(t *testing.T) {
	for proto, http2 := range map[string]bool{"HTTP/1.1": false, "HTTP/2.0": true} {
		server, roots := serveTLS(t, http2, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Proto) })
		g := newGrant(t, Options{Hosts: []string{"example.com", "other.example"}, RootCAs: roots})
		fake(g, server, public)
		if res, err := get(g, "https://example.com"); err != nil || res.Body != proto {
			t.Errorf("got %+v, %v", res, err)
		}
		_, err := get(g, "https://other.example")
		wantFailure(t, err, abi.Unavailable, "for another name")
		_, err = get(newGrant(t, hosts(server.URL)), server.URL)
		wantFailure(t, err, abi.Unavailable, "unknown authority", "grants.http.ca")
	}
	plain := serve(t, showRequest).Listener.Addr().String()
	_, err := get(newGrant(t, hosts(plain)), "https://"+plain)
	wantFailure(t, err, abi.Unavailable, "does not speak TLS")
	_, err = get(newGrant(t, hosts("gone.example")), "https://gone.example")
	wantFailure(t, err, abi.Unavailable, "no such host")
}

func TestProxyVariablesAreIgnoredUnlessTold(t *testing.T) {
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "proxied ", r.RequestURI) })
	direct := serve(t, showRequest)
	for name, value := range map[string]string{"HTTP_PROXY": proxy.URL, "NO_PROXY": "near.example.com"} {
		t.Setenv(name, value)
		t.Setenv(strings.ToLower(name), value)
	}
	fetch := func(obey bool, url string, answer ...string) (response, error) {
		g := newGrant(t, Options{Hosts: []string{"http://*.example.com"}, Proxy: obey})
		fake(g, direct, answer)
		return get(g, url)
	}
	if res, err := fetch(false, "http://api.example.com/", public...); res.Body != "GET api.example.com/" {
		t.Errorf("untold: %+v, %v", res, err)
	}
	if res, err := fetch(true, "http://api.example.com/"); res.Body != "proxied http://api.example.com/" {
		t.Errorf("told: %+v, %v", res, err)
	}
	if res, err := fetch(true, "http://near.example.com/", public...); res.Body != "GET near.example.com/" {
		t.Errorf("excepted: %+v, %v", res, err)
	}
	for _, url := range []string{"http://api.example.com/", "http://near.example.com/"} {
		_, err := fetch(true, url, "10.0.0.1")
		wantFailure(t, err, abi.Denied, "10.0.0.1")
	}
}
