//go:build integration

package projecttest

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

// Checking types finds what a cross-compile would, in a fraction of its time.
func TestIntegrationOtherSystemsTypeCheckWithoutCgo(t *testing.T) {
	for _, target := range []string{"darwin/arm64", "windows/amd64", "linux/arm64"} {
		system, processor, _ := strings.Cut(target, "/")
		loaded, err := packages.Load(&packages.Config{
			// With NeedDeps the dependencies are read as source, and not compiled.
			Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes | packages.NeedTypesSizes,
			Dir:  testenv.Root(),
			Env:  append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor),
		}, "./...")
		if err != nil || len(loaded) == 0 {
			t.Fatalf("%s: loaded %d packages: %v", target, len(loaded), err)
		}
		packages.Visit(loaded, nil, func(p *packages.Package) {
			for _, fault := range p.Errors {
				t.Errorf("%s: %v", target, fault)
			}
		})
	}
}
