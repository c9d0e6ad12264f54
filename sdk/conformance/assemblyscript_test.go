//go:build integration

package conformance

import (
	"os"
	"path/filepath"
	"testing"
)

// testAssemblyScriptFake runs the module under Node, as an author's own tests would.
func (s *subject) testAssemblyScriptFake(t *testing.T) {
	test := must(os.ReadFile(filepath.Join("testdata", "assemblyscript", "fake.test.js")))
	must(0, os.WriteFile(filepath.Join(s.dir, "fake.test.js"), test, 0o600))
	must(0, os.WriteFile(filepath.Join(s.dir, "conformance.wasm"), s.module, 0o600))
	run(t, s.dir, "node", "fake.test.js")
}
