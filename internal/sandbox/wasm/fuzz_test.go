package wasm_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	. "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

func addSeeds(f *testing.F) {
	for _, r := range refusals() {
		f.Add(r.binary)
	}
	for _, shape := range Shapes() {
		if binary := shape.Make(2); len(binary) < 500 {
			f.Add(binary)
		}
	}
	f.Add(Generate(1))
	f.Add(Cat(code(), names(1, 0, Sized("main"))))
	// These are ill-typed where the rewriter inserts or replaces code.
	for _, body := range [][]byte{
		Cat(Call, 0, I32Const, 0), Cat(I64Const, 0, MemoryGrow, 0, Drop), Cat(RefFunc, 0, LocalSet, 0),
		Cat(I32Const, 0, I32Const, 0, I64Const, 0, MemoryFill, 0), Cat(LocalGet, 0, MemoryFill, 0), Cat(Unreachable, I64Const, 0, TableFill, 0),
		Cat(Loop, I32, Br, 0, End), Cat(Loop, Void, Block, Void, LocalGet, 0, BrTable, 0, 0, I64Const, 0, LocalSet, 0, Br, 1, End, End),
	} {
		f.Add(code(body))
	}
}

// FuzzParse wants no panic, no allocation out of proportion, and no place outside the file.
func FuzzParse(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, binary []byte) {
		mustNotBloat(t, binary)
		m, err := wasm.Parse(binary)
		if err != nil {
			if refusal, ok := errors.AsType[*wasm.Error](err); !ok || refusal.Offset > len(binary) {
				t.Fatalf("the error is %#v", err)
			}
			return
		}
		program := m.Rewrite()
		if len(program.Binary) > 1000+64*len(binary) {
			t.Fatalf("%d bytes were rewritten to %d", len(binary), len(program.Binary))
		}
		for function := range program.Functions + 3 {
			program.FunctionName(function)
		}
		if program.InitialPages <= 16 {
			program.InitMemory(make([]byte, program.InitialPages*wasm.PageSize))
		}
		// The adapter may refuse it, but must come back.
		if module, _, err := subjects[0].engine.Compile(engine.Source{Binary: program.Binary, Imports: program.ImportSignatures()}); err == nil {
			module.Close()
		}
	})
}

// FuzzRewrite wants wazero's verdict on an accepted module to be the same before and after.
func FuzzRewrite(f *testing.F) {
	addSeeds(f)
	f.Fuzz(sameVerdict)
}

// FuzzRewriteCode is FuzzRewrite for one function's code, where no change spoils a section's length.
func FuzzRewriteCode(f *testing.F) {
	f.Add(Cat(Loop, Void, Block, Void, Block, Void, LocalGet, 0, BrTable, 1, 0, 1, End, I32Const, 1, LocalSet, 0, Br, 1, End, Call, 0, Br, 0, End))
	f.Add(Cat(LocalGet, 0, MemoryGrow, 0, If, I32, RefFunc, 0, RefIsNull, Else, Return, End, LocalGet, 0, LocalGet, 0, MemoryInit, 0, 0))
	f.Add(Cat(Unreachable, Vector, 0x54, 0, 0, 1, Drop, TableCopy, 0, 0, SelectTyped, 1, I64, GlobalSet, 0, CallIndirect, 0, 0))
	f.Add(Cat(Loop, Void, Block, Void, LocalGet, 0, BrTable, 0, 0, End, LocalGet, 0, I32Const, 8, I32Add, LocalGet, 0, I32Const, 4, I32Sub, LocalTee, 0,
		I32Load, 2, 0, I32Store, 2, 4, LocalGet, 0, 0xad, I64Const, 8, I64Add, 0xa7, I32Load, 2, 0, Drop, I32Const, 0, LocalSet, 0, Br, 0, End))
	f.Fuzz(func(t *testing.T, body []byte) { sameVerdict(t, code(body)) })
}

// FuzzGenerated runs more generated modules than the tests do.
func FuzzGenerated(f *testing.F) {
	f.Add(uint64(1 << 40))
	f.Fuzz(func(t *testing.T, seed uint64) { compareGenerated(t, seed) })
}

func sameVerdict(t *testing.T, binary []byte) {
	m, err := wasm.Parse(binary)
	if err != nil {
		return
	}
	if slices.ContainsFunc(m.Imports, func(i wasm.Import) bool { return i.Module == "" }) {
		return // valid, but wazero refuses the name, which the rewriter replaces
	}
	before, after := validate(essential(binary)), validate(m.Rewrite().Binary)
	if (before == nil) != (after == nil) {
		t.Fatalf("before rewriting: %v\nafter: %v", before, after)
	}
}

func validate(binary []byte) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("panic: %v", failure)
		}
	}()
	runtime := newWazero(wazero.NewRuntimeConfig())
	defer func() { _ = runtime.Close(context.Background()) }()
	_, err = runtime.CompileModule(context.Background(), binary)
	return err
}

// essential drops a checked module's custom sections, which can crash wazero.
func essential(module []byte) []byte {
	kept := Binary()
	for rest := module[len(kept):]; len(rest) > 0; {
		size, n := binary.Uvarint(rest[1:])
		end := 1 + n + int(size)
		if rest[0] != CustomSection {
			kept = append(kept, rest[:end]...)
		}
		rest = rest[end:]
	}
	return kept
}
