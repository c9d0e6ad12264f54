package toolchain

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
)

// packageJSON is what a build needs of a project's package.json.
type packageJSON struct {
	Main                          string
	Dependencies, DevDependencies map[string]any
}

func readPackageJSON(dir string) (project packageJSON, err error) {
	path := filepath.Join(dir, "package.json")
	content, err := readText(path)
	if err == nil {
		err = json.Unmarshal(content, &project)
	}
	if err != nil {
		return project, fmt.Errorf("reading %s: %w", path, err)
	}
	return project, nil
}

// packages returns both kinds of dependency.
func (p packageJSON) packages() map[string]any {
	all := map[string]any{}
	maps.Copy(all, p.Dependencies)
	maps.Copy(all, p.DevDependencies)
	return all
}

// installPackages runs npm only if a dependency is absent, as that takes seconds.
func (b *build) installPackages() error {
	if !exists(b.dir, "package.json") {
		return nil
	}
	project, err := readPackageJSON(b.dir)
	if err != nil {
		return err
	}
	for name := range project.packages() {
		if findPackage(b.dir, name) != "" {
			continue
		}
		if !isOnPath("npm") {
			return installNode.missing()
		}
		return b.run("npm", "install", "--include=dev", "--no-audit", "--no-fund")
	}
	return nil
}

// findPackage looks for an installed package as Node does, in dir and above it.
func findPackage(dir, name string) string {
	for !exists(dir, "node_modules", name, "package.json") {
		if filepath.Dir(dir) == dir {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return filepath.Join(dir, "node_modules", name)
}
