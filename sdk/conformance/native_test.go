//go:build integration

package conformance

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

func run(t *testing.T, dir, program string, args ...string) {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CARGO_TARGET_DIR="+testenv.CacheDir(t)+"-cargo", "ASAN_OPTIONS=detect_leaks=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

func TestIntegrationRustSDKNatively(t *testing.T) { run(t, "../rust", "cargo", "test", "--locked") }

func TestIntegrationCSDKNatively(t *testing.T) {
	program := filepath.Join(t.TempDir(), "test")
	run(t, "../c", "cc", "-std=c11", "-Wall", "-Wextra", "-Werror", "-fsanitize=address,undefined", "-fno-sanitize-recover=all",
		"wasmtool.c", "wasmtool_test.c", "-o", program)
	run(t, ".", program)
}
