package linker

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	cg "github.com/wasmtool/wasmtool/internal/testing/componentgen"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

// Core types and kinds, as the binary format spells them.
const (
	i32, i64, f64, funcref                          = 0x7f, 0x7e, 0x7c, 0x70
	funcKind, tableKind, memoryKind, globalKind     = 0, 1, 2, 3
	immutable, mutable                              = 0, 1
	refNull, refFunc, refIsNull, prefix, memoryInit = 0xd0, 0xd2, 0xd1, 0xfc, 8
)

var (
	u32     = cg.Of(wit.U32)
	text    = cg.Of(wit.String)
	gives32 = gen.Type{Results: "i"}
)

func build(define func(*cg.Builder)) []byte {
	var b cg.Builder
	define(&b)
	return b.Bytes()
}

func module(define func(*gen.Module)) []byte {
	var m gen.Module
	define(&m)
	return m.Bytes()
}

func constant(n int) []byte { return gen.Cat(gen.I32Const, gen.S(int64(n))) }

func offset(n int) []byte { return gen.Cat(constant(n), gen.End) }

// imports adds an import from "lib". One that is not a function must follow the module's functions.
func imports(m *gen.Module, name string, kind int, of ...any) {
	m.Imports = append(m.Imports, gen.Cat(gen.Sized("lib"), gen.Sized(name), kind, gen.Cat(of...)))
}

func exports(m *gen.Module, name string, kind, index int) {
	m.Exports = append(m.Exports, gen.Cat(gen.Sized(name), kind, index))
}

// lib exports one of each kind: a function that gives 7, a table of 4 entries, a memory
// of 1 or 2 pages, and the globals "base", which is 2, "counter", "half" and "pointer".
func lib(change ...func(*gen.Module)) []byte {
	return module(func(m *gen.Module) {
		m.Export("seven", m.Add(gives32, "", constant(7)))
		m.Tables, m.Memories = [][]byte{{funcref, 0, 4}}, [][]byte{{1, 1, 2}}
		m.Globals = [][]byte{
			gen.Cat(i32, immutable, offset(2)), gen.Cat(i32, mutable, offset(10)),
			gen.Cat(f64, immutable, gen.F64Const, "\x00\x00\x00\x00\x00\x00\xe0\x3f", gen.End), {funcref, immutable, refFunc, 0, gen.End},
		}
		exports(m, "table", tableKind, 0)
		exports(m, "memory", memoryKind, 0)
		for n, name := range []string{"base", "counter", "half", "pointer"} {
			exports(m, name, globalKind, n)
		}
		for _, apply := range change {
			apply(m)
		}
	})
}

// program instantiates a library and then a module that may import from it, and
// exports that module's "run", which gives a u32.
func program(library []byte, main func(*gen.Module)) []byte {
	return build(func(b *cg.Builder) {
		first := b.InstantiateModule(b.Module(library))
		second := b.InstantiateModule(b.Module(module(main)), cg.Item{Name: "lib", Sort: cg.CoreInstance, Index: first})
		b.Export("run", cg.Func, b.Lift(b.CoreAlias(cg.CoreFunc, second, "run"), b.FuncType(cg.Signature(u32))))
	})
}

// running is a linked component on an engine, with a host of the test's own.
type running struct {
	*wit.World
	api.Module
	t *testing.T
}

func start(t *testing.T, binary []byte, host func(imported wit.Import, stack []uint64)) running {
	t.Helper()
	parsed, err := Parse(binary)
	if err != nil {
		t.Fatal(err)
	}
	merged, world, _ := link(binary)
	engine := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	t.Cleanup(func() { _ = engine.Close(context.Background()) })
	hosts := map[string]wazero.HostModuleBuilder{}
	for n, imported := range parsed.Imports {
		if hosts[imported.Module] == nil {
			hosts[imported.Module] = engine.NewHostModuleBuilder(imported.Module)
		}
		serve := api.GoFunc(func(_ context.Context, stack []uint64) { host(world.Imports[n], stack) })
		hosts[imported.Module].NewFunctionBuilder().
			WithGoFunction(serve, integers(t, imported.Signature.Params), integers(t, imported.Signature.Results)).Export(imported.Name)
	}
	for _, builder := range hosts {
		if _, err := builder.Instantiate(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	instance, err := engine.Instantiate(t.Context(), merged)
	if err != nil {
		t.Fatal(err)
	}
	for _, export := range parsed.Exports {
		integers(t, export.Signature.Params+export.Signature.Results)
	}
	return running{world, instance, t}
}

func integers(t *testing.T, letters string) (types []api.ValueType) {
	t.Helper()
	if strings.Trim(letters, "iI") != "" {
		t.Fatalf("the host would see the types %q", letters)
	}
	for _, letter := range letters {
		types = append(types, map[rune]api.ValueType{'i': api.ValueTypeI32, 'I': api.ValueTypeI64}[letter])
	}
	return types
}

func (r running) try(name string, params ...uint64) ([]uint64, error) {
	export := r.Exports[slices.IndexFunc(r.Exports, func(x wit.Export) bool { return x.Name == name })]
	return r.ExportedFunction(wasm.Symbol(export.Function)).Call(r.t.Context(), params...)
}

func (r running) call(name string, params ...uint64) uint64 {
	r.t.Helper()
	results, err := r.try(name, params...)
	if err != nil {
		r.t.Fatal(err)
	}
	return append(results, 0)[0]
}
