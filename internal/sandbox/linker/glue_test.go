package linker

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	cg "github.com/wasmtool/wasmtool/internal/testing/componentgen"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

var stream = wit.New(wit.Type{Kind: wit.Own, Resource: "a:io/streams#stream"})

// sample imports two versions of a package over one resource, and has every kind of glue.
func sample() []byte {
	g := cg.Guest{Encoding: wit.UTF16, Docs: `{"worlds":{}}`}
	g.Forward("scale", "a:math/floats@1.0.0", "scale", cg.Signature(cg.Of(wit.F64), "by", cg.Of(wit.F32), "x", cg.Of(wit.F64)))
	g.Forward("names", "", "names", cg.Signature(cg.Of(wit.List, text), "prefix", text))
	g.Import("a:io/streams@0.2.1", "open", cg.Signature(stream))
	g.Import("a:io/files@0.2.9", "pipe", cg.Signature(nil, "from", stream))
	g.ImportBuiltin(cg.ResourceDrop, stream.Resource)
	point := wit.New(wit.Type{Kind: wit.Record, Name: "point", Fields: []wit.Field{{Name: "x", Type: u32}}})
	g.Export("b:shapes/points@2.0.0", "origin", cg.Signature(point), "", constant(0)).PostReturn = []byte{gen.Nop}
	return g.Bytes()
}

func TestTheWorldDescribesTheModule(t *testing.T) {
	parsed, err := Parse(sample())
	if err != nil {
		t.Fatal(err)
	}
	world, err := wit.DecodeWorld(parsed.World)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for n, i := range world.Imports {
		core := parsed.Imports[n]
		got = append(got, fmt.Sprintf("%s.%s %s: role %d %s %s%s", core.Module, core.Name, core.Signature, i.Role, i.Interface, i.Name, i.Resource))
	}
	for _, x := range world.Exports {
		got = append(got, fmt.Sprintf("%s#%s %s: realloc %t, post-return %t", x.Interface, x.Name, parsed.Exports[x.Function].Signature, x.Realloc >= 0, x.PostReturn >= 0))
	}
	want := []string{
		"a:math/floats@1.0.0.scale (i32, i64) -> i64: role 0 a:math/floats@1.0.0 scale",
		"$root.names (i32, i32, i32): role 0  names",
		"$root.[allocate] (i32) -> i64: role 1  [allocate]",
		"a:io/streams@0.2.1.open () -> i32: role 0 a:io/streams@0.2.1 open",
		"a:io/files@0.2.9.pipe (i32): role 0 a:io/files@0.2.9 pipe",
		"a:io/streams@0.2.1.[resource-drop]stream (i32) -> i32: role 4  a:io/streams#stream",
		"#scale (i32, i64) -> i64: realloc false, post-return false",
		"#names (i32, i32) -> i32: realloc true, post-return false",
		"b:shapes/points@2.0.0#origin () -> i32: realloc false, post-return true",
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q", got)
	}
	if pipe := world.Imports[4]; !pipe.Type.Params.Fields[0].Type.Equal(stream) || pipe.Encoding != wit.UTF16 {
		t.Errorf("got %+v", pipe)
	}
	if origin := world.Exports[2]; origin.Type.Result.Name != "point" || origin.Encoding != wit.UTF16 || string(world.Docs) != `{"worlds":{}}` {
		t.Errorf("got %+v and the docs %s", origin, world.Docs)
	}
}

func TestAnImportThatIsNeverLoweredIsStillDeclared(t *testing.T) {
	_, world, err := link(build(func(b *cg.Builder) { b.Import("unknown", cg.Func, b.FuncType(cg.Signature(nil))) }))
	if err != nil || len(world.Imports) != 1 || world.Imports[0].Name != "unknown" {
		t.Errorf("got %+v, %v", world.Imports, err)
	}
}

func TestFloatsCrossAsTheirBits(t *testing.T) {
	r := start(t, sample(), func(_ wit.Import, stack []uint64) {
		stack[0] = math.Float64bits(float64(math.Float32frombits(uint32(stack[0]))) * math.Float64frombits(stack[1]))
	})
	if got := math.Float64frombits(r.call("scale", uint64(math.Float32bits(1.5)), math.Float64bits(-3))); got != -4.5 {
		t.Errorf("got %v", got)
	}
}

func TestTheGuestAllocatesWhatTheHostAsksFor(t *testing.T) {
	requests := []uint64{1<<32 | 3, 8<<32 | 16, 2 << 32 /* an empty string */, 0}
	var pointers []uint32
	r := start(t, sample(), func(imported wit.Import, stack []uint64) {
		if imported.Role == wit.Allocate {
			pointers = append(pointers, uint32(stack[0]))
			stack[0], requests = requests[0], requests[1:]
		}
	})
	r.call("names", 0, 0)
	if want := []uint32{cg.HeapStart, cg.HeapStart + 8, cg.HeapStart + 24}; !slices.Equal(pointers[1:], want) {
		t.Errorf("got %v, want %v after the first", pointers, want)
	}
}

func TestDroppingAResourceRunsItsDestructor(t *testing.T) {
	binary := build(func(b *cg.Builder) {
		library := b.InstantiateModule(b.Module(lib(func(m *gen.Module) {
			m.Export("destroy", m.Add(gen.Type{Params: "i"}, "", gen.LocalGet, 0, gen.GlobalSet, 1))
			m.Export("last", m.Add(gives32, "", gen.GlobalGet, 1))
		})))
		resource := b.Define(cg.TypeSection, cg.Type, codeResource, i32, 1, b.CoreAlias(cg.CoreFunc, library, "destroy"))
		b.Export("make", cg.Func, b.Lift(b.Builtin(cg.ResourceNew, resource), b.FuncType(cg.Signature(u32, "rep", u32))))
		b.Export("drop", cg.Func, b.Lift(b.Builtin(cg.ResourceDrop, resource), b.FuncType(cg.Signature(nil, "handle", u32))))
		b.Export("last", cg.Func, b.Lift(b.CoreAlias(cg.CoreFunc, library, "last"), b.FuncType(cg.Signature(u32))))
	})
	var seen []wit.Import
	r := start(t, binary, func(imported wit.Import, stack []uint64) {
		seen = append(seen, imported)
		stack[0] += 100
	})
	r.call("drop", r.call("make", 5))
	want := []wit.Import{{Role: wit.NewResource, Resource: "#1"}, {Role: wit.DropResource, Resource: "#1"}}
	if got := r.call("last"); got != 205 || !reflect.DeepEqual(seen, want) {
		t.Errorf("the destructor got %d, and the host %+v", got, seen)
	}
}

// composed has a nested component with a function of that type and code. The outer one
// exports "run", which passes its core parameters to that function unchecked.
func composed(of wit.Func, code ...any) []byte {
	options := func(b *cg.Builder) []cg.Option {
		libc := b.InstantiateModule(b.Module(cg.Libc(1, nil)))
		return []cg.Option{cg.Memory(b.CoreAlias(cg.CoreMemory, libc, "memory")), cg.Realloc(b.CoreAlias(cg.CoreFunc, libc, "realloc"))}
	}
	inner := build(func(b *cg.Builder) {
		main := b.InstantiateModule(b.Module(module(func(m *gen.Module) { m.Export("f", m.Add(cg.CoreType(of, false), "", code...)) })))
		b.Export("f", cg.Func, b.Lift(b.CoreAlias(cg.CoreFunc, main, "f"), b.FuncType(of), options(b)...))
	})
	return build(func(b *cg.Builder) {
		var types []cg.Item
		if param := of.Params.Fields[0].Type; param.Name != "" {
			b.FuncType(of) // which imports that type, after defining it
			types = []cg.Item{{Name: param.Name, Sort: cg.Type, Index: 1}}
		}
		lowered := b.Lower(b.Alias(cg.Func, b.Instantiate(b.Component(inner), types...), "f"), options(b)...)
		var params []any
		for n := range cg.CoreType(of, true).Params {
			params = append(params, fmt.Sprint("p", n), u32)
		}
		b.Export("run", cg.Func, b.Lift(lowered, b.FuncType(cg.Signature(u32, params...))))
	})
}

func TestNumbersPassBetweenComponentsAsTheCanonicalABISays(t *testing.T) {
	const trap = math.MaxUint64
	called := func(t *wit.Type) *wit.Type { return named(item{value: t}, "t").value.(*wit.Type) }
	enum, flags := called(cg.Named(wit.Enum, "a", "b")), called(cg.Named(wit.Flags, "a", "b", "c"))
	for n, test := range []struct {
		of          *wit.Type
		given, want uint64
	}{
		{cg.Of(wit.Bool), 6, 1}, {cg.Of(wit.U8), 0x1ff, 0xff}, {cg.Of(wit.S8), 0x180, 0xffffff80},
		{cg.Of(wit.U16), 0x1ffff, 0xffff}, {cg.Of(wit.S16), 0x8000, 0xffff8000}, {cg.Of(wit.Tuple, cg.Of(wit.U8)), 0x101, 1},
		{flags, 0xff, 7}, {enum, 1, 1}, {enum, 2, trap},
		{cg.Of(wit.Char), 0xe000, 0xe000}, {cg.Of(wit.Char), 0xdfff, trap}, {cg.Of(wit.Char), 0x110000, trap},
	} {
		results, err := start(t, composed(cg.Signature(u32, "x", test.of), gen.LocalGet, 0), nil).try("run", test.given)
		if (err != nil) != (test.want == trap) || err == nil && uint32(results[0]) != uint32(test.want) {
			t.Errorf("case %d: got %x, %v", n, results, err)
		}
	}
	if got := start(t, composed(cg.Signature(cg.Of(wit.U8), "x", u32), gen.LocalGet, 0), nil).call("run", 0x1ff); got != 0xff {
		t.Errorf("a result became %x", got)
	}
}

func TestACallIntoAStubTrapsAndItsMemoryIsDropped(t *testing.T) {
	r := start(t, composed(cg.Signature(u32, "x", text), gen.Unreachable), nil)
	if _, err := r.try("run", 0, 0); err == nil {
		t.Error("the call succeeded")
	}
}
