package httpgrant

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// signature is a secret as one request carries it.
type signature struct {
	credential
	value string
}

// signatures returns the secrets that are bound to the request, renewed if need be.
func (g *Grant) signatures(ctx context.Context, req *request) (bound []signature, err error) {
	if g.redactor() == nil {
		return nil, nil
	}
	for _, c := range g.secrets.renewed().credentials {
		if !c.scope.allows(req) || c.path != nil && !c.path.fits(req.path) {
			continue
		}
		value := c.value()
		if c.tokens != nil {
			if value, err = c.tokens.token(ctx, req); err != nil {
				return nil, err
			}
		}
		bound = append(bound, signature{c, value})
	}
	return bound, nil
}

// sign adds the secrets to a request.
func (g *Grant) sign(out *http.Request, secrets []signature) {
	if g.redactor() == nil {
		return
	}
	// These could fetch an echo in pieces, or in a form that the redactor does not
	// know. A server is free to ignore them, so clients cope.
	deleteHeaders(out.Header, "range", "if-range", "request-range", "x-range", "x-ms-range", "accept-charset", "a-im")
	for _, s := range secrets {
		switch value := s.prefix + s.value; {
		case s.header != "":
			deleteHeaders(out.Header, foldHeader(s.header))
			out.Header.Set(s.header, value)
		case s.path != nil:
			s.path.fill(out.URL, value)
		default:
			others := withoutParameters(out.URL.RawQuery, func(name, _ string) bool { return strings.EqualFold(name, s.query) })
			out.URL.RawQuery = strings.TrimPrefix(others+"&", "&") + url.QueryEscape(s.query) + "=" + url.QueryEscape(value)
		}
	}
	// net/http logs the body that a careless server sends for HEAD, if the connection stays open.
	out.Close = out.Method == "HEAD"
}

func deleteHeaders(header http.Header, folded ...string) {
	maps.DeleteFunc(header, func(name string, _ []string) bool { return slices.Contains(folded, foldHeader(name)) })
}

// withoutParameters leaves the others as they were written.
func withoutParameters(query string, unwanted func(name, value string) bool) string {
	return strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		name, value, _ := strings.Cut(parameter, "=")
		return unwanted(unescapeLoosely(name), unescapeLoosely(value))
	}), "&")
}
