package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	goruntime "runtime"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/registry"
)

// envToken holds the bearer token. No flag does, since other users can see flags.
const envToken = "WASMTOOL_TOKEN"

const minToken, maxToken = 16, 4096

// token returns "" if there is none. Its errors never repeat the token.
func (f *httpFlags) token(fromFile bool) (token string, err error) {
	source := "$" + envToken
	if fromFile {
		source = "--token-file"
		token, err = readToken(f.tokenFile)
	} else if token = os.Getenv(envToken); token == "" {
		return "", nil
	}
	token = strings.TrimSpace(token)
	unprintable := strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' })
	if err == nil && (len(token) < minToken || len(token) > maxToken || unprintable) {
		err = fmt.Errorf("a token has %d to %d ASCII characters and no space; make one with: openssl rand -hex 32", minToken, maxToken)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", source, err)
	}
	return token, nil
}

func readToken(path string) (string, error) {
	file, err := os.Open(path)
	if fault, ok := errors.AsType[*os.PathError](err); ok {
		return "", fmt.Errorf("it must name a file that holds the token: %w", fault.Err) // the name may be the token, by mistake
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(text.NewReader(file), 2*maxToken))
	return string(content), err
}

// keepTokenFrom refuses a grant through which a tool could learn the token, and
// so call all the others.
func (e *endpoint) keepTokenFrom(tools map[string]registry.ToolSpec) error {
	if e == nil || e.access.Token == "" {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		for variable, content := range tools[name].Grants.Env {
			if strings.Contains(content, e.access.Token) {
				return fmt.Errorf("tool %q: the variable %s holds the server's token, which no tool may see; do not grant it", name, variable)
			}
		}
		for _, mount := range tools[name].Grants.Files {
			showsProcess := goruntime.GOOS == "linux" && (rule.Holds(mount.Path, "/proc") || rule.Holds("/proc", mount.Path))
			if showsProcess || e.tokenFile != "" && rule.Holds(mount.Path, e.tokenFile) {
				return fmt.Errorf("tool %q: %q shows the server's token, which no tool may see; grant another folder, or move the token", name, mount.Path)
			}
		}
	}
	return nil
}
