package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
	"github.com/wasmtool/wasmtool/registry"
)

const maxCallerName = 255 // bytes, and likewise of a tenant and a role

// Caller is one entry under callers.
type Caller struct {
	capability.Caller
	TokenFile string // "" for one that only --caller can name
}

// mentions holds where the file names things that it may define later, or that a flag
// may add, so that an error about one has its line.
type mentions struct {
	roles, tools []yamlnode.Node
	toolLines    map[string]int // nil unless the file has callers, oidc or roles
}

func (c *Config) readCallers(v yamlnode.Node) error {
	c.Callers = map[string]Caller{}
	return v.Entries(func(key, entry yamlnode.Node) (err error) {
		var caller Caller
		if caller.Name, err = callerWord(key); err != nil {
			return err
		}
		if strings.HasPrefix(caller.Name, subjectPrefix) {
			return key.Errorf("names that begin with %s are for the callers from the OIDC provider; choose another", subjectPrefix)
		}
		err = yamlnode.Fields{
			"tokenFile": yamlnode.Into(&caller.TokenFile, hostPath),
			"tenant":    yamlnode.Into(&caller.Tenant, callerWord),
			"roles":     yamlnode.Into(&caller.Roles, yamlnode.ListOf("[reader]", mention(&c.mentions.roles))),
		}.ReadWithAdvice(entry, map[string]string{"token": "keep the token in a file of its own, and name that as tokenFile"})
		c.Callers[caller.Name] = caller
		return err
	})
}

// callerWord parses the name of a caller, a tenant or a role.
func callerWord(v yamlnode.Node) (string, error) {
	name, err := word(v)
	if err == nil && (len(name) > maxCallerName || name != strings.TrimSpace(name) || strings.ContainsFunc(name, unicode.IsControl)) {
		err = v.Errorf("%s is not a name; use up to %d bytes, with no control character and no space at either end", yamlnode.Quote(name), maxCallerName)
	}
	return name, err
}

// mention returns a parser of words that notes where each stands.
func mention(nodes *[]yamlnode.Node) func(yamlnode.Node) (string, error) {
	return func(v yamlnode.Node) (string, error) {
		*nodes = append(*nodes, v)
		return word(v)
	}
}

// checkCallers runs once the whole file has been read.
func (c *Config) checkCallers(root yamlnode.Node) error {
	for _, role := range c.mentions.roles {
		if len(c.Roles) == 0 {
			return role.Errorf("there is no role %s; define it under roles", yamlnode.Quote(role.Value))
		}
		if _, defined := c.Roles[role.Value]; !defined {
			return role.Errorf("there is no role %s%s", yamlnode.Quote(role.Value), yamlnode.Choices(role.Value, slices.Sorted(maps.Keys(c.Roles))))
		}
	}
	lines := map[string]int{}
	return root.Entries(func(key, value yamlnode.Node) error {
		switch key.Value {
		case "callers", "oidc", "roles":
			c.mentions.toolLines = lines
		case "tools":
			return value.Entries(func(name, _ yamlnode.Node) error {
				lines[name.Value] = name.Line
				return nil
			})
		}
		return nil
	})
}

// checkSharing refuses a tool through which callers would see each other's data,
// unless its entry says that this is meant. It runs after the flags are applied.
func (c *Config) checkSharing() error {
	if c.mentions.toolLines == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(c.Tools)) {
		tool, what := c.Tools[name], "its writable folder"
		if tool.Stateful {
			what = "its stateful memory"
		} else if !slices.ContainsFunc(tool.Grants.Files, func(m registry.Mount) bool { return m.Write }) {
			continue
		}
		if tool.shared || tool.Hidden {
			continue
		}
		err := fmt.Errorf("all callers of %s would share %s; if you mean that, give it shared: true in the config, and otherwise keep the data in kv: {per: caller}", yamlnode.Quote(name), what)
		if line, inFile := c.mentions.toolLines[name]; inFile {
			return fmt.Errorf("line %d: %w", line, err)
		}
		return err
	}
	return nil
}
