//go:build integration

package esbuild

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/wasmtool/wasmtool/examples/internal/exampletest"
)

func TestIntegrationEsbuildFromNPM(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"package.json", "wasmtool.yaml"} {
		content, err := os.ReadFile(name)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), content, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	install := exec.CommandContext(t.Context(), "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund")
	install.Dir = dir
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("npm install: %v\n%s", err, output)
	}
	exampletest.Run(t, exampletest.Open(t, filepath.Join(dir, "wasmtool.yaml")), []exampletest.Step{
		{Uses: "tool.esbuild.check", With: `{"source":"let x = 1","language":"js"}`, Want: `{"exitCode":0,"stdout":"","stderr":""}`},
		{Uses: "tool.esbuild.check", With: `{"source":"let x = ;","language":"js"}`, Want: `{"exitCode":1,"stdout":"","stderr":"✘ [ERROR] Unexpected \";\"`},
		{Uses: "tool.esbuild.compile", With: `{"source":"const n: number = 1 + 2","minify":true}`, Want: `{"exitCode":0,"stdout":"","stderr":"","files":{"/tmp/out.js":"const n=3;\n"}}`},
		{Uses: "tool.esbuild.compile", With: `{"source":"const n: = 1"}`, Want: `tool_error: the command exited with status 1: ✘ [ERROR] Unexpected "="`},
		{Uses: "tool.esbuild.check", With: `{"source":"","language":"cobol"}`, Want: `invalid_input`},
	}...)
}
