//go:build unix && integration

package wasi_test

import (
	"os/exec"
	"path/filepath"
	"testing"
)

func TestCGuest(t *testing.T) {
	module := filepath.Join(t.TempDir(), "stdio.wasm")
	clang := exec.CommandContext(t.Context(), "clang", "--target=wasm32-wasi", "-mexec-model=reactor", "-O1", "-o", module, "testdata/stdio.c")
	if output, err := clang.CombinedOutput(); err != nil {
		t.Fatalf("clang: %v\n%s", err, output)
	}
	checkGuest(t, module, `{"failedLine":0}`)
}
