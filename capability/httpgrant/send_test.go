package httpgrant

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
)

func TestBodiesAndHeaders(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header()["X-List"] = r.Header["X-List"]
		w.WriteHeader(http.StatusNotFound)
		_, _ = w.Write(body)
	})
	g := newGrant(t, hosts(server.URL))
	res, err := do(g, object{"url": server.URL, "method": "POST", "body": "é\"\n", "headers": object{"x-list": []string{"a", "b"}}, "novel": 1, "bodyBase64": nil})
	if err != nil || res.Status != http.StatusNotFound || res.Body != "é\"\n" || res.Headers["x-list"] != "a, b" {
		t.Errorf("got %+v, %v", res, err)
	}
	for _, binary := range [][]byte{{0xff, 'a'}, make([]byte, 100)} {
		if res, err := do(g, object{"url": server.URL, "method": "PUT", "bodyBase64": binary}); err != nil || !bytes.Equal(res.BodyBase64, binary) {
			t.Errorf("got %+v, %v", res, err)
		}
	}
}

func TestTheHostsHeadersCannotBeSet(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, slices.Sorted(maps.Keys(r.Header)), r.Header["Accept-Encoding"], r.ContentLength, r.TransferEncoding)
	})
	g := newGrant(t, hosts(server.URL))
	res, err := do(g, object{"url": server.URL, "method": "POST", "body": "abc", "headers": object{
		"Host": server.Listener.Addr().String(), "Connection": "Upgrade, Authorization", "upgrade": "h2c", "Transfer_Encoding": "chunked",
		"Content-Length": "1", "TE": "trailers", "Expect": "100-continue", "Accept-Encoding": "br", "Proxy-Authorization": "x", "X-Mine": "1",
	}})
	if want := "[Accept-Encoding Content-Length User-Agent X-Mine] [gzip] 3 []"; res.Body != want {
		t.Errorf("got %q, %v", res.Body, err)
	}
	_, err = do(g, object{"url": server.URL, "headers": object{"hOst": "admin.corp"}})
	wantFailure(t, err, abi.Denied, "admin.corp")
}

func TestNoCookieIsKept(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Set-Cookie"] = []string{"a=1", "b=2"}
		if r.URL.Path == "/" {
			http.Redirect(w, r, "/next", http.StatusFound)
		}
		fmt.Fprint(w, r.Header.Get("Cookie"))
	})
	g := newGrant(t, hosts(server.URL))
	for range 2 {
		if res, err := get(g, server.URL); err != nil || res.Body != "" || res.Headers["set-cookie"] != "a=1\nb=2" {
			t.Errorf("got %+v, %v", res, err)
		}
	}
}

func TestEveryRedirectIsChecked(t *testing.T) {
	g := newGrant(t, hosts("http://a.example", "GET http://b.example/open", "http://inner.example"))
	fake(g, serve(t, showRequest), public, public, []string{"10.0.0.1"})
	post := func(status int, to string) (response, error) {
		return do(g, object{"method": "POST", "body": "+body", "url": fmt.Sprintf("http://a.example/x/y?status=%d&to=%s", status, url.QueryEscape(to))})
	}
	for status, want := range map[int]string{http.StatusMovedPermanently: "GET a.example/x/z", http.StatusFound: "GET a.example/x/z", http.StatusSeeOther: "GET a.example/x/z", http.StatusTemporaryRedirect: "POST a.example/x/z+body", http.StatusPermanentRedirect: "POST a.example/x/z+body"} {
		if res, err := post(status, "z"); res.Body != want {
			t.Errorf("%d: got %+v, %v", status, res, err)
		}
	}
	if res, err := post(http.StatusFound, "//B.example/open/a"); res.Body != "GET b.example/open/a" {
		t.Errorf("got %+v, %v", res, err)
	}
	for to, want := range map[string]string{
		"http://c.example/":              "http://a.example redirected the tool to GET http://c.example/, which it was not granted; grant it with --allow http=http://c.example",
		"http://b.example/open/../admin": "GET http://b.example/admin",
		"http://0x7f.1/":                 "http://127.0.0.1",
		"http://inner.example/":          "must be spelt out",
		"file:///a":                      "no grant allows",
	} {
		_, err := post(http.StatusFound, to)
		wantFailure(t, err, abi.Denied, want)
	}
	_, err := post(http.StatusTemporaryRedirect, "http://b.example/open")
	wantFailure(t, err, abi.Denied, "POST http://b.example/open")
	if res, err := do(g, object{"url": "http://a.example/?to=//c.example", "followRedirects": false}); res.Status != http.StatusFound || res.Headers["location"] != "//c.example" {
		t.Errorf("got %+v, %v", res, err)
	}
}

func TestRequestsAndRedirectsAreCappedAndCharged(t *testing.T) {
	var arrived atomic.Int64
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		arrived.Add(1)
		http.Redirect(w, r, "/", http.StatusFound)
	})
	g := newGrant(t, Options{Hosts: []string{server.URL}, MaxRequests: 5, MaxRedirects: 2})
	for round := int64(1); round <= 2; round++ {
		call := &capability.Call{}
		_, err := doIn(t.Context(), g, call, object{"url": server.URL})
		wantFailure(t, err, abi.Denied, "2 redirects", "maxRedirects")
		_, err = doIn(t.Context(), g, call, object{"url": server.URL})
		wantFailure(t, err, abi.Denied, "5 requests", "maxRequests")
		if arrived.Load() != 5*round || call.Charged() != 5*requestFuel {
			t.Errorf("%d requests arrived, for %d fuel", arrived.Load(), call.Charged())
		}
	}
}

func TestSizesAreCapped(t *testing.T) {
	const limit = 64 << 10
	handler := func(w http.ResponseWriter, r *http.Request) {
		var endless io.Writer = w
		switch r.URL.Path {
		case "/exact":
			_, _ = w.Write(bytes.Repeat([]byte("a"), limit))
			return
		case "/headers":
			for i := range 70 {
				w.Header().Set(fmt.Sprint("X-", i), strings.Repeat("a", 1<<10))
			}
			return
		case "/declared":
			w.Header().Set("Content-Length", "1000000000000")
			return
		case "/packed":
			w.Header().Set("Content-Encoding", "gzip")
			endless = gzip.NewWriter(w)
		}
		for err := error(nil); err == nil; {
			_, err = endless.Write(make([]byte, limit))
		}
	}
	for _, http2 := range []bool{false, true} {
		server, roots := serveTLS(t, http2, handler)
		g := newGrant(t, Options{Hosts: []string{server.URL}, MaxResponse: limit, RootCAs: roots})
		if res, err := get(g, server.URL+"/exact"); len(res.Body) != limit {
			t.Errorf("got %d bytes, %v", len(res.Body), err)
		}
		if _, err := do(g, object{"url": server.URL + "/declared", "method": "HEAD"}); err != nil {
			t.Error(err)
		}
		for _, path := range []string{"/declared", "/endless", "/packed"} {
			_, err := get(g, server.URL+path)
			wantFailure(t, err, abi.TooLarge, "64 KiB", "maxResponse")
		}
		_, err := doIn(t.Context(), g, &capability.Call{MaxReply: 1 << 10}, object{"url": server.URL + "/exact"})
		wantFailure(t, err, abi.TooLarge, "limits.message")
		_, err = get(g, server.URL+"/headers")
		wantFailure(t, err, abi.TooLarge, "headers of the response")
		_, err = do(g, object{"url": server.URL, "headers": object{"a": strings.Repeat("a", maxHeaderBytes)}})
		wantFailure(t, err, abi.TooLarge, "headers of the request")
	}
}

func TestTextThatEscapesWouldSwellStillFitsTheMessage(t *testing.T) {
	sent := strings.Repeat(`"\`, 1<<10)
	server := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, sent) })
	g := newGrant(t, hosts(server.URL))
	res, err := doIn(t.Context(), g, &capability.Call{MaxReply: 2 * int64(len(sent))}, object{"url": server.URL})
	if err != nil || string(res.BodyBase64) != sent {
		t.Errorf("got %d bytes of text and %d in base64, %v", len(res.Body), len(res.BodyBase64), err)
	}
}

func TestTheDeadlineEndsASlowResponse(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/body":
			_ = http.NewResponseController(w).Flush()
		case "/upgrade":
			w.Header()["Upgrade"], w.Header()["Connection"] = []string{"other"}, []string{"Upgrade"}
			w.WriteHeader(http.StatusSwitchingProtocols)
			_ = http.NewResponseController(w).Flush()
		}
		<-r.Context().Done()
	})
	g := newGrant(t, hosts(server.URL))
	for _, path := range []string{"/headers", "/body"} {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_, err := doIn(ctx, g, &capability.Call{}, object{"url": server.URL + path})
		cancel()
		wantFailure(t, err, abi.Timeout)
	}
	_, err := get(g, server.URL+"/upgrade")
	wantFailure(t, err, abi.Unavailable, "another protocol")
}

func TestBrokenResponses(t *testing.T) {
	for raw, want := range map[string]string{
		"": "closed before",
		"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf":             "closed before",
		"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\nnot packed!": "malformed",
		"HTTP/1.1 302 Found\r\nLocation: http://[\r\n\r\n":             "not a URL",
		"SSH-2.0\r\n": "malformed",
	} {
		server := serveRaw(t, func(*http.Request) string { return raw })
		_, err := get(newGrant(t, hosts(server.URL)), server.URL)
		wantFailure(t, err, abi.Unavailable, want)
	}
	server := serveRaw(t, func(*http.Request) string { return "HTTP/1.1 200 OK\r\na b: 1\r\nA B: 2\r\nc: \xff\r\n\r\n" })
	if res, err := get(newGrant(t, hosts(server.URL)), server.URL); err != nil || res.Headers["c"] != "\uFFFD" {
		t.Errorf("odd headers give %+v, %v", res, err)
	}
}
