package httpgrant

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/wasmtool/wasmtool/abi"
)

// token has characters that each encoding treats in its own way, and a core that none changes.
const (
	core  = "Qz7vXk"
	token = `ab/Qz7vXk+"<&\ %41?>=`
)

func fixed(value string) func() (string, error) { return func() (string, error) { return value, nil } }

// withSecrets binds the token to host, as a header and as a parameter.
func withSecrets(host string, others ...string) Options {
	return Options{Hosts: append(others, host), Secrets: []Secret{
		{Host: host, Header: "X-Key", Prefix: "Key ", Value: fixed(token)},
		{Host: host, Query: "key", Value: fixed(token)},
	}}
}

func TestASecretGoesOnlyWhereItIsBound(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to+"?key="+url.QueryEscape(r.URL.Query().Get("key")), http.StatusFound)
			return
		}
		w.Header().Set("Set-Cookie", "session=1")
		arrived := fmt.Sprint(r.Header["X-Key"], r.Header["X_key"], r.Header["Authorization"], r.URL.Query())
		fmt.Fprint(w, strings.ReplaceAll(arrived, token, "TOKEN"))
	})
	g := newGrant(t, withSecrets("http://a.example/api", "http://a.example", "http://a.example:81", "http://*.a.example", "http://b.example"))
	fake(g, server, public)
	for asked, want := range map[string]string{
		"a.example/api?k%65y=mine&q=1":      "[Key TOKEN] [] [own] map[key:[TOKEN] q:[1]]",
		"a.example/api?to=/api/next":        "[Key TOKEN] [] [own] map[key:[TOKEN]]",
		"b.example/?to=//a.example/api":     "[Key TOKEN] [] [] map[key:[TOKEN]]",
		"a.example/other":                   "[mine] [mine] [own] map[]",
		"a.example/api/..%2fother":          "[mine] [mine] [own] map[]",
		"a.example/api?to=/other":           "[mine] [mine] [own] map[]",
		"a.example/api?to=//b.example/api":  "[mine] [mine] [] map[]",
		"a.example/api?to=//a.example:81/":  "[mine] [mine] [] map[]",
		"a.example/api?to=//x.a.example/ap": "[mine] [mine] [] map[]",
	} {
		res, err := do(g, object{"url": "http://" + asked, "headers": object{"X-Key": "mine", "X_Key": "mine", "Authorization": "own"}})
		if res.Body != want {
			t.Errorf("%s: the server saw %q, %v", asked, res.Body, err)
		}
		if _, cookie := res.Headers["set-cookie"]; cookie == strings.Contains(want, "TOKEN") {
			t.Errorf("%s: the headers are %q", asked, res.Headers)
		}
	}
}

func TestAnEchoedSecretIsRedacted(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		echo := r.Header.Get("X-Key") + " " + r.URL.RawQuery
		w.Header().Set("X-Echo", echo)
		switch r.URL.Path {
		case "/gzip":
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			fmt.Fprint(packed, echo)
			_ = packed.Close()
		case "/trickle":
			for _, c := range echo {
				fmt.Fprintf(w, "%c", c)
				_ = http.NewResponseController(w).Flush()
			}
		default:
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(echo))
		}
	})
	g := newGrant(t, withSecrets(server.URL))
	const want = "Key [REDACTED] key=[REDACTED]"
	for _, path := range []string{"/ranges", "/gzip", "/trickle"} {
		res, err := do(g, object{"url": server.URL + path, "headers": object{"Range": "bytes=4-14", "Accept-Encoding": "gzip"}})
		if length, told := res.Headers["content-length"]; res.Body != want || res.Headers["x-echo"] != want || told && length != fmt.Sprint(len(want)) {
			t.Errorf("%s: got %+v, %v", path, res, err)
		}
	}
	if res, err := do(newGrant(t, hosts(server.URL)), object{"url": server.URL + "?abc", "headers": object{"Range": "bytes=2-"}}); res.Body != "bc" {
		t.Errorf("without a secret, a range gives %+v, %v", res, err)
	}
}

func TestNoReplyOrErrorShowsASecret(t *testing.T) {
	var deflated, twice bytes.Buffer
	inner := zlib.NewWriter(&deflated)
	fmt.Fprint(inner, token)
	outer := gzip.NewWriter(&twice)
	middle := gzip.NewWriter(outer)
	fmt.Fprint(middle, token)
	if err := errors.Join(inner.Close(), middle.Close(), outer.Close()); err != nil {
		t.Fatal(err)
	}
	const plain = "plain-" + core
	for raw, code := range map[string]abi.Code{
		"HTTP/1.1 " + token + "\r\n\r\n":                                                               abi.Unavailable,
		"HTTP/1.1 200 OK\r\n" + token + "\r\n\r\n":                                                     abi.Unavailable,
		"HTTP/1.1 200 OK\r\nContent-Length: " + token + "\r\n\r\n":                                     abi.Unavailable,
		"HTTP/1.1 200 OK\r\nContent-Encoding: deflate\r\n\r\n" + deflated.String():                     abi.Unavailable,
		"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Encoding: gzip\r\n\r\n" + twice.String(): abi.Unavailable,
		"HTTP/1.1 302 Found\r\nLocation: https://other.example/" + url.PathEscape(token) + "\r\n\r\n":  abi.Denied,
		"HTTP/1.1 302 Found\r\nLocation: https://" + plain + ".example/\r\n\r\n":                       abi.Unavailable,
		"HTTP/1.1 200 " + token + "\r\nX-" + plain + ": 1\r\n\r\n\xff" + token:                         "",
	} {
		server := serveRaw(t, func(*http.Request) string { return raw })
		opts := withSecrets(server.URL)
		opts.Secrets[1].Value = fixed(plain)
		res, err := get(newGrant(t, opts), server.URL)
		shown := fmt.Sprintf("%+v %s %v %v", res, res.BodyBase64, err, errors.Unwrap(err))
		if abi.CodeOf(err) != code || strings.Contains(strings.ToLower(shown), strings.ToLower(core)) {
			t.Errorf("%q: got %s", raw, shown)
		}
	}
}

func TestNoValuePrintsASecret(t *testing.T) {
	opts := withSecrets("a.example")
	g := newGrant(t, opts)
	for _, verb := range []string{"%v", "%+v", "%#v", "%s"} {
		for _, value := range []any{opts, g, g.secrets.Load().credentials, g.redactor()} {
			if shown := fmt.Sprintf(verb, value); strings.Contains(strings.ToLower(shown), strings.ToLower(core)) {
				t.Errorf("%s of %T gives %s", verb, value, shown)
			}
		}
	}
}

func TestSecretFilesHoweverSaved(t *testing.T) {
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + token + "\r\n")) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	path := filepath.Join(t.TempDir(), "token")
	for _, saved := range []string{token, token + "\n", token + "\r\n", "\uFEFF" + token + " \r\n\r\n", string(wide)} {
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		g := newGrant(t, Options{Hosts: []string{"a.example"}, Secrets: []Secret{{Host: "a.example", Query: "k", Value: FromFile(path)}}})
		if got := g.secrets.Load().credentials[0].value(); got != token {
			t.Errorf("%q reads as %q", saved, got)
		}
	}
}

func TestAnAuthorizationSchemeGetsItsSpace(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("Authorization"), r.Header.Get("X-Key"))
	})
	for _, c := range [][3]string{
		{"Authorization", "Bearer", "Bearer "}, {"authorization", "Bearer ", "Bearer "}, {"Authorization", "", ""},
		{"Authorization", "Token token=", "Token token="}, {"X-Key", "sk", "sk"},
	} {
		g := newGrant(t, Options{Hosts: []string{server.URL}, Secrets: []Secret{{Host: server.URL, Header: c[0], Prefix: c[1], Value: fixed(token)}}})
		if res, err := get(g, server.URL); res.Body != c[2]+redacted {
			t.Errorf("%q: the server saw %q, %v", c[:2], res.Body, err)
		}
	}
}

func TestBadSecrets(t *testing.T) {
	for want, change := range map[string]func(*Secret){
		"not among the granted":     func(s *Secret) { s.Host = "http://x.a.example" },
		"no host":                   func(s *Secret) { s.Host = "" },
		"either a header":           func(s *Secret) { s.Query = "k" },
		"give only a name":          func(s *Secret) { s.Header = "Authorization: " + core },
		"cannot carry":              func(s *Secret) { s.Header = "Host" },
		"prefix":                    func(s *Secret) { s.Prefix = "\n" },
		"no Value":                  func(s *Secret) { s.Value = nil },
		"is empty":                  func(s *Secret) { s.Value = fixed("\n") },
		"under 8 bytes":             func(s *Secret) { s.Value = fixed(core) },
		"more than one line":        func(s *Secret) { s.Value = fixed("# mine\n" + token) },
		"invisible":                 func(s *Secret) { s.Value = fixed(token + "\u200b") },
		"16 KiB":                    func(s *Secret) { s.Value = fixed(strings.Repeat(core, 3000)) },
		"WASMTOOL_UNSET is not set": func(s *Secret) { s.Value = FromEnv("WASMTOOL_UNSET") },
		"give the name of":          func(s *Secret) { s.Value = FromEnv("ghp_" + core) },
		"missing.txt":               func(s *Secret) { s.Value = FromFile("missing.txt") },
	} {
		secret := Secret{Host: "x.a.example", Header: "X-Key", Value: fixed(token)}
		change(&secret)
		_, err := New(Options{Hosts: []string{"*.a.example"}, Secrets: []Secret{secret}})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), core) {
			t.Errorf("got %v; want %s", err, want)
		}
	}
}

// On an idle connection, net/http would log a body that was sent for HEAD.
func TestHEADWithASecretClosesItsConnection(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) { w.Header().Set("X-Closing", fmt.Sprint(r.Close)) })
	g := newGrant(t, withSecrets(server.URL))
	for method, want := range map[string]string{"HEAD": "true", "GET": "false"} {
		if res, err := do(g, object{"url": server.URL, "method": method}); res.Headers["x-closing"] != want {
			t.Errorf("%s: got %+v, %v", method, res, err)
		}
	}
}
