//go:build integration

package wasm_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

func build(t *testing.T, compiler string, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "guest.wasm")
	if output, err := exec.CommandContext(t.Context(), compiler, append(args, "-o", path)...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", compiler, err, output)
	}
	mustHaveRoom(t, path)
	return path
}

// mustHaveRoom wants a compiler's module well inside the limits on compile cost.
func mustHaveRoom(t *testing.T, path string) {
	t.Helper()
	if share := parse(t, read(t, path)).ShareOfAllowance(); share > 0.5 {
		t.Errorf("it takes %.0f%% of what a module of its size may cost", 100*share)
	}
}

func TestIntegrationRewritingChangesNoBehaviourOfC(t *testing.T) {
	for _, level := range []string{"-O0", "-O3"} {
		t.Run(level, func(t *testing.T) {
			path := build(t, "clang", "--target=wasm32-wasi", level, "-msimd128", "-mbulk-memory", "-msign-ext", "-mnontrapping-fptoint", "testdata/work.c")
			counts := map[uint16]int{}
			parse(t, read(t, path)).Opcodes(counts)
			if counts[0xfdba] == 0 {
				t.Error("it has no i32x4.dot_i16x8_s")
			}
			compareCompiled(t, path, "_start", "sorted 1 squares 333833500 steps 111 root 1.414\nexit 3", subjects)
		})
	}
}

func TestIntegrationRewritingChangesNoBehaviourOfRust(t *testing.T) {
	for _, level := range []string{"0", "3"} {
		t.Run(level, func(t *testing.T) {
			path := build(t, "rustc", "--target=wasm32-unknown-unknown", "--edition=2021", "--crate-type=cdylib",
				"-Copt-level="+level, "-Ctarget-feature=+simd128", "testdata/work.rs")
			compareCompiled(t, path, "run", "words 97 squares 333833500 area 12.142\n"+engine.Unreachable, subjects)
		})
	}
}

func TestIntegrationLargeGoProgramsAreWellInsideTheLimits(t *testing.T) {
	mustHaveRoom(t, testenv.GoBuild(t, ".", "cmd/gofmt"))
	mustHaveRoom(t, testenv.GoBuild(t, "testdata/large", "."))
}
