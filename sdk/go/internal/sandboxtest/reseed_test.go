package sandboxtest

import (
	"path/filepath"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/runtime"
)

func TestWithoutTheClaimToReseedEachCallStartsAfresh(t *testing.T) {
	rt, err := runtime.New(runtime.Config{Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = rt.Close() })
	const dir = "sdk/go/testdata/seeded"
	for name, module := range map[string]string{
		"withdrawn": testenv.GoGuest(t, dir),
		// A release tag given by hand selects the files that a newer Go would.
		"newer-go": testenv.GoBuild(t, filepath.Join(testenv.Root(), dir),
			"-tags=go1.27", "-buildmode=c-shared", "-ldflags=-s -w -buildid= -X main.keepClaim=yes", "."),
	} {
		t.Run(name, func(t *testing.T) {
			var g guest
			if g.Tool, err = rt.Add(runtime.Spec{Name: name, ModuleFile: module}); err != nil {
				t.Fatal(err)
			}
			if g.info, err = g.Load(t.Context(), nil); err != nil {
				t.Fatal(err)
			}
			if g.info.Manifest.Reseeds || g.info.SlowReset == "" {
				t.Errorf("reseeds is %t, and the reset is slow because %q", g.info.Manifest.Reseeds, g.info.SlowReset)
			}
			var drawn [2]string
			for i := range drawn {
				if drawn[i], err = g.call(t, "draw", `{}`); err != nil {
					t.Fatal(err)
				}
			}
			if drawn[0] == drawn[1] {
				t.Errorf("two calls drew %s", drawn[0])
			}
		})
	}
}
