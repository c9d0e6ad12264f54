package httpgrant

import (
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/wasmtool/wasmtool/internal/text"
)

// maxRetired is how many replaced values are still redacted. A request in flight
// may carry one, and a server may honour it for a while.
const maxRetired = 8

// FromFile is a [Secret.Value] that reads a file of one line, in UTF-8 or UTF-16.
// A grant follows it: each request uses the file's latest valid content.
func FromFile(path string) func() (string, error) { return (&secretFile{path: path}).read }

// secretFile is a secret's file. It is small, so each request reads it: its size and
// time would not show a token of the same length that was written in the same tick.
type secretFile struct {
	path string

	mu      sync.Mutex
	wasRead bool
	content string
}

// isFromFile tells the result of [FromFile] from an embedder's own function, which
// is promised a single call. [Secret.Value] is a bare function and can carry no
// mark, so the test is its code, which all values of one method share.
func isFromFile(value func() (string, error)) bool {
	return reflect.ValueOf(value).Pointer() == reflect.ValueOf(FromFile("")).Pointer()
}

func (f *secretFile) read() (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	// A pipe is read once, since a second read could wait for ever.
	if info, err := os.Stat(f.path); err == nil && f.wasRead && !info.Mode().IsRegular() {
		return f.content, nil
	}
	file, err := os.Open(f.path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(text.NewReader(file), 2*maxSecretBytes))
	if err == nil {
		f.wasRead, f.content = true, string(content)
	}
	return string(content), err
}

// keyring is a grant's secrets at one time, with the redactor that knows them all.
// It does not change.
type keyring struct {
	credentials, retired []credential
	redactor             *redactor // nil without secrets
}

// secrets holds a grant's latest keyring.
type secrets struct {
	atomic.Pointer[keyring]
	renewing sync.Mutex
	revealed []*[]credential // what each OAuth secret has used of late, the newest first
}

// replace makes keys the latest keyring. Once the grant is in use, renewing must be held.
func (s *secrets) replace(keys keyring) *keyring {
	all := slices.Concat(keys.credentials, keys.retired)
	for _, recent := range s.revealed {
		all = append(all, *recent...)
	}
	keys.redactor = newRedactor(all)
	s.Store(&keys)
	return &keys
}

// revealer returns the function by which an OAuth secret has its values redacted.
func (s *secrets) revealer() func(values ...string) {
	// Each renewal may bring an access token and a refresh token, beside the
	// client's secret and the first refresh token.
	const kept = 2*(1+maxRetired) + 2
	recent := new([]credential)
	s.revealed = append(s.revealed, recent)
	return func(values ...string) {
		s.renewing.Lock()
		defer s.renewing.Unlock()
		for _, value := range values {
			if checkValue(value) == nil {
				others := slices.DeleteFunc(*recent, func(c credential) bool { return c.value() == value })
				*recent = slices.Insert(others[:min(len(others), kept-1)], 0, credential{value: func() string { return value }})
			}
		}
		s.replace(*s.Load())
	}
}

// renewed returns the keyring after a look at each secret's file. A file that is
// missing or invalid, as while it is being written, leaves its last good value.
func (s *secrets) renewed() *keyring {
	s.renewing.Lock()
	defer s.renewing.Unlock()
	keys := s.Load()
	for i, c := range keys.credentials {
		if c.reread == nil {
			continue
		}
		value, err := c.reread()
		if value = strings.TrimSpace(value); err != nil || value == c.value() || checkValue(value) != nil {
			continue
		}
		keys = &keyring{credentials: slices.Clone(keys.credentials), retired: slices.Concat([]credential{c}, keys.retired)}
		keys.retired = keys.retired[:min(len(keys.retired), maxRetired*len(keys.credentials))]
		keys.credentials[i].value = func() string { return value }
		keys = s.replace(*keys)
	}
	return keys
}

func (g *Grant) redactor() *redactor { return g.secrets.Load().redactor }
