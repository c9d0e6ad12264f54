package sandboxtest

import (
	"os"
	"slices"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

func TestAModuleImportsOnlyWhatItCalls(t *testing.T) {
	for name, want := range map[string][]string{
		"reflective": {"read", "respond"},
		"sample":     {"catalog.get", "host.mirror", "log.write", "progress.report", "read", "respond"},
	} {
		binary, err := os.ReadFile(testenv.GoGuest(t, "sdk/go/testdata/"+name))
		if err != nil {
			t.Fatal(err)
		}
		module, err := wasm.Parse(binary)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, imported := range module.Imports {
			if imported.Module != "wasi_snapshot_preview1" {
				got = append(got, imported.Name)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s imports %q, want %q", name, got, want)
		}
	}
}
