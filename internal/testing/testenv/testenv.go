// Package testenv gives tests their modules and a compile cache.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Root returns the top of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..", "..")
}

// CacheDir returns a compile cache that test processes share, since compiling a
// Go guest under the race detector takes many seconds.
func CacheDir(testing.TB) string {
	return filepath.Join(os.TempDir(), fmt.Sprintf("wasmtool-test-cache-%d", os.Getuid()))
}

// ModulePath returns the path of a module in testdata/wasm.
func ModulePath(_ testing.TB, name string) string {
	return filepath.Join(Root(), "testdata", "wasm", name+".wasm")
}

// Module reads a module in testdata/wasm.
func Module(t testing.TB, name string) []byte {
	t.Helper()
	binary, err := os.ReadFile(ModulePath(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

// GoGuest builds the Go tool in a folder of the repository and returns the module's path.
func GoGuest(t testing.TB, dir string) string {
	t.Helper()
	return GoBuild(t, filepath.Join(Root(), dir), "-buildmode=c-shared", "-ldflags=-s -w -buildid=", ".")
}

// GoBuild runs go build for wasip1 in dir and returns the module's path.
func GoBuild(t testing.TB, dir string, args ...string) string {
	t.Helper()
	module := filepath.Join(t.TempDir(), "guest.wasm")
	build := exec.CommandContext(t.Context(), "go", append([]string{"build", "-trimpath", "-buildvcs=false", "-o", module}, args...)...)
	build.Dir, build.Env = dir, append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", dir, err, output)
	}
	return module
}
