// Package quickjstest gives integration tests the JavaScript interpreter, which is
// not committed.
package quickjstest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/quickjs"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

// Path returns the interpreter's file. The first test to ask installs it with npm,
// in a directory that test processes share.
func Path(t testing.TB) string {
	t.Helper()
	dir := testenv.CacheDir(t) + "-quickjs-" + quickjs.Version
	file := filepath.Join(dir, "node_modules", quickjs.Package, quickjs.File)
	if _, err := os.Stat(file); err == nil {
		return file
	}
	fresh := t.TempDir()
	install := exec.CommandContext(t.Context(), "npm", "install", "--prefix", fresh, "--ignore-scripts", "--no-audit", "--no-fund", quickjs.Package+"@"+quickjs.Version)
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("npm install: %v\n%s", err, output)
	}
	_ = os.Rename(fresh, dir) // another process may have been first
	return file
}

// Interpreter returns the content of [Path].
func Interpreter(t testing.TB) []byte {
	t.Helper()
	binary, err := os.ReadFile(Path(t))
	if err != nil {
		t.Fatal(err)
	}
	return binary
}
