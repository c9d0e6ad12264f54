package component_test

import (
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/testing/componentgen"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
	"github.com/wasmtool/wasmtool/registry"
)

const (
	clock       = "wasi:clocks/monotonic-clock@0.2.3"
	environment = "wasi:cli/environment@0.2.0"
)

var nowType = signature(of(wit.U64))

func TestImportsAreCheckedAtLoad(t *testing.T) {
	for _, test := range []struct {
		iface, name string
		of          wit.Func
		want        string
	}{
		{"acme:mail/send@1.0.0", "post", nowType, `imports "acme:mail/send@1.0.0#post", which this host does not have`},
		{"wasi:clocks/monotonic-clock@0.3.0", "now", nowType, "does not have"},
		{"", "now", nowType, `imports "now"`},
		{clock, "now", signature(of(wit.S64)), "with a type that is not that function's"},
	} {
		g := &componentgen.Guest{}
		g.Forward("f", test.iface, test.name, test.of)
		load(t, g, registry.ToolSpec{}).fails("f", `{}`, abi.InvalidModule, test.want)
	}
}

func TestAHostResultIsAllocatedInTheGuest(t *testing.T) {
	g := &componentgen.Guest{Encoding: wit.UTF16}
	g.Forward("variables", environment, "get-environment", signature(of(wit.List, of(wit.Tuple, str, str))))
	g.Forward("directory", environment, "initial-cwd", signature(of(wit.Option, str)))
	long := strings.Repeat("é", 40_000) // realloc grows the memory
	c := load(t, g, registry.ToolSpec{Grants: registry.Grants{Env: map[string]string{"A": long, "B": ""}}})
	c.returns("variables", `{}`, `[["A","`+long+`"],["B",""]]`)
	c.returns("directory", `{}`, `null`) // which needs no block

	g.Allocator = constant(65534)
	load(t, g, registry.ToolSpec{}).fails("variables", `{}`, abi.Trap, "aligned to 4")
}

func TestPostReturnRunsAfterTheResultIsRead(t *testing.T) {
	g := &componentgen.Guest{}
	g.Export("", "next", signature(of(wit.Tuple, u32, u32)), "", constant(16)).PostReturn = gen.Cat(
		gen.LocalGet, 0, gen.LocalGet, 0, gen.I32Load, 2, 0, constant(1), gen.I32Add, gen.I32Store, 2, 0)
	stateful, isolated := load(t, g, registry.ToolSpec{Stateful: true}), load(t, g, registry.ToolSpec{})
	for _, want := range []string{"[0,0]", "[1,0]"} {
		stateful.returns("next", `{}`, want)
		isolated.returns("next", `{}`, "[0,0]")
	}
}

func TestPostReturnMayNotCallTheHost(t *testing.T) {
	g := &componentgen.Guest{}
	now := g.Import(clock, "now", nowType)
	g.Export("", "after", signature(nil), "").PostReturn = gen.Cat(gen.Call, now, gen.Drop)
	g.Export("", "during", signature(nil), "", gen.Call, now, gen.Drop)
	c := load(t, g, registry.ToolSpec{})
	c.fails("after", `{}`, abi.Trap, "called the host from its post-return function")
	c.returns("during", `{}`, `null`)
}

func TestReallocMayNotCallTheHost(t *testing.T) {
	var b componentgen.Builder
	lowered := func(iface, name string, f wit.Func, options ...componentgen.Option) int {
		instance := b.Import(iface, componentgen.Instance, b.InstanceType(func(t *componentgen.Builder) {
			t.Declare(name, componentgen.Func, gen.U(t.FuncType(f)))
		}))
		return b.Lower(b.Alias(componentgen.Func, instance, name), options...)
	}
	// calling instantiates a module whose export "f" calls its one import.
	calling := func(function int, imported, exported gen.Type, code ...any) int {
		var m gen.Module
		m.Imports = [][]byte{gen.Cat(gen.Sized("host"), gen.Sized("f"), 0, gen.U(m.TypeIndex(imported)))}
		m.Export("f", m.Add(exported, "", code...))
		host := b.CoreInstance(componentgen.Item{Name: "f", Sort: componentgen.CoreFunc, Index: function})
		instance := b.InstantiateModule(b.Module(m.Bytes()), componentgen.Item{Name: "host", Sort: componentgen.CoreInstance, Index: host})
		return b.CoreAlias(componentgen.CoreFunc, instance, "f")
	}
	memory := componentgen.Memory(b.CoreAlias(componentgen.CoreMemory, b.InstantiateModule(b.Module(componentgen.Libc(1, nil))), "memory"))
	realloc := componentgen.Realloc(calling(lowered(clock, "now", nowType), gen.Type{Results: "I"}, gen.Type{Params: "iiii", Results: "i"}, gen.Call, 0, gen.Drop, constant(64)))
	arguments := lowered(environment, "get-arguments", signature(of(wit.List, str)), memory, realloc)
	main := calling(arguments, gen.Type{Params: "i"}, gen.Type{Params: "ii"}, constant(0), gen.Call, 0)
	b.Export("for-result", componentgen.Func, b.Lift(main, b.FuncType(signature(nil, "a", u32, "b", u32))))
	b.Export("for-argument", componentgen.Func, b.Lift(main, b.FuncType(signature(nil, "v", str)), memory, realloc))

	c := loadOn(t, testenv.Engine(), registry.ToolSpec{Module: b.Bytes()})
	c.fails("for-result", `{"a":0,"b":0}`, abi.Trap, "called the host from its realloc function")
	c.fails("for-argument", `{"v":""}`, abi.Trap, "called the host from its realloc function")
}

func TestHandlesArePartOfTheSnapshot(t *testing.T) {
	g := &componentgen.Guest{}
	create, rep := g.ImportBuiltin(componentgen.ResourceNew, "#note"), g.ImportBuiltin(componentgen.ResourceRep, "#note")
	drop := g.ImportBuiltin(componentgen.ResourceDrop, "#note")
	g.Core.Start = gen.U(g.Core.Add(gen.Type{}, "", constant(42), gen.Call, create, gen.Drop))
	g.Export("", "create", signature(u32), "", constant(7), gen.Call, create)
	g.Export("", "take", signature(u32, "handle", u32), "", gen.LocalGet, 0, gen.Call, rep, gen.LocalGet, 0, gen.Call, drop)
	g.Export("", "hoard", signature(nil), "", gen.Loop, 0x40, constant(0), gen.Call, create, gen.BrIf, 0, gen.End)

	c := load(t, g, registry.ToolSpec{Limits: registry.Limits{Memory: 1 << 20}})
	for range 2 {
		c.returns("take", `{"handle":1}`, `42`)
		c.returns("create", `{}`, `2`)
		c.fails("take", `{"handle":2}`, abi.Trap, "handle 2, which is not open")
		c.fails("hoard", `{}`, abi.OutOfMemory, "handles open")
	}
	stateful := load(t, g, registry.ToolSpec{Stateful: true})
	stateful.returns("create", `{}`, `2`)
	stateful.returns("take", `{"handle":2}`, `7`)
}

func TestAComponentThatOnlyRunsIsACommand(t *testing.T) {
	stream := func(kind wit.Kind) *wit.Type {
		return wit.New(wit.Type{Kind: kind, Resource: "wasi:io/streams#output-stream"})
	}
	failure := named(wit.Variant, "last-operation-failed", wit.New(wit.Type{Kind: wit.Own, Resource: "wasi:io/error#error"}), "closed")
	g := &componentgen.Guest{}
	stdout := g.Import("wasi:cli/stdout@0.2.0", "get-stdout", signature(stream(wit.Own)))
	write := g.Import("wasi:io/streams@0.2.0", "[method]output-stream.blocking-write-and-flush",
		signature(of(wit.Result, nil, failure), "self", stream(wit.Borrow), "contents", of(wit.List, u8)))
	arguments := g.Import(environment, "get-arguments", signature(of(wit.List, str)))
	g.Data(16, "hello")
	// It prints, and fails if it has an argument after its name.
	g.Export("wasi:cli/run@0.2.0", "run", signature(of(wit.Result, nil, nil)), "",
		gen.Call, stdout, constant(16), constant(5), constant(32), gen.Call, write,
		constant(32), gen.Call, arguments, constant(36), gen.I32Load, 2, 0, constant(1), gen.I32Sub)

	if got, err := load(t, g, registry.ToolSpec{}).do("run", `{}`); err != nil || string(got.Output) != `{"text":"hello"}` {
		t.Errorf("got %s, %v", got.Output, err)
	}
	configured := registry.ToolSpec{Operations: map[string]registry.OperationSpec{"lint": {Args: []string{"--strict"}, OKExit: []int{1}}}}
	if got, err := load(t, g, configured).do("lint", `{}`); err != nil || string(got.Output) != `{"exitCode":1,"stdout":"hello","stderr":""}` {
		t.Errorf("got %s, %v", got.Output, err)
	}
	load(t, g, registry.ToolSpec{Stateful: true}).fails("run", `{}`, abi.InvalidModule, "cannot be stateful")
	g.Export("", "other", signature(nil), "")
	load(t, g, configured).fails("lint", `{}`, abi.InvalidModule, "not a WASI command")
}
