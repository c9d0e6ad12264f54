package inspect_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

func TestModulesWithTheSameCodeReachWhatTheirPayloadsList(t *testing.T) {
	for want, functions := range map[string][]string{"": nil, "http kv": {"kv.get", "http.request"}} {
		path := filepath.Join(t.TempDir(), "script.wasm")
		if err := os.WriteFile(path, wasm.Payload{Functions: functions}.AppendTo(testenv.Module(t, "payload")), 0o600); err != nil {
			t.Fatal(err)
		}
		if r := inspectPath(t, path, registry.Limits{}); r.Error != nil || reach(r) != want {
			t.Errorf("with %q it reaches %q: %v", functions, reach(r), r.Error)
		}
	}
}
