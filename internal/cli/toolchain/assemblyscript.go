package toolchain

import (
	"errors"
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
