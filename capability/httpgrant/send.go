package httpgrant

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
)

// Fuel for the work that the sizes of request and reply do not show.
const (
	requestFuel = 100_000
	scanFuel    = 8 // for each byte that is searched for secrets
)

// maxDrain is how much of an unwanted body is read to keep its connection.
const maxDrain = 4 << 10

// request is the host function.
func (g *Grant) request(ctx context.Context, call *capability.Call, object []byte) ([]byte, error) {
	req, err := parseRequest(object)
	if err != nil {
		return nil, err
	}
	for redirects := 0; ; redirects++ {
		if err := g.admit(call, req); err != nil {
			return nil, err
		}
		res, signed, err := g.sendSigned(ctx, call, req)
		if err != nil {
			return nil, err
		}
		if signed {
			res.Header.Del("Set-Cookie") // a session that the secret opened is as good as the secret
		}
		if !req.follow || !isRedirect(res) {
			reply, err := g.reply(ctx, call, req, res)
			_ = res.Body.Close()
			return reply, err
		}
		discard(res)
		if redirects == g.maxRedirects {
			return nil, abi.Errorf(abi.Denied, "%s was redirected again, past the limit of %d redirects; raise grants.http.maxRedirects in the config", req, g.maxRedirects)
		}
		if err := g.redirect(ctx, req, res); err != nil {
			return nil, err
		}
	}
}

// admit checks one request or redirect, and counts it against the call.
func (g *Grant) admit(call *capability.Call, req *request) error {
	if g.closed.Load() {
		return abi.Errorf(abi.Unavailable, "the HTTP grant is closed")
	}
	if err := g.authorize(req); err != nil {
		return err
	}
	if req.hasUser {
		return abi.Errorf(abi.InvalidInput, "%s with a user or password in the URL; send an Authorization header instead", req.asked())
	}
	sent, _ := call.Value(g).(int)
	if sent == g.maxRequests {
		return abi.Errorf(abi.Denied, "%s, past the limit of %d requests in one call; raise grants.http.maxRequests in the config", req.asked(), g.maxRequests)
	}
	call.SetValue(g, sent+1)
	call.Charge(requestFuel)
	if req.via != "" {
		call.Charge(int64(len(req.body)))
	}
	return nil
}

// sendSigned sends a request with its secrets, and again if the server refuses an
// access token. It reports whether the request carried a secret.
func (g *Grant) sendSigned(ctx context.Context, call *capability.Call, req *request) (res *http.Response, signed bool, err error) {
	for {
		secrets, err := g.signatures(ctx, req)
		if err != nil && ctx.Err() == nil {
			return nil, false, err
		}
		if err == nil {
			res, err = g.send(ctx, req, secrets)
		}
		if err != nil {
			return nil, false, g.failure(ctx, req, err)
		}
		if res.StatusCode != http.StatusUnauthorized || !rejectTokens(call, secrets) {
			return res, len(secrets) > 0, nil
		}
		discard(res)
		call.Charge(requestFuel + int64(len(req.body)))
	}
}

// discard ends a response whose body is not wanted.
func discard(res *http.Response) {
	if res.ContentLength >= 0 {
		_, _ = io.CopyN(io.Discard, res.Body, maxDrain)
	}
	_ = res.Body.Close()
}

func (g *Grant) send(ctx context.Context, req *request, secrets []signature) (*http.Response, error) {
	out := (&http.Request{Method: req.method, URL: req.url(), Header: req.header.Clone()}).WithContext(ctx)
	if _, named := out.Header["User-Agent"]; !named {
		out.Header.Set("User-Agent", "wasmtool")
	}
	if body := req.body; body != "" {
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(body)), nil }
		out.Body, _ = out.GetBody()
		out.ContentLength = int64(len(body))
	}
	g.sign(out, secrets)
	return g.network.roundTrip(out, req.origin)
}

func isRedirect(res *http.Response) bool {
	switch res.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return res.Header.Get("Location") != ""
	}
	return false
}

// redirect makes req the request that res asks for, by the rules of browsers.
func (g *Grant) redirect(ctx context.Context, req *request, res *http.Response) error {
	// A server may copy the query, and the secret in it, into the new URL.
	location, err := g.redactor().redact(ctx, []byte(res.Header.Get("Location")))
	if err != nil {
		return g.failure(ctx, req, err)
	}
	reference, err := url.Parse(string(location))
	if err != nil {
		return abi.Errorf(abi.Unavailable, "%s was redirected to something that is not a URL", req)
	}
	next, err := parseTarget(req.url().ResolveReference(reference).String())
	if err != nil {
		return abi.Errorf(abi.Denied, "%s was redirected to a URL that no grant allows: %v", req, err)
	}
	next.query = withoutParameters(next.query, func(_, value string) bool { return value == redacted })
	g.restorePlaceholder(&next)
	if next.origin != req.origin {
		deleteHeaders(req.header, "authorization", "cookie", "cookie2")
	}
	status := res.StatusCode
	if status == http.StatusSeeOther && req.method != "HEAD" || status <= http.StatusFound && req.method == "POST" {
		req.method, req.body = "GET", ""
		deleteHeaders(req.header, "content-type", "content-encoding", "content-language", "content-location")
	}
	req.via, req.target = req.origin.String(), next
	return nil
}
