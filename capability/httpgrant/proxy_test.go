package httpgrant

import (
	"net/http"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
)

func TestAProxyThatWantsALoginIsNamed(t *testing.T) {
	proxy := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusProxyAuthRequired) })
	address := proxy.Listener.Addr().String()
	for name, value := range map[string]string{"HTTP_PROXY": "http://ada:hunter22@" + address, "HTTPS_PROXY": "http://ada:hunter22@" + address, "NO_PROXY": ""} {
		t.Setenv(name, value)
		t.Setenv(strings.ToLower(name), value)
	}
	for _, url := range []string{"http://api.example.com", "https://api.example.com"} {
		g := newGrant(t, Options{Hosts: []string{url}, Proxy: true})
		fake(g, proxy, public)
		_, err := get(g, url)
		wantFailure(t, err, abi.Unavailable, "the proxy "+address, "407")
		if strings.Contains(err.Error(), "hunter22") {
			t.Errorf("the password is in %v", err)
		}
	}
}
