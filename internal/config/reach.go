package config

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/internal/modulefile"
	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
	"github.com/wasmtool/wasmtool/registry"
)

// hostFile is a file of the host's that no tool may change.
type hostFile struct {
	what, path string // what names the file in an error
	private    bool   // no tool may read it either
}

// protected is what a config's tools must not get at through their grants.
type protected struct {
	files   []hostFile
	secrets []secret
}

// files lists the files that the config names. A path may be empty.
func (c *Config) files() []hostFile {
	files := []hostFile{{what: "the catalog", path: c.catalogFile()}}
	for _, name := range slices.Sorted(maps.Keys(c.Tools)) {
		for _, path := range modulefile.Files(c.Tools[name].ModuleFile) {
			files = append(files, hostFile{what: "the module of " + yamlnode.Quote(name), path: path})
		}
		if key := c.Tools[name].Signer.KeyFile; key != "" {
			files = append(files, hostFile{what: "the signer's key of " + yamlnode.Quote(name), path: key})
		}
		files = append(files, c.Tools[name].http.files(name)...)
	}
	return append(files, c.callerFiles()...)
}

// check refuses the first grant that would expose a protected file or a secret.
func (p protected) check(tools map[string]registry.ToolSpec) error {
	names := slices.Sorted(maps.Keys(tools))
	if err := p.checkMounts(names, tools); err != nil {
		return err
	}
	for _, name := range names {
		if err := p.checkEnv(tools[name].Grants); err != nil {
			return fmt.Errorf("tool %q: %w", name, err)
		}
	}
	return nil
}

func (p protected) checkMounts(names []string, tools map[string]registry.ToolSpec) error {
	var owners, granted []string
	var writable []bool
	for _, name := range names {
		for _, mount := range tools[name].Grants.Files {
			owners, granted, writable = append(owners, name), append(granted, mount.Path), append(writable, mount.Write)
		}
	}
	if len(granted) == 0 {
		return nil
	}
	paths, privatePaths := make([]string, len(p.files)), make([]string, len(p.files))
	for n, file := range p.files {
		if paths[n] = file.path; file.private {
			privatePaths[n] = file.path
		}
	}
	exposed := func(mount, file int) error {
		return fmt.Errorf("tool %q: the file grant %q exposes %s, %q, which no tool may read; grant a narrower folder, or keep that elsewhere",
			owners[mount], granted[mount], p.files[file].what, paths[file])
	}
	all, private, mounts := rule.NewPathIndex(paths...), rule.NewPathIndex(privatePaths...), rule.NewPathIndex(granted...)
	for mount, folder := range granted {
		file, held := all.FirstIn(folder)
		if held && writable[mount] && !p.files[file].private {
			return fmt.Errorf("tool %q: %w", owners[mount], rule.ErrInReach(folder, p.files[file].what, paths[file]))
		}
		if file, held := private.FirstIn(folder); held {
			return exposed(mount, file)
		}
	}
	for file, path := range privatePaths { // a private directory may hold a grant, too
		if mount, held := mounts.FirstIn(path); held {
			return exposed(mount, file)
		}
	}
	return nil
}

func (p protected) checkEnv(grants registry.Grants) error {
	for variable, content := range grants.Env {
		for _, s := range p.secrets {
			if kept := strings.TrimSpace(os.Getenv(s.env)); kept != "" && strings.TrimSpace(content) == kept {
				return fmt.Errorf("the variable %s holds the secret for %s, which no tool may see; do not grant that variable", yamlnode.Quote(variable), s.Host)
			}
		}
	}
	return nil
}

// storeFiles lists the key-value store's files. Once the store exists it is private
// even if this config does not use it, since it holds the data of other runs.
func (c *Config) storeFiles() []hostFile {
	path, err := StorePath()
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

func (c *Config) secrets() (all []secret) {
	for _, tool := range c.Tools {
		if tool.http != nil {
			all = append(all, tool.http.sources()...)
		}
	}
	return all
}

// processFiles protects /proc, where Linux shows a process's environment and
// memory, if there is a secret to find there.
func processFiles(hasSecrets bool) []hostFile {
	if _, err := os.Stat("/proc/self"); err != nil || !hasSecrets {
		return nil
	}
	return []hostFile{{"the secrets in this process's variables and memory", "/proc", true}}
}
