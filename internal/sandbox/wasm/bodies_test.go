package wasm_test

import (
	"bytes"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	. "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

func TestWithoutBodiesChangesOnlyTheCode(t *testing.T) {
	module := withCode(I32Const, 0, Drop, DataDrop, 0)
	module.Export("f", module.Add(Type{Params: "i", Results: "I"}, "ff", I64Const, 7))
	got := wasm.WithoutBodies(module.Bytes())
	for i := range module.Funcs {
		module.Funcs[i].Locals, module.Funcs[i].Code = "", Cat(Unreachable)
	}
	if want := module.Bytes(); !bytes.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
	if err := validate(wasm.WithoutBodies(parse(t, Generate(1)).Rewrite().Binary)); err != nil {
		t.Error(err)
	}
}
