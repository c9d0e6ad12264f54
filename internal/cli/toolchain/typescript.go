package toolchain

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/wasmtool/wasmtool/internal/sandbox/quickjs"
)

// scriptSDK is the package on which a project in TypeScript or JavaScript depends.
const scriptSDK = "wasmtool-sdk"

// compileScript has the project's SDK bundle it, and joins that with the interpreter.
func (b *build) compileScript() (string, error) {
	if !isOnPath("node") {
		return "", installNode.missing()
	}
	if err := b.installPackages(); err != nil {
		return "", err
	}
	project, err := readPackageJSON(b.dir)
	if err != nil {
		return "", err
	}
	sdk, engine := findPackage(b.dir, scriptSDK), findPackage(b.dir, quickjs.Package)
	switch {
	case project.Main == "":
		return "", errors.New(`package.json does not name the tool's file; add "main": "tool.ts"`)
	case sdk == "":
		return "", errors.New("the project does not depend on its copy of the SDK; in its folder, run: npm install ./" + scriptSDK)
	case engine == "":
		return "", errors.New("the SDK's packages are missing; in the project's folder, run: npm install")
	}
	interpreter, err := os.ReadFile(filepath.Join(engine, quickjs.File))
	if err == nil {
		err = quickjs.Check(interpreter)
	}
	if err != nil {
		return "", fmt.Errorf("%w; in the project's folder, run wasmtool sdk update and then npm install", err)
	}

	bundle := filepath.Join(b.scratch, "bundle.json")
	if err := b.run("node", filepath.Join(sdk, "build.js"), project.Main, bundle); err != nil {
		return "", err
	}
	script := quickjs.Script{Name: "bundle.js"}
	content, err := os.ReadFile(bundle)
	if err == nil {
		err = json.Unmarshal(content, &script)
	}
	if err != nil {
		return "", fmt.Errorf("reading the bundle: %w", err)
	}
	module, err := quickjs.Build(interpreter, script)
	if err != nil {
		return "", err
	}
	return b.moduleFile(), os.WriteFile(b.moduleFile(), module, 0o600)
}

// scriptLanguage returns the language of a project that depends on scriptSDK, or "".
func scriptLanguage(dir string) Language {
	project, err := readPackageJSON(dir)
	switch {
	case err != nil && exists(dir, scriptSDK, "build.js"): // the build says what is wrong with the file
		return TypeScript
	case project.packages()[scriptSDK] == nil:
		return ""
	case filepath.Ext(project.Main) == ".ts":
		return TypeScript
	}
	return JavaScript
}
