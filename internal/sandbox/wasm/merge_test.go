package wasm_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	. "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

// padding returns a module whose start function keeps one definition of each kind alive,
// so that every index of a module that is merged after it changes.
func padding() []byte {
	const i32, funcref, prefix, dataDrop, elemDrop = 0x7f, 0x70, 0xfc, 9, 13
	m := Module{
		Tables: [][]byte{{funcref, 0, 0}}, Globals: [][]byte{{i32, 1, I32Const, 0, End}},
		Elements: [][]byte{{1, 0, 0}}, Data: [][]byte{{1, 0}},
	}
	m.Start = U(m.Add(Type{}, "", prefix, 16 /* table.size */, 0, GlobalSet, 0, prefix, dataDrop, 0, prefix, elemDrop, 0))
	return m.Bytes()
}

// renamed is a merged module, called by the names that its exports had.
type renamed struct {
	machine
	names []string
}

func (r renamed) call(name string, args ...uint64) ([]uint64, string) {
	return r.machine.call(wasm.Symbol(slices.Index(r.names, name)), args...)
}

// Generated modules use every instruction that holds an index.
func TestAGeneratedModuleBehavesTheSameAfterMerging(t *testing.T) {
	for seed := range *seeds / 3 {
		binary := Generate(seed)
		var m wasm.Merger
		m.Instantiate(padding(), 0, nil)
		exports := m.Instantiate(binary, 0, func(module, name string) *wasm.Extern {
			return m.Import(wasm.Import{Module: module, Name: name, Signature: wasm.Signature{Params: "I", Results: "I"}})
		})
		m.Keep(exports["memory"])
		maps.DeleteFunc(exports, func(_ string, e *wasm.Extern) bool { return e.Kind() != 0 })
		names := slices.Sorted(maps.Keys(exports))
		for _, name := range names {
			m.Export(exports[name])
		}

		var before, after transcript
		original, merged := subjects[0].original(t, binary, before.host), subjects[0].original(t, m.Encode(), after.host)
		before.exercise(original)
		after.exercise(renamed{merged, names})
		original.close()
		merged.close()
		after.mustEqual(t, "the merged module", before)
	}
}
