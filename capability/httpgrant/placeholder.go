package httpgrant

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

// pathTemplate is a [Secret.Path], in normal form. The secret goes only where the
// template has it: elsewhere in a path it could name something that others can read.
type pathTemplate struct{ before, placeholder, after string }

// CheckPath says why path cannot be a [Secret.Path], or returns nil.
func CheckPath(path string) error {
	_, err := parsePathTemplate(path)
	return err
}

// parsePathTemplate's error does not repeat the path, which may hold the secret itself.
func parsePathTemplate(path string) (*pathTemplate, error) {
	var parts []string
	if normal := strings.TrimSuffix(normalPath(path), "/"); strings.HasPrefix(path, "/") && !strings.ContainsAny(path, "?#") && !mayClimb(normal) {
		parts = regexp.MustCompile(`^(.*)(%7B[\w-]+%7D)(.*)$`).FindStringSubmatch(normal)
	}
	if parts == nil || strings.Contains(parts[1], "%7B") {
		return nil, errors.New(`its path must begin with / and have one name in braces where the secret goes, such as "/bot{token}"`)
	}
	return &pathTemplate{parts[1], parts[2], parts[3]}, nil
}

// swap puts one text in the place of another, if the path has that where the secret goes.
func (t *pathTemplate) swap(path, from, to string) (string, bool) {
	below, inside := strings.CutPrefix(path, t.before+from+t.after)
	if !inside || below != "" && below[0] != '/' {
		return path, false
	}
	return t.before + to + t.after + below, true
}

// fits reports whether a path has the placeholder, and stays below it.
func (t *pathTemplate) fits(path string) bool {
	_, found := t.swap(path, t.placeholder, "")
	return found && !mayClimb(path)
}

// fill puts the secret in. Its slashes stay, since a webhook's may span several segments.
func (t *pathTemplate) fill(u *url.URL, secret string) {
	u.RawPath, _ = t.swap(u.RawPath, t.placeholder, strings.ReplaceAll(url.PathEscape(secret), "%2F", "/"))
	u.Path, _ = url.PathUnescape(u.RawPath) // it has no bad escape
}

// restorePlaceholder undoes the redaction of a redirect that keeps a secret in its place.
func (g *Grant) restorePlaceholder(next *target) {
	for _, c := range g.secrets.Load().credentials {
		if c.path != nil && c.scope.covers(next.origin) {
			next.path, _ = c.path.swap(next.path, redacted, c.path.placeholder)
		}
	}
}
