package config

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/registry"
)

// hostFile is a file that no tool may change.
type hostFile struct {
	what, path string
	private    bool // nor read
}

func (c *Config) files() []hostFile {
	files := []hostFile{{what: "the catalog", path: c.catalogFile()}}
	for _, name := range slices.Sorted(maps.Keys(c.Tools)) {
		files = append(files, hostFile{what: "the module of " + quote(name), path: c.Tools[name].ModuleFile})
		files = append(files, c.Tools[name].http.files(name)...)
	}
	return files
}

// checkReach refuses a file grant through which a tool could get at the host's files.
func (c *Config) checkReach(protected []hostFile) error {
	for _, name := range slices.Sorted(maps.Keys(c.Tools)) {
		for _, mount := range c.Tools[name].Grants.Files {
			for _, file := range slices.Concat(protected, c.storeFiles()) {
				if err := file.checkReach(mount); err != nil {
					return fmt.Errorf("tool %q: %w", name, err)
				}
			}
		}
	}
	return nil
}

// storeFiles protects the store from other runs' tools too, once it exists.
func (c *Config) storeFiles() []hostFile {
	path, err := storePath()
	if err != nil {
		return nil
	}
	_, err = os.Lstat(path)
	inUse := err == nil
	for _, tool := range c.Tools {
		inUse = inUse || tool.kv != nil
	}
	return []hostFile{{"the key-value store", path, inUse}, {"the key-value store's locks", path + ".locks", inUse}}
}

func (f hostFile) checkReach(mount registry.Mount) error {
	switch {
	case f.path == "":
	case f.private && (rule.Holds(mount.Path, f.path) || rule.Holds(f.path, mount.Path)):
		return fmt.Errorf("the file grant %q exposes %s, %q, which no tool may read; grant a narrower folder, or keep that elsewhere", mount.Path, f.what, f.path)
	case mount.Write:
		return rule.OutOfReach(mount.Path, f.what, f.path)
	}
	return nil
}

func (c *Config) secrets() (all []secret) {
	for _, tool := range c.Tools {
		if tool.http != nil {
			all = append(all, tool.http.secrets...)
		}
	}
	return all
}

// processFiles is where Linux shows a process's variables and memory.
func processFiles(secrets []secret) []hostFile {
	if _, err := os.Stat("/proc/self"); err != nil || len(secrets) == 0 {
		return nil
	}
	return []hostFile{{"the secrets in this process's variables and memory", "/proc", true}}
}

// checkVariables refuses to hand a tool the variable that a secret is kept in.
func (c *Config) checkVariables(secrets []secret) error {
	for _, name := range slices.Sorted(maps.Keys(c.Tools)) {
		for variable, content := range c.Tools[name].Grants.Env {
			for _, s := range secrets {
				if kept := strings.TrimSpace(os.Getenv(s.env)); kept != "" && strings.TrimSpace(content) == kept {
					return fmt.Errorf("tool %q: the variable %s holds the secret for %s, which no tool may see; do not grant that variable", name, quote(variable), s.Host)
				}
			}
		}
	}
	return nil
}
