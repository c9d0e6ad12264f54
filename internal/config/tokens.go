package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
)

// MinToken and MaxToken bound the length of a token that is configured.
const MinToken, MaxToken = 16, 4096

// ErrLockedOut marks each of [Setup.LoginFaults].
var ErrLockedOut = errors.New("cannot log in")

// ParseToken returns a bearer token without the space round it. Its error never
// repeats the token.
func ParseToken(content string) (string, error) {
	token := strings.TrimSpace(content)
	unprintable := strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' })
	if len(token) < MinToken || len(token) > MaxToken || unprintable {
		return "", fmt.Errorf("a token has %d to %d ASCII characters and no space; make one with: openssl rand -hex 32", MinToken, MaxToken)
	}
	return token, nil
}

// ReadToken is [ParseToken] for a file.
func ReadToken(path string) (string, error) {
	file, err := os.Open(path)
	if fault, ok := errors.AsType[*os.PathError](err); ok {
		return "", fmt.Errorf("it must name a file that holds the token: %w", fault.Err) // the name may be the token, by mistake
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(text.NewReader(file), 2*MaxToken))
	if err != nil {
		return "", err
	}
	return ParseToken(string(content))
}

// callerTokens knows the configured callers by the digests of their tokens, so that
// the time of a look-up says nothing about a token.
type callerTokens struct {
	callers  map[string]Caller
	byDigest atomic.Pointer[map[[sha256.Size]byte]capability.Caller]
}

// read replaces all the tokens. A caller whose file is unusable gets none, so that
// removing the file withdraws the token, and the error says who that is.
func (t *callerTokens) read() (faults []error) {
	byDigest := map[[sha256.Size]byte]capability.Caller{}
	owners := map[[sha256.Size]byte]string{}
	for _, name := range slices.Sorted(maps.Keys(t.callers)) {
		if t.callers[name].TokenFile == "" {
			continue
		}
		token, err := ReadToken(t.callers[name].TokenFile)
		digest := sha256.Sum256([]byte(token))
		if owner, taken := owners[digest]; taken {
			delete(byDigest, digest)
			err = fmt.Errorf("%s has the same token, so neither can be told from the other; give each its own", yamlnode.Quote(owner))
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("the caller %s %w: tokenFile: %w", yamlnode.Quote(name), ErrLockedOut, err))
			continue
		}
		byDigest[digest], owners[digest] = t.callers[name].Caller, name
	}
	t.byDigest.Store(&byDigest)
	return faults
}

func (t *callerTokens) owner(token string) (caller capability.Caller, known bool) {
	caller, known = (*t.byDigest.Load())[sha256.Sum256([]byte(token))]
	return caller, known
}

// RereadTokens puts the callers' token files into effect as they are now. It is apart
// from the rest of a reload, so that no broken config can keep a token alive.
func (s *Setup) RereadTokens() {
	if s.tokens != nil {
		s.LoginFaults = s.tokens.read()
	}
}

// checkTokensUnseen refuses a variable that would let a tool act as a caller.
func (s *Setup) checkTokensUnseen() error {
	if s.tokens == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(s.Options.Tools)) {
		for variable, content := range s.Options.Tools[name].Grants.Env {
			for word := range strings.FieldsSeq(content) {
				if owner, known := s.tokens.owner(word); known {
					return fmt.Errorf("tool %q: the variable %s holds the token of %s, which no tool may see; do not grant it", name, yamlnode.Quote(variable), yamlnode.Quote(owner.Name))
				}
			}
		}
	}
	return nil
}

// callerFiles lists the callers' files, which no tool may read.
func (c *Config) callerFiles() (files []hostFile) {
	for _, name := range slices.Sorted(maps.Keys(c.Callers)) {
		if path := c.Callers[name].TokenFile; path != "" {
			files = append(files, hostFile{what: "the token of " + yamlnode.Quote(name), path: path, private: true})
		}
	}
	return files
}
