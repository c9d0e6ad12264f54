package codemode_test

import (
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/codemode"
)

func TestAnotherInterpreterIsRefused(t *testing.T) {
	if _, err := codemode.Module([]byte("\x00asm\x01\x00\x00\x00")); err == nil || !strings.Contains(err.Error(), "quickjs-wasi@") {
		t.Errorf("got %v, want an error that names the package", err)
	}
}
