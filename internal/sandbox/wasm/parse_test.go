package wasm_test

import (
	"errors"
	goruntime "runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	. "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
	"github.com/wasmtool/wasmtool/runtime"
)

// withCode returns a module with one of everything. The code is function 0, exported as "run".
func withCode(code ...any) *Module {
	m := &Module{
		Memories: [][]byte{{0, 1}}, Tables: [][]byte{{FuncRef, 0, 1}}, Globals: [][]byte{{I64, 1, I64Const, 0, End}},
		Elements: [][]byte{{1, 0, 1, 0}}, Data: [][]byte{{1, 1, 'x'}},
	}
	m.Export("run", m.Add(Type{}, "i", code...))
	return m
}

func code(parts ...any) []byte { return withCode(parts...).Bytes() }

func changed(change func(m *Module)) []byte {
	m := withCode()
	change(m)
	return m.Bytes()
}

func entries(n int, parts ...any) [][]byte { return slices.Repeat([][]byte{Cat(parts...)}, n) }

// withLocals returns a module of n functions that each declare the groups of locals.
func withLocals(n int, groups ...any) []byte {
	return Binary(Section(TypeSection, 1, 0x60, 0, 0), Section(FunctionSection, U(n), Repeat(n, 0)),
		Section(CodeSection, U(n), Repeat(n, Sized(Cat(groups...), End))))
}

const huge = "\xff\xff\xff\xff\x0f" // 2^32-1

type refusal struct {
	name   string
	binary []byte
	says   string
}

var notModules = []refusal{
	{"empty", []byte{}, "the file is empty"},
	{"component", []byte("\x00asm\x0d\x00\x01\x00"), "component"},
	{"other version", []byte("\x00asm\x02\x00\x00\x00"), "unknown WebAssembly version"},
	{"half a header", []byte("\x00asm\x01"), "header is cut off"},
	{"component text", []byte("(component)"), "assemble it first, with `wasm-tools parse`"},
	{"text", []byte("\xef\xbb\xbf\r\n(module)"), "WebAssembly text; assemble it"},
	{"LFS pointer", []byte("version https://git-lfs.github.com/spec/v1"), "git lfs pull"},
	{"gzip", []byte("\x1f\x8b\x08"), "unpack the module"},
	{"ELF", []byte("\x7fELF\x02"), "a native program"},
	{"other", []byte("\x1b[2Jhello"), `begins with "\x1b[2Jhello"`},
}

var malformed = []refusal{
	{"section longer than the file", Binary(TypeSection, huge), "4294967295 bytes are declared and 0 remain"},
	{"types declared", Binary(Section(TypeSection, huge)), "4294967295 types are declared and 0 bytes remain"},
	{"parameters declared", Binary(Section(TypeSection, 1, 0x60, huge)), "parameters are declared"},
	{"imports declared", Binary(Section(ImportSection, huge)), "imports are declared"},
	{"import name declared", Binary(Section(ImportSection, 1, huge)), "bytes in a name are declared"},
	{"functions declared", Binary(Section(FunctionSection, huge)), "functions are declared"},
	{"tables declared", Binary(Section(TableSection, huge)), "tables are declared"},
	{"globals declared", Binary(Section(GlobalSection, huge)), "globals are declared"},
	{"exports declared", Binary(Section(ExportSection, huge)), "exports are declared"},
	{"element segments declared", Binary(Section(ElementSection, huge)), "element segments are declared"},
	{"element entries declared", Binary(Section(ElementSection, 1, 1, 0, huge)), "element entries are declared"},
	{"bodies declared", Binary(Section(CodeSection, huge)), "function bodies are declared"},
	{"local groups declared", withLocals(1, huge), "local declarations are declared"},
	{"labels declared", code(I32Const, 0, BrTable, huge), "labels are declared"},
	{"data segments declared", Binary(Section(DataSection, huge)), "data segments are declared"},
	{"data bytes declared", Binary(Section(DataSection, 1, 1, huge)), "4294967295 bytes are declared"},
	{"custom name declared", Binary(Section(CustomSection, huge)), "4294967295 bytes are declared"},
	{"data count", Binary(Section(DataCountSection, 2)), "declares 2 data segments and holds 0"},
	{"missing body", Binary(Section(TypeSection, 1, 0x60, 0, 0), Section(FunctionSection, 1, 0)), "declares 1 functions and holds 0"},
	{"unknown section", Binary(Section(14)), "section id 14 is unknown"},
	{"repeated section", Binary(Section(TypeSection, 0), Section(TypeSection, 0)), "repeated or out of order"},
	{"sections out of order", Binary(Section(DataSection, 0), Section(DataCountSection, 0)), "repeated or out of order"},
	{"bytes left over", Binary(Section(TypeSection, 0, 0)), "bytes left over"},
	{"long unsigned", Binary(Section(TypeSection, "\x80\x80\x80\x80\x10")), "an integer is too long"},
	{"long i32", code(I32Const, "\x80\x80\x80\x80\x10", Drop), "an integer is too long"},
	{"long i64", code(I64Const, Repeat(9, 0x80), 2, Drop), "an integer is too long"},
	{"export name", changed(func(m *Module) { m.Export("\xff", 0) }), "not UTF-8"},
	{"custom name", Binary(Section(CustomSection, Sized("\xff"))), "not UTF-8"},
	{"export twice", changed(func(m *Module) { m.Export("run", 0) }), `exports "run" twice`},
	{"value type", withLocals(1, 1, 1, 0x00), "0x00 is not a value type"},
	{"limits", changed(func(m *Module) { m.Memories[0] = []byte{1, 2, 1} }), "limits 2 to 1 are impossible"},
	{"memory past 4 GiB", changed(func(m *Module) { m.Memories[0] = Cat(0, U(65537)) }), "are impossible"},
	{"start with a result", changed(func(m *Module) { m.Start = U(m.Add(Type{Results: "i"}, "", I32Const, 0)) }), "start function takes or returns"},
	{"data past the memory", changed(func(m *Module) { m.Data[0] = Cat(0, I32Const, S(65535), End, Sized("ab")) }), "does not fit the memory"},
	{"data at -1", changed(func(m *Module) { m.Data[0] = Cat(0, I32Const, S(-1), End, Sized("ab")) }), "does not fit the memory"},
	{"elements past the table", changed(func(m *Module) { m.Elements[0] = Cat(0, I32Const, 1, End, 1, 0) }), "does not fit its table"},
	{"constant of another type", changed(func(m *Module) { m.Globals[0] = Cat(I64, 0, I32Const, 0, End) }), "wrong type"},
	{"constant short of operands", changed(func(m *Module) { m.Globals[0] = Cat(I32, 0, I32Const, 0, I32Add, End) }), "wrong type"},
	{"constant that reads a global", changed(func(m *Module) { m.Data[0] = Cat(0, GlobalGet, 0, End, 0) }), "not constant"},
	{"code after the end", code(End, Nop), "goes on after its end"},
	{"unclosed block", code(Block, Void), "cut off"},
	{"else without if", code(Block, Void, Else, End), "an else has no if"},
	{"second else", code(I32Const, 0, If, Void, Else, Else, End), "an else has no if"},
	{"unknown opcode", code(0x27), "0x27 is not an instruction"},
	{"unknown vector opcode", code(Vector, U(0x9a)), "0xfd 154 is not an instruction"},
	{"padded vector opcode", code(Vector, 0x8c, 0x00), "a vector opcode is padded"},
}

// Each of these names the first thing past the end of its space, where the rewriter adds its own.
var strayIndices = []refusal{
	{"the meter, read", code(GlobalGet, 1, Drop), "global 1, which does not exist"},
	{"the meter, written", code(I64Const, 0, GlobalSet, 1), "global 1, which does not exist"},
	{"the meter, in dead code", code(Unreachable, GlobalSet, 1), "global 1, which does not exist"},
	{"the meter, exported", changed(func(m *Module) { m.Exports[0] = Cat(Sized("g"), 3, 1) }), "global 1, which does not exist"},
	{"added function, called", code(Call, 1), "function 1, which does not exist"},
	{"added function, referred to", code(RefFunc, 1, Drop), "function 1, which does not exist"},
	{"added function, exported", changed(func(m *Module) { m.Export("f", 1) }), "function 1, which does not exist"},
	{"added function, as start", changed(func(m *Module) { m.Start = U(1) }), "function 1, which does not exist"},
	{"added function, in a segment", changed(func(m *Module) { m.Elements[0] = Cat(1, 0, 1, 1) }), "function 1, which does not exist"},
	{"added function, in a global", changed(func(m *Module) { m.Globals[0] = Cat(FuncRef, 0, RefFunc, 1, End) }), "function 1, which does not exist"},
	{"function that wraps to a hook", code(Call, huge), "function 4294967295, which does not exist"},
	{"undeclared reference", changed(func(m *Module) { m.Add(Type{}, "", RefFunc, 1, Drop) }), "function 1, which is not declared"},
	{"added type, in a call", code(I32Const, 0, CallIndirect, 1, 0), "type 1, which does not exist"},
	{"added type, in a block", code(Block, 1, End), "type 1, which does not exist"},
	{"added type, of a function", changed(func(m *Module) { m.Funcs[0].Type = 1 }), "type 1, which does not exist"},
	{"added type, of an import", changed(func(m *Module) { m.Imports = entries(1, 0, 0, 0, 1) }), "type 1, which does not exist"},
	{"added local", code(LocalGet, 1, Drop), "local 1, which does not exist"},
	{"added label", code(Call, 0, Br, 1), "label 1, which does not exist"},
	{"added label, in a table", code(Call, 0, I32Const, 0, BrTable, 1, 0, 1), "label 1, which does not exist"},
	{"added memory, loaded from", changed(func(m *Module) { m.Memories, m.Funcs[0].Code = nil, Cat(I32Const, 0, I32Load, 0, 0, Drop) }), "defines none"},
	{"added memory, grown", changed(func(m *Module) { m.Memories, m.Funcs[0].Code = nil, Cat(I32Const, 0, MemoryGrow, 0, Drop) }), "defines none"},
	{"added memory, exported", Binary(Section(ExportSection, 1, Sized("memory"), 2, 0)), "memory 0, which does not exist"},
	{"added data count", changed(func(m *Module) { m.Data, m.Funcs[0].Code = nil, Cat(DataDrop, 0) }), "without a data count"},
	{"table", code(TableSize, 1, Drop), "table 1, which does not exist"},
	{"element segment", code(ElemDrop, 1), "element segment 1, which does not exist"},
	{"data segment", code(DataDrop, 1), "data segment 1, which does not exist"},
}

func importing(description ...any) []byte {
	return Binary(Section(ImportSection, 1, Sized("env"), Sized("x"), Cat(description...)))
}

var unsupported = []refusal{
	{"imported memory", importing(2, 0, 1), `imports "env.x", which is a memory; only functions`},
	{"imported table", importing(1, FuncRef, 0, 1), "which is a table"},
	{"imported global", importing(3, I32, 0), "which is a global"},
	{"imported tag", importing(4, 0, 0), "exception handling proposal"},
	{"tag section", Binary(Section(13, 0)), "exception handling proposal"},
	{"try", code(0x06, Void, End), "exception handling proposal"},
	{"try_table", code(0x1f, Void, 0, End), "exception handling proposal"},
	{"exnref", withLocals(1, 1, 1, 0x69), "exception handling proposal"},
	{"return_call", code(0x12, 0), "tail call proposal"},
	{"call_ref", code(0x14, 0), "typed function references proposal"},
	{"typed reference", withLocals(1, 1, 1, 0x63, 0), "typed function references proposal"},
	{"table with a first value", Binary(Section(TableSection, 1, 0x40, 0)), "typed function references proposal"},
	{"struct type", Binary(Section(TypeSection, 1, 0x5f, 0)), "garbage collection proposal"},
	{"anyref", withLocals(1, 1, 1, 0x6e), "garbage collection proposal"},
	{"struct.new", code(0xfb, 0, 0), "garbage collection proposal"},
	{"shared memory", Binary(Section(MemorySection, 1, 3, 1, 1)), "threads proposal"},
	{"atomic.fence", code(0xfe, 3, 0), "threads proposal"},
	{"64-bit memory", Binary(Section(MemorySection, 1, 4, 1)), "memory64 proposal"},
	{"64-bit table", Binary(Section(TableSection, 1, FuncRef, 4, 1)), "memory64 proposal"},
	{"page size", Binary(Section(MemorySection, 1, 8, 1, 0)), "custom page sizes proposal"},
	{"two memories", Binary(Section(MemorySection, 2, 0, 1, 0, 1)), "multi-memory proposal"},
	{"load from a named memory", code(I32Const, 0, I32Load, 0x42, 0, 0, Drop), "multi-memory proposal"},
	{"size of memory 1", code(MemorySize, 1, Drop), "multi-memory proposal"},
	{"relaxed swizzle", code(Vector, U(0x100)), "relaxed SIMD proposal"},
	{"i64.add128", code(Misc, 19), "wide arithmetic proposal"},
}

func refusals() []refusal { return slices.Concat(notModules, malformed, strayIndices, unsupported) }

func mustRefuse(t *testing.T, binary []byte, says string) {
	t.Helper()
	_, err := wasm.Parse(binary)
	if _, ok := errors.AsType[*wasm.Error](err); !ok || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want an error that says %q", err, says)
	}
}

func TestBadBinariesAreRefusedWithTheirCause(t *testing.T) {
	parse(t, code()) // what most are made from
	for _, r := range refusals() {
		t.Run(r.name, func(t *testing.T) {
			mustRefuse(t, r.binary, r.says)
			mustNotBloat(t, r.binary)
		})
	}
}

// mustNotBloat holds the checker's allocations to the binary's size.
func mustNotBloat(t *testing.T, binary []byte) {
	t.Helper()
	var before, after goruntime.MemStats
	goruntime.ReadMemStats(&before)
	_, _ = wasm.Parse(binary)
	goruntime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8<<20+512*uint64(len(binary)) {
		t.Errorf("checking %d bytes allocated %d", len(binary), allocated)
	}
}

func TestARefusalNamesItsPlace(t *testing.T) {
	binary := code(Nop, Nop, 0x27)
	mustRefuse(t, binary, "(at byte "+strconv.Itoa(strings.Index(string(binary), "\x01\x01\x27")+3)+")")
}

func TestEveryCutOfAModuleIsRefusedOrWhole(t *testing.T) {
	binary := code(I32Const, 1, If, Void, Call, 0, End)
	for n := range len(binary) {
		// Only the header, and the header and the types, are modules in themselves.
		if m, err := wasm.Parse(binary[:n]); err == nil && len(m.Exports) > 0 {
			t.Errorf("the first %d of %d bytes were accepted", n, len(binary))
		}
	}
}

func TestTheRuntimeReportsARefusalAsAnInvalidModule(t *testing.T) {
	r, err := runtime.New(runtime.Config{Engine: testenv.Engine()})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = r.Close() }()
	illTyped := changed(func(m *Module) {
		m.Export("_start", m.Add(Type{}, "", Drop))
		m.Exports = append(m.Exports, Cat(Sized("memory"), 2, 0))
	})
	for i, bad := range append(refusals(), refusal{"ill-typed", illTyped, "it is not valid WebAssembly"}) {
		tool, err := r.Add(runtime.Spec{Name: "t" + strconv.Itoa(i), Module: bad.binary})
		if err == nil {
			_, err = tool.Call(t.Context(), runtime.Request{Operation: "run", With: []byte("{}")})
		}
		if !errors.Is(err, abi.InvalidModule) || !strings.Contains(err.Error(), bad.says) {
			t.Errorf("%s: got %v, want invalid_module and %q", bad.name, err, bad.says)
		}
	}
}
