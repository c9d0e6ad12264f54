package quickjs_test

import (
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/quickjs"
)

func TestAnotherInterpreterIsRefused(t *testing.T) {
	_, err := quickjs.Build([]byte("\x00asm\x01\x00\x00\x00"), quickjs.Script{})
	if err == nil || !strings.Contains(err.Error(), quickjs.Package+"@"+quickjs.Version) {
		t.Errorf("got %v", err)
	}
}
