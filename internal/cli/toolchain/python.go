package toolchain

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

const (
	pythonSource       = "tool.py"
	pythonRequirements = "requirements.txt"
	pythonEnvironment  = ".venv"
	// componentizePy is the release whose bindings and mounts the SDK was written for.
	componentizePy = "componentize-py==0.25.1"
	// runComponentizePy stands for its script, which stops working when a project is moved.
	runComponentizePy = "import componentize_py, sys; sys.exit(componentize_py.script())"
)

// ProjectPython is the interpreter of a Python project's environment, from the project's folder.
var ProjectPython = func() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(pythonEnvironment, "Scripts", "python.exe")
	}
	return filepath.Join(pythonEnvironment, "bin", "python")
}()

// compilePython has componentize-py load the project, and lists in the component's payload
// the host functions that it declared meanwhile. The SDK's _component.py is the other half.
func (b *build) compilePython() (string, error) {
	sdk, python := filepath.Join(b.dir, scriptSDK), filepath.Join(b.dir, ProjectPython)
	switch {
	case !exists(b.dir, pythonSource):
		return "", errors.New("the project has no " + pythonSource)
	case !exists(sdk, "tool.wit"):
		return "", errors.New("the project has no copy of the SDK; take the folder " + scriptSDK + " from a project that wasmtool new --lang python writes")
	}
	packages, err := b.preparePython(python)
	if err != nil {
		return "", err
	}
	_, _ = fmt.Fprintln(b.log, "Running componentize-py, which takes a while")
	b.env = append(b.env, "VIRTUAL_ENV="+filepath.Join(b.dir, pythonEnvironment)) // or it would add another's packages
	cmd := b.command(python, "-I", "-c", runComponentizePy, "--quiet", "-d", filepath.Join(sdk, "tool.wit"), "-w", "tool", "componentize",
		"-p", b.dir, "-p", sdk, "-p", packages, "-p", b.scratch, "wasmtool._component", "-o", b.moduleFile())
	if said, err := cmd.CombinedOutput(); err != nil {
		if failure, err := os.ReadFile(filepath.Join(b.scratch, "failure")); err == nil {
			said = failure // the same, without a backtrace of the interpreter
		}
		_, _ = fmt.Fprintf(b.log, "%s\n", said)
		return "", &FailedError{Program: "componentize-py", Cause: err}
	}
	var payload wasm.Payload
	functions, err := os.ReadFile(filepath.Join(b.scratch, "functions"))
	if err == nil {
		err = json.Unmarshal(functions, &payload.Functions)
	}
	if err != nil {
		return "", fmt.Errorf("reading the tool's host functions: %w", err)
	}
	component, err := os.ReadFile(b.moduleFile())
	if err != nil {
		return "", err
	}
	return b.moduleFile(), os.WriteFile(b.moduleFile(), payload.AppendTo(component), 0o600)
}

// preparePython brings the project's environment up to date, and returns its site-packages.
func (b *build) preparePython(python string) (string, error) {
	if !exists(python) {
		if err := b.createEnvironment(); err != nil {
			return "", err
		}
	}
	packages := b.ask(python, "-I", "-X", "utf8", "-c", "import sysconfig; print(sysconfig.get_path('purelib'))")
	if packages == "" {
		return "", errors.New("the Python in " + pythonEnvironment + " does not run; delete that folder, and build again")
	}
	install := []string{"-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", componentizePy}
	requirements, err := os.ReadFile(filepath.Join(b.dir, pythonRequirements))
	if err == nil {
		install = append(install, "--requirement", pythonRequirements)
	}
	sdk, err := filepath.Rel(packages, filepath.Join(b.dir, scriptSDK))
	if err != nil {
		return "", err
	}
	// This file puts the SDK on the path of tests and editors. Its comment tells whether pip has work.
	file, content := filepath.Join(packages, "wasmtool.pth"), fmt.Sprintf("# %s %x\n%s\n", componentizePy, sha256.Sum256(requirements), sdk)
	if written, _ := os.ReadFile(file); string(written) == content {
		return packages, nil
	}
	_, _ = fmt.Fprintln(b.log, "Installing packages into", pythonEnvironment)
	if !exists(packages, "pip") { // uv makes environments without it
		if err := b.run(python, "-I", "-m", "ensurepip"); err != nil {
			return "", err
		}
	}
	if failed, ok := errors.AsType[*FailedError](b.run(python, install...)); ok {
		return "", &FailedError{Program: "pip", Cause: failed.Cause}
	}
	return packages, os.WriteFile(file, []byte(content), 0o666)
}

func (b *build) createEnvironment() error {
	for _, python := range []string{"python3", "python"} {
		// Debian's venv is there without ensurepip, and then fails.
		if b.ask(python, "-I", "-c", "import ensurepip, sys; print(sys.version_info >= (3, 11))") == "True" {
			return b.run(python, "-I", "-m", "venv", pythonEnvironment)
		}
	}
	return installPython.missing()
}
