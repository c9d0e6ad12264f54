//go:build integration

package sandboxtest

import (
	"bytes"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/wasmtool/wasmtool"
	"github.com/wasmtool/wasmtool/examples/internal/exampletest"
	"github.com/wasmtool/wasmtool/internal/cli/toolchain"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestIntegrationResolveAgainstARegistry(t *testing.T) {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI != "/@scope%2Fpad" {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, `{"dist-tags":{"latest":"2.0.0"},"versions":{"1.9.0":{},"1.10.0":{"deprecated":"use 2"},"2.0.0":{}}}`)
	}))
	defer registry.Close()

	t.Setenv("npm_config_prefer_offline", "true")
	tree := t.TempDir()
	dir := filepath.Join(tree, "examples", "npmversions")
	must(0, os.CopyFS(filepath.Join(tree, "sdk", "typescript"), must(fs.Sub(wasmtool.SDKSources, "sdk/typescript"))))
	must(0, os.MkdirAll(dir, 0o700))
	for _, name := range []string{"package.json", "tool.ts", "tool.test.ts", "wasmtool.yaml"} {
		content := bytes.ReplaceAll(must(os.ReadFile(filepath.Join("..", name))), []byte("https://registry.npmjs.org"), []byte(registry.URL))
		must(0, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	module := must(toolchain.Build(t.Context(), toolchain.Options{Dir: dir, Language: must(toolchain.Detect(dir)), Log: t.Output()}))
	must(0, toolchain.Save(filepath.Join(dir, "npmversions.wasm"), module))

	const resolve = "tool.npm.resolve"
	exampletest.Run(t, exampletest.Open(t, filepath.Join(dir, "wasmtool.yaml")), []exampletest.Step{
		{Uses: resolve, With: `{"name":"@scope/pad","range":"^1"}`, Want: `{"version":"1.10.0","latest":"2.0.0","behind":"major","deprecated":"use 2"}`},
		{Uses: resolve, With: `{"name":"@scope/pad"}`, Want: `{"version":"2.0.0","latest":"2.0.0"}`},
		{Uses: resolve, With: `{"name":"@scope/pad","range":"3"}`, Want: `tool_error: no version of @scope/pad fits 3`},
		{Uses: resolve, With: `{"name":"@scope/pad","range":"soon"}`, Want: `invalid_input: range: not a range`},
		{Uses: resolve, With: `{"name":"absent"}`, Want: `tool_error: npm has no package absent`},
	}...)

	native := exec.CommandContext(t.Context(), "npm", "test")
	native.Dir = dir
	if output, err := native.CombinedOutput(); err != nil {
		t.Errorf("npm test: %v\n%s", err, output)
	}
}
