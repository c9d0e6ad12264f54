//go:build wasmtime

package main

import (
	"os"
	"os/exec"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

func TestTheEngineFlagPicksWasmtime(t *testing.T) {
	if engine, err := selectEngine("wasmtime"); err != nil || engine.Name() != "wasmtime" {
		t.Fatalf("got %v, %v", engine, err)
	}
	call := exec.CommandContext(t.Context(), "wasmtool", "call", "tool.native.echo", `{"n":7}`, "--get", "echo.n", "--engine", "wasmtime")
	call.Env = append(os.Environ(), "WASMTOOL_CACHE="+testenv.CacheDir(t), "WASMTOOL_CONFIG=")
	if output, err := call.CombinedOutput(); string(output) != "7\n" {
		t.Errorf("got %q, %v", output, err)
	}
}
