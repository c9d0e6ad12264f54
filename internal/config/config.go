// Package config turns the config file and the command line into the options of
// a registry. [Build] does that in four stages:
//
//   - It reads the file into a [Config]. Each mapping is a [yamlnode.Fields] table
//     from key to parser, so a new key is one more row.
//   - It lays the [Flags] over that.
//   - It refuses any grant that would expose a secret or the host's own files.
//   - It opens the catalog, the key-value store and the HTTP grants.
//
// The result is a [Setup]. Package reload makes a registry of it, and is how the
// command and the public config package use this one.
package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wasmtool/wasmtool/internal/yamlnode"
	"github.com/wasmtool/wasmtool/registry"
)

// format holds the version of the file format, and the limits on a config.
var format = yamlnode.Format{Version: 1, MaxBytes: 1 << 20, MaxValues: 200_000, MaxText: 8 << 20, MaxDepth: 32}

// Config is the content of a config file, with its paths resolved.
type Config struct {
	Catalog string // a file, or a database's URL
	State   string // a database's URL, or empty for the file store
	Engine  string
	Limits  registry.Limits
	Budget  registry.Budget
	Tools   map[string]Tool
	Offer   []string
	QuickJS string                   // a local copy of code mode's interpreter
	Callers map[string]Caller        // nil without that key
	Roles   map[string]registry.Role // likewise

	provider *provider // nil without the oidc key
	mentions mentions
}

// Load reads a config file.
func Load(path string) (*Config, error) {
	c, err := load(path)
	if err == nil {
		return c, nil
	}
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		err = fault.Err
	}
	return nil, fmt.Errorf("config %s: %w", yamlnode.WithoutPassword(path), err)
}

func load(path string) (*Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return Parse(file, filepath.Dir(path))
}

// Parse reads a config whose relative paths start from dir.
func Parse(r io.Reader, dir string) (*Config, error) {
	c := &Config{Tools: map[string]Tool{}}
	if err := format.Read(r, dir, c.read); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Config) read(root yamlnode.Node) error {
	err := yamlnode.Fields{
		"version": func(yamlnode.Node) error { return nil }, // the format has checked it
		"catalog": yamlnode.Into(&c.Catalog, catalogSource),
		"state":   yamlnode.Into(&c.State, stateURL),
		"engine":  yamlnode.Into(&c.Engine, oneOf(Engines...)),
		"limits":  limitsTable(&c.Limits).Read,
		"budget":  budgetTable(&c.Budget).Read,
		"offer":   yamlnode.Into(&c.Offer, offerList),
		"quickjs": yamlnode.Into(&c.QuickJS, hostPath),
		"tools":   func(v yamlnode.Node) error { return v.Entries(c.readTool) },
		"callers": c.readCallers,
		"oidc":    yamlnode.Into(&c.provider, readProvider),
		"roles":   c.readRoles,
	}.ReadWithAdvice(root, misplacedKeys(nil))
	if err != nil {
		return err
	}
	return c.checkCallers(root)
}

// offerList refuses an empty list, which to a registry means all tools.
func offerList(v yamlnode.Node) ([]string, error) {
	names, err := yamlnode.ListOf("[code]", word)(v)
	if err == nil && len(names) == 0 {
		err = v.Errorf("the list is empty; name a tool, or remove offer to offer them all")
	}
	return names, err
}

// misplacedKeys returns advice for the keys of limits, and of these grants, that
// are written one level too high.
func misplacedKeys(grants yamlnode.Fields) map[string]string {
	advice := map[string]string{}
	for key := range limitsTable(new(registry.Limits)) {
		advice[key] = "it belongs under limits"
	}
	delete(advice, "module") // more likely a tool's file than the limit on its size
	for key := range grants {
		advice[key] = "it belongs under grants"
	}
	return advice
}
