// Package origin says where a remote module comes from: its [Source], which is an
// oci:// reference or an https:// URL, and the [Signer] who must have signed it.
//
// It only parses. Package remote does the fetching and checks the signatures, and
// is kept apart so that reading a config needs no registry client.
package origin

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

// Source is the address of a module. For an https:// file only URL is set.
type Source struct {
	URL string
	// Registry is a host, perhaps with a port.
	Registry, Repository, Tag string
	// Digest is a manifest's, as sha256:HEX. Where it is set, the tag is only a label.
	Digest string
}

// IsRemote reports whether a module's location is written as a URL, and so is no path.
func IsRemote(location string) bool {
	scheme, _, found := strings.Cut(location, "://")
	return found && len(scheme) > 1 && !strings.ContainsAny(scheme, `/\.`)
}

var (
	registryName   = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9._-]*|\[[0-9A-Fa-f:.]+\])(:[0-9]+)?$`)
	repositoryName = regexp.MustCompile(`^[a-z0-9]+([._-]+[a-z0-9]+)*(/[a-z0-9]+([._-]+[a-z0-9]+)*)*$`)
	tagName        = regexp.MustCompile(`^\w[\w.-]*$`)
)

// Parse reads a source. A reference with neither tag nor digest has the tag latest.
// An error never repeats the text, which may hold a password.
func Parse(text string) (Source, error) {
	if reference, isOCI := strings.CutPrefix(text, "oci://"); isOCI {
		return parseReference(reference)
	}
	address, err := url.Parse(text)
	switch {
	case !strings.HasPrefix(text, "https://"):
		return Source{}, errors.New("a module from elsewhere is oci://HOST/REPO:TAG or an https:// URL")
	case err != nil || address.Host == "":
		return Source{}, errors.New("the URL is malformed; write https://HOST/PATH")
	case address.User != nil:
		return Source{}, errors.New("the URL holds a login, which would be written to the lock; remove it, or use a registry")
	}
	return Source{URL: text}, nil
}

func parseReference(reference string) (s Source, _ error) {
	var rest string
	var hasDigest, hasTag bool
	s.Registry, rest, _ = strings.Cut(reference, "/")
	rest, s.Digest, hasDigest = strings.Cut(rest, "@")
	s.Repository, s.Tag, hasTag = strings.Cut(rest, ":")
	switch {
	case strings.Contains(s.Registry, "@"):
		return Source{}, errors.New("the reference holds a login; remove it, and use docker login")
	case !registryName.MatchString(s.Registry) || s.Repository == "":
		return Source{}, errors.New("the reference needs a host and a repository, as in oci://registry.example.com/acme/weather:1.2")
	case !repositoryName.MatchString(s.Repository):
		return Source{}, errors.New("a repository's name has lower-case letters and digits, with . _ - or / between them")
	case hasTag && (!tagName.MatchString(s.Tag) || len(s.Tag) > 128):
		return Source{}, errors.New("a tag has up to 128 letters, digits and _ . -")
	case hasDigest && !IsDigest(s.Digest):
		return Source{}, errors.New("a digest is @sha256: and 64 lower-case hexadecimal digits")
	case !hasTag && !hasDigest:
		s.Tag = "latest"
	}
	return s, nil
}

// IsDigest reports whether s is "sha256:" and 64 lower-case hexadecimal digits.
func IsDigest(s string) bool {
	digits, found := strings.CutPrefix(s, "sha256:")
	return found && len(digits) == 64 && strings.Trim(digits, "0123456789abcdef") == ""
}

// IsOCI reports whether the module is in a registry.
func (s Source) IsOCI() bool { return s.Registry != "" }

// At returns the same source, fixed to a manifest's digest if it is in a registry.
func (s Source) At(digest string) Source {
	if s.IsOCI() {
		s.Digest = digest
	}
	return s
}

// Text returns the source in full, as [Parse] reads it.
func (s Source) Text() string {
	if !s.IsOCI() {
		return s.URL
	}
	text := "oci://" + s.Registry + "/" + s.Repository
	if s.Tag != "" {
		text += ":" + s.Tag
	}
	if s.Digest != "" {
		text += "@" + s.Digest
	}
	return text
}

// String returns the source for a message: without a URL's query, which may hold
// a token, and without a digest if there is a tag to know it by.
func (s Source) String() string {
	if s.Tag != "" {
		s.Digest = ""
	}
	shown, _, _ := strings.Cut(s.Text(), "?")
	return shown
}
