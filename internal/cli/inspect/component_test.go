package inspect_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	cg "github.com/wasmtool/wasmtool/internal/testing/componentgen"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
	"github.com/wasmtool/wasmtool/registry"
)

func TestOnlyACommandComponentIsOfferedArgsAndTmp(t *testing.T) {
	text, descriptor := cg.Of(wit.String), wit.New(wit.Type{Kind: wit.Own, Resource: "wasi:filesystem/types#descriptor"})
	for iface, isCommand := range map[string]bool{"wasi:cli/run@0.2.0": true, "demo:jobs/run@0.2.0": false} {
		var g cg.Guest
		g.Import("wasi:cli/environment@0.2.0", "get-arguments", cg.Signature(cg.Of(wit.List, text)))
		g.Import("wasi:filesystem/preopens@0.2.0", "get-directories", cg.Signature(cg.Of(wit.List, cg.Of(wit.Tuple, descriptor, text))))
		g.Export(iface, "run", cg.Signature(cg.Of(wit.Result, nil, nil)), "", gen.I32Const, 0)
		path := filepath.Join(t.TempDir(), "job.wasm")
		if err := os.WriteFile(path, g.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
		r := inspectPath(t, path, registry.Limits{})
		if r.Error != nil {
			t.Fatal(r.Error)
		}
		if strings.Contains(r.Config, "# args:") != isCommand || strings.Contains(r.Config, "# tmp:") != isCommand || r.Reset.Fast == isCommand {
			t.Errorf("%s:\n%s", iface, r.Text())
		}
	}
}
