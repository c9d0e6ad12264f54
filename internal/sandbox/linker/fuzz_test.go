package linker

import (
	"errors"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	cg "github.com/wasmtool/wasmtool/internal/testing/componentgen"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

func addSeeds(f *testing.F) {
	f.Add(sample())
	f.Add(composed(cg.Signature(u32, "x", cg.Of(wit.Char)), gen.LocalGet, 0))
	for _, test := range merges() {
		f.Add(test.Binary)
	}
	for _, bad := range append(unsupported(), invalid()...) {
		f.Add(bad.binary)
	}
}

// FuzzDecodeComponent checks that the decoder fails only with an error, and at a place in the file.
func FuzzDecodeComponent(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, binary []byte) {
		var definitions []definition
		err := wasm.Try(func() { definitions, _ = decode(binary) })
		if failure, ok := errors.AsType[*wasm.Error](err); ok && (failure.Offset < 0 || failure.Offset > len(binary)) {
			t.Fatalf("%v, in %d bytes", err, len(binary))
		}
		if len(definitions) > len(binary) {
			t.Fatalf("%d definitions came from %d bytes", len(definitions), len(binary))
		}
	})
}

// FuzzLinkComponent checks that whatever links can be rewritten, and has a world that
// agrees with its core types, since the host trusts that when it reads a call's stack.
func FuzzLinkComponent(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, binary []byte) {
		parsed, err := Parse(binary)
		if err != nil || parsed.World == nil {
			return
		}
		parsed.Rewrite()
		world, err := wit.DecodeWorld(parsed.World)
		if err != nil || len(world.Imports) != len(parsed.Imports) {
			t.Fatalf("got %+v, %v", world, err)
		}
		same := func(got wasm.Signature, want gen.Type) {
			if got != asIntegers(wasm.Signature(want)) {
				t.Fatalf("a function has the type %s, and its world says %v", got, want)
			}
		}
		for n, i := range world.Imports {
			if i.Role == wit.Call {
				same(parsed.Imports[n].Signature, cg.CoreType(i.Type, true))
			}
		}
		for _, x := range world.Exports {
			same(parsed.Exports[x.Function].Signature, cg.CoreType(x.Type, false))
			if usesMemory(x.Type) && !parsed.ExportsMemory || x.Type.Params.HasPointers && x.Realloc < 0 {
				t.Fatalf("%s lacks a memory or realloc", x.Name)
			}
		}
	})
}
