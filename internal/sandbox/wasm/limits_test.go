package wasm_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

// roomy adds enough code that the module may cost much to compile.
func roomy(m *Module) *Module {
	m.Add(Type{}, "", Repeat(1<<20, Nop))
	return m
}

func TestEachLimitIsExact(t *testing.T) {
	with := func(change func(m *Module, n int)) func(int) []byte {
		return func(n int) []byte { return changed(func(m *Module) { change(m, n) }) }
	}
	exports := func(m *Module, n, function int) {
		for i := range n {
			m.Export(strconv.Itoa(i), function)
		}
	}
	wide := strings.Repeat("i", 1000)
	for _, limit := range []struct {
		what string
		most int
		make func(n int) []byte
	}{
		{"types", 10_000, with(func(m *Module, n int) { m.Types = make([]Type, n) })},
		{"parameters", 1000, with(func(m *Module, n int) { m.TypeIndex(Type{Params: strings.Repeat("i", n)}) })},
		{"results", 1000, with(func(m *Module, n int) { m.TypeIndex(Type{Results: strings.Repeat("i", n)}) })},
		{"parameters and results in all", 100_000, with(func(m *Module, n int) {
			for ; n > 0; n -= 100 {
				m.Types = append(m.Types, Type{Params: wide[:min(n, 100)]})
			}
		})},
		{"imports", 1000, with(func(m *Module, n int) { m.Imports = entries(n, 0, 0, 0, 0) })},
		{"exports", 100_000, with(func(m *Module, n int) { exports(m, n-1, 0) })},
		{"parameters and results in its exports", 500_000, with(func(m *Module, n int) {
			exports(m, n/1000, m.Add(Type{Params: wide}, ""))
			m.Export("rest", m.Add(Type{Params: wide[:n%1000]}, ""))
		})},
		{"bytes in a name", 1024, with(func(m *Module, n int) { m.Export(strings.Repeat("x", n), 0) })},
		{"functions", 100_000, with(func(m *Module, n int) { m.Funcs = make([]Func, n-1); roomy(m) })},
		{"globals", 10_000, with(func(m *Module, n int) { m.Globals = entries(n, m.Globals[0]) })},
		{"globals and function references", 10_000, with(func(m *Module, n int) {
			m.Globals, m.Funcs[0].Code = entries(n-1, m.Globals[0]), Repeat(2, RefFunc, 0, Drop)
		})},
		{"tables", 16, with(func(m *Module, n int) { m.Tables = entries(n, FuncRef, 0, 1) })},
		{"table entries", 500_000, with(func(m *Module, n int) { m.Tables = append(m.Tables, Cat(FuncRef, 0, U(n-1))) })},
		{"element segments", 10_000, with(func(m *Module, n int) { m.Elements = entries(n, 1, 0, 0) })},
		{"element entries", 500_000, with(func(m *Module, n int) { m.Elements = append(m.Elements, Cat(3, 0, U(n-1), Repeat(n-1, 0))) })},
		{"element entries that are passive, or placed or given by an expression", 10_000, with(func(m *Module, n int) {
			m.Elements = [][]byte{
				Cat(0, I32Const, 0, End, 1, 0), // free, unlike the same after the next
				Cat(0, I32Const, 0, I32Const, 0, I32Add, End, 1, 0), Cat(0, I32Const, 0, End, 1, 0), Cat(1, 0, U(n-2), Repeat(n-2, 0)),
			}
		})},
		{"data segments", 100_000, with(func(m *Module, n int) { m.Data = entries(n, 1, 0) })},
		{"locals in one function", 49_000, func(n int) []byte { return withLocals(1, 2, U(n-1), I32, 1, I64) }},
		{"locals in all", 4_000_000, with(func(m *Module, n int) {
			for n--; n > 0; n -= 40_000 {
				m.Add(Type{}, strings.Repeat("i", min(n, 40_000)))
			}
		})},
		{"bytes in one function", 4 << 20, func(n int) []byte { return withLocals(1, 0, Repeat(n-2, Nop)) }},
		{"nested blocks", 20_000, func(n int) []byte { return roomy(withCode(Repeat(n, Block, Void), Repeat(n, End))).Bytes() }},
		{"nested loops", 500, func(n int) []byte { return code(Repeat(n, Loop, Void), Repeat(n, End)) }},
	} {
		t.Run(limit.what, func(t *testing.T) {
			parse(t, limit.make(limit.most))
			mustRefuse(t, limit.make(limit.most+1), fmt.Sprintf("it has %d %s; the limit is %d", limit.most+1, limit.what, limit.most))
		})
	}
}

func TestSmallModulesThatWouldBloatAnEngineAreRefused(t *testing.T) {
	for _, r := range []refusal{
		{"2^32-1 locals", withLocals(1, 1, huge, I32), "4294967295 locals in one function"},
		{"locals that wrap around", withLocals(1, 2, huge, I32, 2, I32), "4294967297 locals in one function"},
		{"many functions of many locals", withLocals(500, 1, U(49_000), I32), "locals in all"},
		{"20,000 loops", code(Repeat(20_000, Loop, Void), Repeat(20_000, End)), "501 nested loops"},
		{"a table of 1 GiB", Binary(Section(TableSection, 1, FuncRef, 0, U(1<<27))), "134217728 table entries"},
		{"a long constant", changed(func(m *Module) { m.Globals[0] = Cat(I32, 0, I32Const, 0, Repeat(100, I32Const, 0, I32Add), End) }), "bytes in a constant expression"},
	} {
		t.Run(r.name, func(t *testing.T) {
			mustRefuse(t, r.binary, r.says)
			mustNotBloat(t, r.binary)
		})
	}
}

// unbearable is, for each shape that could reach it, a size at which compiling
// takes some 10 s or 512 MiB on one of the engines.
var unbearable = map[string]int{
	"nested blocks": 20_000, "nested ifs": 20_000, "nested loops and locals": 400, "nested loops that set locals": 300,
	"ifs in nested loops": 30_000, "ifs in a row": 30_000, "loops in a row": 12_000, "empty blocks": 70_000,
	"branches to one label": 40_000, "branches to one block": 8000, "branches to one loop": 8000, "table of one label": 300_000,
	"table and locals": 6000, "locals across ifs": 2000, "locals across loops": 1500, "locals that meet": 1500,
	"locals across calls": 48_000, "operands across ifs": 4000, "addresses across branches": 6000,
	"one-byte arithmetic": 600_000, "divisions": 150_000, "conversions": 60_000, "indirect calls": 40_000, "fills": 15_000,
	"table copies": 12_000, "table reads": 40_000, "vector conversions": 260_000, "functions": 50_000,
	"globals across calls": 2000, "globals across loops": 1600,
	"chains behind dead branches": 300, "chains beside dead arms": 300,
	"wide calls": 600, "wide blocks": 300, "wide loops": 300, "wide returns": 1500, "wide table": 2000,
}

func TestModulesThatAreCostlyToCompileAreRefused(t *testing.T) {
	found := 0
	for _, shape := range Shapes() {
		t.Run(shape.Name, func(t *testing.T) {
			compile(t, subjects[0].engine, shape.Make(3)) // so the shape is valid
			if n, ok := unbearable[shape.Name]; ok {
				mustRefuse(t, shape.Make(n), "compiling it could take")
			}
		})
		if unbearable[shape.Name] > 0 {
			found++
		}
	}
	if found != len(unbearable) {
		t.Errorf("only %d of %d names are those of shapes", found, len(unbearable))
	}
}

func TestWideFunctionsAddUp(t *testing.T) {
	m := withCode()
	for range 500 {
		m.Add(Type{Params: strings.Repeat("i", 1000)}, "")
	}
	mustRefuse(t, m.Bytes(), "too many functions and types for the size of its code")
}

func TestCostlyFunctionsAddUp(t *testing.T) {
	m := withCode(Repeat(5000, Block, Void, End))
	parse(t, m.Bytes())
	for range 6 {
		m.Add(Type{}, "", Repeat(15_000, Block, Void, End))
	}
	mustRefuse(t, m.Bytes(), "its code is too large or too tangled: compiling it could take")

	m.Data = entries(1, 1, Sized(make([]byte, 1<<20)))
	mustRefuse(t, Cat(m.Bytes(), Section(CustomSection, 0, make([]byte, 1<<20))), "too tangled")
	parse(t, roomy(m).Bytes())
}

func TestMachineCodeAddsUp(t *testing.T) {
	m := withCode(Unreachable, Repeat(100, MemoryFill, 0))
	m.Funcs = slices.Repeat(m.Funcs, 3000)
	mustRefuse(t, m.Bytes(), "MiB of memory")
}

func TestACostlyFunctionIsNamed(t *testing.T) {
	names := Section(CustomSection, Sized("name"), Section(1, 1, 0, Sized("main.init\x1b")))
	mustRefuse(t, Cat(code(Repeat(70_000, Block, Void, End)), names), `function 0 ("main.init\x1b") is too large or too tangled`)
}
