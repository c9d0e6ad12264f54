package httpgrant

import (
	"cmp"
	"errors"
	"fmt"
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
	// Path puts the value in the URL, in place of Header or Query. It is the start of a
	// path with one name in braces, such as "/bot{token}". The tool writes just that,
	// and the value replaces the name.
	Path string
	// OAuth, in place of Value, makes the value an access token that is renewed. With no
	// Header, Query or Path, it is sent as "Authorization: Bearer".
	OAuth *OAuth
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
	path                  *pathTemplate
	tokens                *tokenSource // nil unless the value is an access token; value then gives ""
}

func (g *Grant) newCredential(s Secret) (c credential, err error) {
	if s.OAuth != nil && s.Header+s.Query+s.Path == "" {
		s.Header, s.Prefix = "Authorization", cmp.Or(s.Prefix, "Bearer")
	}
	c = credential{header: s.Header, query: s.Query, prefix: s.Prefix}
	if c.scope, err = parseRule(s.Host); err != nil {
		return c, err
	}
	switch {
	case !slices.ContainsFunc(g.rules, c.scope.overlaps):
		return c, fmt.Errorf("it is for %s, which is not among the granted hosts; write the same scheme, host and port in both", s.Host)
	case len(slices.DeleteFunc([]string{s.Header, s.Query, s.Path}, func(place string) bool { return place == "" })) != 1:
		return c, errors.New("it needs either a header, such as Authorization, or a query parameter, or a path")
	case s.Header != "" && (!httpguts.ValidHeaderFieldName(s.Header) || slices.Contains(hostHeaders, foldHeader(s.Header))):
		return c, errors.New("its header cannot carry it; give only a name, such as Authorization")
	case !isPrintable(s.Prefix):
		return c, errors.New("its prefix must be printable ASCII")
	case s.Value == nil && s.OAuth == nil:
		return c, errors.New("it has no Value")
	case s.Value != nil && s.OAuth != nil:
		return c, errors.New("it has both Value and OAuth; keep one")
	}
	if s.Path != "" {
		if c.path, err = parsePathTemplate(s.Path); err != nil {
			return c, err
		}
	}
	if strings.EqualFold(s.Header, "Authorization") && s.Prefix != "" && !strings.ContainsFunc(s.Prefix, func(r rune) bool { return !unicode.IsLetter(r) }) {
		c.prefix += " "
	}
	if s.OAuth != nil {
		c.value = func() string { return "" }
		c.tokens, err = newTokenSource(s.OAuth, g.network.providers, g.secrets.revealer())
		return c, err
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
