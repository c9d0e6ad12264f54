// The conformance suite runs Python on wasmtime; another build and compile would show nothing new.
//go:build integration && !wasmtime

package infobox

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/wasmtool/wasmtool/examples/internal/exampletest"
	"github.com/wasmtool/wasmtool/internal/cli/scaffold"
	"github.com/wasmtool/wasmtool/internal/cli/toolchain"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestIntegrationFactsFromAWiki(t *testing.T) {
	wiki := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Query().Get("page") {
		case "ada & é":
			_, _ = io.WriteString(w, `{"parse":{"title":"Ada","text":"<table class='infobox vcard'><tr><th colspan=2>Ada</th></tr>`+
				`<tr><th>Born</th><td>1815<br>London &amp; more<sup class=reference>[1]</sup></td></tr></table>"}}`)
		case "absent":
			_, _ = io.WriteString(w, `{"error":{"code":"missingtitle","info":"No such page."}}`)
		default:
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	defer wiki.Close()

	dir := filepath.Join(t.TempDir(), "infobox")
	must(scaffold.Create(dir, toolchain.Python))
	for _, name := range []string{"tool.py", "test_tool.py", "requirements.txt", "wasmtool.yaml"} {
		content := bytes.ReplaceAll(must(os.ReadFile(name)), []byte("https://en.wikipedia.org"), []byte(wiki.URL))
		must(0, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	module := must(toolchain.Build(t.Context(), toolchain.Options{Dir: dir, Language: must(toolchain.Detect(dir)), Log: t.Output()}))
	must(0, toolchain.Save(filepath.Join(dir, "infobox.wasm"), module))

	const facts = "tool.wiki.facts"
	exampletest.Run(t, exampletest.Open(t, filepath.Join(dir, "wasmtool.yaml")), []exampletest.Step{
		{Uses: facts, With: `{"title":"ada & é"}`, Want: `{"title":"Ada","facts":{"Born":"1815 London & more"}}`},
		{Uses: facts, With: `{"title":"absent"}`, Want: `tool_error: No such page.`},
		{Uses: facts, With: `{"title":"busy"}`, Want: `tool_error: Wikipedia answered 429`},
	}...)

	native := exec.CommandContext(t.Context(), filepath.Join(dir, toolchain.ProjectPython), "-m", "unittest")
	native.Dir = dir
	if output, err := native.CombinedOutput(); err != nil {
		t.Errorf("unittest: %v\n%s", err, output)
	}
}
