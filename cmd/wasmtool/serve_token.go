package main

import (
	"fmt"
	"maps"
	"os"
	goruntime "runtime"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/registry"
)

// envToken holds the bearer token. No flag does, since other users can see flags.
const envToken = "WASMTOOL_TOKEN"

// token returns "" if there is none. Its errors never repeat the token.
func (f *httpFlags) token(fromFile bool) (token string, err error) {
	source := "$" + envToken
	if fromFile {
		source = "--token-file"
		token, err = config.ReadToken(f.tokenFile)
	} else if token = os.Getenv(envToken); token != "" {
		token, err = config.ParseToken(token)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", source, err)
	}
	return token, nil
}

// checkGuarded refuses to serve other machines without asking who they are.
func (e *endpoint) checkGuarded(login *registry.Login) error {
	if e == nil || e.loopback || e.access.Token != "" || login != nil {
		return nil
	}
	return fmt.Errorf("--http %s is open to other machines, and so needs a token; set $%s or --token-file, add callers or oidc to the config, or give only a port", e.address, envToken)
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
