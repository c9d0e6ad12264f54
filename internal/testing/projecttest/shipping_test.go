//go:build integration

package projecttest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

// shell runs a script in a folder, with cgo off, and returns what it prints.
func shell(t *testing.T, dir, script string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "bash", "-euc", script)
	command.Dir = dir
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "ROOT="+testenv.Root(), "WASMTOOL_CACHE="+testenv.CacheDir(t))
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v\n%s", script, err, output)
	}
	return string(output)
}

// codeBlock returns the first block in that language on a page.
func codeBlock(t *testing.T, page, language string) string {
	t.Helper()
	_, block, _ := strings.Cut(read(t, page), "```"+language+"\n")
	block, _, found := strings.Cut(block, "```")
	if !found {
		t.Fatalf("%s has no %s block", page, language)
	}
	return block
}

const search = ` call tool.catalog.pattern_search --arg query=refused --catalog `

func wantPatterns(t *testing.T, output string) {
	t.Helper()
	if !strings.Contains(strings.ToLower(output), "connection refused") {
		t.Errorf("no pattern was found: %s", output)
	}
}

func TestIntegrationTheArchiveRunsAnywhere(t *testing.T) {
	wantPatterns(t, shell(t, t.TempDir(), `
		DIST=$PWD make -s -C "$ROOT" dist TARGETS=`+runtime.GOOS+"/"+runtime.GOARCH+`
		tar -xzf wasmtool-*.tar.gz --strip-components 1
		./wasmtool`+search+`examples/catalog/patterns.json`))
}

func TestIntegrationAnInstalledCommandNeedsNoClone(t *testing.T) {
	wantPatterns(t, shell(t, t.TempDir(), `
		git clone -q "$ROOT" clone
		(cd clone && GOBIN=$PWD/.. go install -trimpath ./cmd/wasmtool)
		mv clone/examples/catalog/patterns.json . && rm -rf clone
		./wasmtool`+search+`patterns.json`))
}

func TestIntegrationTheEmbeddingGuideWorksInAnotherModule(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(codeBlock(t, "docs/guides/embedding.md", "go")), 0o600); err != nil {
		t.Fatal(err)
	}
	wantPatterns(t, shell(t, dir, `
		ln -s "$ROOT" wasmtool && mkdir host && mv main.go host && cd host && go mod init example.com/host
		`+codeBlock(t, "docs/guides/embedding.md", "sh")+`
		go run -trimpath .`))
	for _, unwanted := range []string{"wasmtime", "modelcontextprotocol", "pgx", "bbolt", "cobra"} {
		if required := shell(t, dir, "cat host/go.mod"); strings.Contains(required, unwanted) {
			t.Errorf("an embedder requires %s:\n%s", unwanted, required)
		}
	}
}

func TestIntegrationCommittedModulesMatchTheirSources(t *testing.T) {
	compared := 0
	for source := range strings.FieldsSeq(shell(t, testenv.Root(), "git ls-files '*.wat'")) {
		committed, err := os.ReadFile(filepath.Join(testenv.Root(), strings.TrimSuffix(source, ".wat")+".wasm"))
		if err != nil {
			t.Fatal(err)
		}
		if built := shell(t, testenv.Root(), "wat2wasm --debug-names --output=- "+source); !bytes.Equal(committed, []byte(built)) {
			t.Errorf("the module beside %s is stale; run make guests", source)
		}
		compared++
	}
	if compared == 0 {
		t.Error("no sources were found")
	}
}
