package httpgrant

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	minSecretBytes = 8
	maxSecretBytes = 16 << 10
)

// Secret is a credential that the host adds to requests, and that the tool never sees.
type Secret struct {
	// Host says which requests get it, in the form of [Options.Hosts].
	Host string
	// Header or Query names the header or the query parameter that carries it, in
	// place of any that the tool set.
	Header, Query string
	// Prefix goes before the value, such as "Bearer ". It is not secret. For
	// Authorization, a prefix of letters alone gets its space.
	Prefix string
	// Value is called once, by [New]; only that of [FromFile] is asked again. Its
	// result, without the space around it, is 8 bytes to 16 KiB of printable ASCII.
	// Being a function, it cannot be printed.
	Value func() (string, error)
}

// FromEnv is a [Secret.Value] that reads an environment variable.
func FromEnv(name string) func() (string, error) {
	return func() (string, error) {
		if value := os.Getenv(name); value != "" {
			return value, nil
		}
		if strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" || len(name) > 16 && !strings.Contains(name, "_") {
			// This may be the secret itself, put where its variable's name belongs.
			return "", errors.New("its variable is not set; give the name of an exported variable, such as API_TOKEN")
		}
		return "", fmt.Errorf("the variable %s is not set; export it", name)
	}
}

// credential is a secret that has been checked and read.
type credential struct {
	scope                 rule
	header, query, prefix string
	value                 func() string          // out of the reach of fmt and of debug dumps
	reread                func() (string, error) // nil unless the value is in a file
}

func newCredential(s Secret, granted []rule) (c credential, err error) {
	c = credential{header: s.Header, query: s.Query, prefix: s.Prefix}
	if c.scope, err = parseRule(s.Host); err != nil {
		return c, err
	}
	switch {
	case !slices.ContainsFunc(granted, c.scope.overlaps):
		return c, fmt.Errorf("it is for %s, which is not among the granted hosts; write the same scheme, host and port in both", s.Host)
	case (s.Header == "") == (s.Query == ""):
		return c, errors.New("it needs either a header, such as Authorization, or a query parameter")
	case s.Query == "" && (!httpguts.ValidHeaderFieldName(s.Header) || slices.Contains(hostHeaders, foldHeader(s.Header))):
		return c, errors.New("its header cannot carry it; give only a name, such as Authorization")
	case !isPrintable(s.Prefix):
		return c, errors.New("its prefix must be printable ASCII")
	case s.Value == nil:
		return c, errors.New("it has no Value")
	}
	if strings.EqualFold(s.Header, "Authorization") && s.Prefix != "" && !strings.ContainsFunc(s.Prefix, func(r rune) bool { return !unicode.IsLetter(r) }) {
		c.prefix += " "
	}
	value, err := s.Value()
	if err != nil {
		return c, err
	}
	value = strings.TrimSpace(value)
	c.value = func() string { return value }
	if isFromFile(s.Value) {
		c.reread = s.Value
	}
	return c, checkValue(value)
}

func checkValue(value string) error {
	switch {
	case value == "":
		return errors.New("its value is empty")
	case len(value) < minSecretBytes:
		return fmt.Errorf("its value has under %d bytes, too few to be told from ordinary text in a response", minSecretBytes)
	case len(value) > maxSecretBytes:
		return fmt.Errorf("its value is over the limit of %s; is this the right file?", text.Size(maxSecretBytes))
	case strings.ContainsAny(value, "\r\n"):
		return errors.New("its value has more than one line; keep only the credential")
	case !isPrintable(value):
		return errors.New("its value has a character that is not printable ASCII; look for an invisible one that was pasted with it")
	}
	return nil
}

func isPrintable(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' })
}

// overlaps reports whether some server is under both rules.
func (r rule) overlaps(other rule) bool {
	return r.covers(other.origin) || other.covers(r.origin) || r.origin == other.origin && r.subdomains == other.subdomains
}

// sign adds the secrets that are bound to the request, and reports whether there were any.
func (g *Grant) sign(out *http.Request, req *request) (signed bool) {
	if g.redactor() == nil {
		return false
	}
	// These could fetch an echo in pieces, or in a form that the redactor does not
	// know. A server is free to ignore them, so clients cope.
	deleteHeaders(out.Header, "range", "if-range", "request-range", "x-range", "x-ms-range", "accept-charset", "a-im")
	for _, c := range g.secrets.renewed().credentials {
		if !c.scope.allows(req) {
			continue
		}
		signed = true
		if c.header != "" {
			deleteHeaders(out.Header, foldHeader(c.header))
			out.Header.Set(c.header, c.prefix+c.value())
			continue
		}
		others := withoutParameters(out.URL.RawQuery, func(name, _ string) bool { return strings.EqualFold(name, c.query) })
		out.URL.RawQuery = strings.TrimPrefix(others+"&", "&") + url.QueryEscape(c.query) + "=" + url.QueryEscape(c.prefix+c.value())
	}
	// net/http logs the body that a careless server sends for HEAD, if the connection stays open.
	out.Close = req.method == "HEAD"
	return signed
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
