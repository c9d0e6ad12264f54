package interpreter

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/wasmtool/wasmtool/internal/text"
)

const defaultRegistry = "https://registry.npmjs.org/"

// registry is where npm is set to download from.
type registry struct {
	url           *url.URL
	authorization string // the header's value, or ""
}

// String leaves out the user and the path, either of which may hold a token.
func (r registry) String() string { return r.url.Scheme + "://" + r.url.Host }

// npmRegistry reads npm's settings from the environment and the user's .npmrc, and
// asks npm for the machine's. A project's .npmrc is ignored: a directory that someone
// else wrote must not choose where we connect, or what variables we send there.
func npmRegistry(ctx context.Context) (registry, error) {
	home, _ := os.UserHomeDir()
	settings, err := readNpmrc(cmp.Or(npmVariable("userconfig"), filepath.Join(home, ".npmrc")))
	if err != nil {
		return registry{}, err
	}
	address := cmp.Or(npmVariable("registry"), settings["registry"])
	if address == "" {
		// With --global npm skips the project's file. It need not be installed.
		answer, _ := exec.CommandContext(ctx, "npm", "config", "get", "registry", "--global", "--no-update-notifier").Output()
		address = cmp.Or(strings.TrimSpace(string(answer)), defaultRegistry)
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return registry{}, errors.New("npm's registry setting is not a URL; correct it with npm config set registry URL")
	}
	return registry{parsed, authorizationFor(parsed, settings)}, nil
}

// authorizationFor finds the credential that is set for the longest prefix of a URL.
func authorizationFor(address *url.URL, settings map[string]string) string {
	for dir := path.Join("/", address.Path); ; dir = path.Dir(dir) {
		prefix := "//" + address.Host + strings.TrimSuffix(dir, "/")
		setting := func(key string) string { return cmp.Or(settings[prefix+"/:"+key], settings[prefix+":"+key]) }
		switch token, basic := setting("_authToken"), setting("_auth"); {
		case token != "":
			return "Bearer " + token
		case basic != "":
			return "Basic " + basic
		case dir == "/":
			return ""
		}
	}
}

func npmVariable(key string) string {
	name := "npm_config_" + key
	return cmp.Or(os.Getenv(name), os.Getenv(strings.ToUpper(name)))
}

var variableReference = regexp.MustCompile(`\$\{[^}]+\}`)

// readNpmrc returns the keys and values of a file that need not exist.
func readNpmrc(name string) (map[string]string, error) {
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	settings, lines := map[string]string{}, bufio.NewScanner(text.NewReader(file))
	for lines.Scan() {
		line := variableReference.ReplaceAllStringFunc(lines.Text(), func(reference string) string {
			return os.Getenv(strings.Trim(reference, "${?}"))
		})
		key, value, _ := strings.Cut(line, "=")
		if words := strings.Fields(value); len(words) > 0 { // a comment may follow
			settings[strings.TrimSpace(key)] = strings.Trim(words[0], `"'`)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return settings, nil
}
