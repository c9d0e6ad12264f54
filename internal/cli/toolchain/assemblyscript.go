package toolchain

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
)

func (b *build) compileAssemblyScript() (string, error) {
	if !isOnPath("node") {
		return "", installNode.missing()
	}
	if err := b.installPackages(); err != nil {
		return "", err
	}
	compiler := findPackage(b.dir, "assemblyscript")
	if compiler == "" {
		return "", errors.New("the project does not depend on its compiler; in its folder, run: npm install assemblyscript")
	}
	// The other flags are in asconfig.json, so that npm test has them too.
	return b.moduleFile(), b.run("node", filepath.Join(compiler, "bin", "asc.js"), "--outFile", b.moduleFile())
}

// installPackages runs npm only if a dependency is absent, as that takes seconds.
func (b *build) installPackages() error {
	path := filepath.Join(b.dir, "package.json")
	if !exists(path) {
		return nil
	}
	var manifest struct{ Dependencies, DevDependencies map[string]any }
	content, err := readText(path)
	if err == nil {
		err = json.Unmarshal(content, &manifest)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	wanted := map[string]any{}
	maps.Copy(wanted, manifest.Dependencies)
	maps.Copy(wanted, manifest.DevDependencies)
	for name := range wanted {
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
