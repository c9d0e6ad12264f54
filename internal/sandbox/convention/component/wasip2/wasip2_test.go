package wasip2_test

import (
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component/wasip2"
)

func TestEveryVersionOfWASI02IsFound(t *testing.T) {
	for version, want := range map[string]bool{"@0.2.0": true, "@0.2.12": true, "@0.2.0-draft": true, "@0.3.0": false, "@0.20.0": false, "": false} {
		if _, found := wasip2.Lookup("wasi:io/streams"+version, "[method]input-stream.read"); found != want {
			t.Errorf("version %q: found is %v", version, found)
		}
	}
}
