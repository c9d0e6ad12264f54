package inspect_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

func TestTheSnippetRaisesTheLimitForALargeModule(t *testing.T) {
	// A custom section of zeros, for which the file is made longer.
	const padding = 64 << 20
	module := binary.AppendUvarint(append(testenv.Module(t, "edition"), 0), padding)
	path := filepath.Join(t.TempDir(), "large.wasm")
	err := os.WriteFile(path, module, 0o600)
	if err == nil {
		err = os.Truncate(path, int64(len(module))+padding)
	}
	if err != nil {
		t.Fatal(err)
	}
	if r := inspectPath(t, path, registry.Limits{Module: 2 * padding}); r.Error != nil || !strings.Contains(r.Config, "limits: {module: 65MiB}") {
		t.Errorf("got %v and %s", r.Error, r.Config)
	}
}
