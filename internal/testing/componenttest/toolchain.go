// Package componenttest gives tests and benchmarks real components, wasmtime's own
// component runtime to compare with, and random types and values.
//
// A toolchain is installed, and a component built, once for each version of its files.
// The result is kept in the temporary directory, where test processes share it.
package componenttest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

func testdata(name string) string {
	return filepath.Join(testenv.Root(), "internal", "testing", "componenttest", "testdata", name)
}

// building holds a mutex for each directory that [Once] makes.
var building sync.Map

// Once returns a copy of the directory source in which build has run. It builds again
// only for another name, or when a file has changed. The copy is moved afterwards.
func Once(name, source string, build func(dir string) error) (string, error) {
	digest := sha256.New()
	err := fs.WalkDir(os.DirFS(source), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(source, path))
		_, _ = fmt.Fprintf(digest, "%q %x", path, sha256.Sum256(content))
		return err
	})
	if err != nil {
		return "", err
	}
	dir := fmt.Sprintf("%s-%s-%.8x", testenv.CacheDir(nil), name, digest.Sum(nil))
	lock, _ := building.LoadOrStore(dir, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	staging, err := os.MkdirTemp("", "wasmtool-test-"+name)
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	if err := os.CopyFS(staging, os.DirFS(source)); err != nil {
		return "", err
	}
	if err := build(staging); err != nil {
		return "", err
	}
	_ = os.Rename(staging, dir) // another process may have been first
	return dir, nil
}

// Run runs a command in dir. Cargo shares its target directory with the other tests.
func Run(ctx context.Context, dir string, command ...string) error {
	step := exec.CommandContext(ctx, command[0], command[1:]...)
	step.Dir, step.Env = dir, append(os.Environ(), "CARGO_TARGET_DIR="+cargoTarget())
	if output, err := step.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}

func cargoTarget() string { return testenv.CacheDir(nil) + "-cargo" }

// Interpreter returns a Python that has the packages wasmtime and componentize-py.
func Interpreter(ctx context.Context) (string, error) {
	dir, err := Once("pip", testdata("pip"), func(dir string) error {
		if err := Run(ctx, dir, "python3", "-m", "venv", "venv"); err != nil {
			return err
		}
		return Run(ctx, dir, "venv/bin/python", "-m", "pip", "install", "--quiet", "--only-binary", ":all:", "--requirement", "requirements.txt")
	})
	return filepath.Join(dir, "venv", "bin", "python"), err
}

// ComponentizePy runs componentize-py in dir.
func ComponentizePy(ctx context.Context, dir string, args ...string) error {
	python, err := Interpreter(ctx)
	if err != nil {
		return err
	}
	// The script's first line names the place where it was installed.
	return Run(ctx, dir, append([]string{python, filepath.Join(filepath.Dir(python), "componentize-py")}, args...)...)
}

// Node runs the command jco or componentize-js in dir.
func Node(ctx context.Context, dir, command string, args ...string) error {
	installed, err := Once("npm", testdata("npm"), func(dir string) error {
		return Run(ctx, dir, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	})
	if err != nil {
		return err
	}
	return Run(ctx, dir, append([]string{filepath.Join(installed, "node_modules", ".bin", command)}, args...)...)
}

// Cargo builds the crate in dir, which uses wit-bindgen, to the component output.
func Cargo(ctx context.Context, dir, crate, output string) error {
	const target = "wasm32-unknown-unknown"
	if err := Run(ctx, dir, "cargo", "build", "--locked", "--release", "--target", target); err != nil {
		return err
	}
	return Node(ctx, dir, "jco", "new", filepath.Join(cargoTarget(), target, "release", crate+".wasm"), "-o", output)
}
