package linker

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	cg "github.com/wasmtool/wasmtool/internal/testing/componentgen"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

type refusal struct {
	name   string
	binary []byte
	says   string
}

func definingType(parts ...any) []byte {
	return build(func(b *cg.Builder) { b.Define(cg.TypeSection, cg.Type, parts...) })
}

// runningCode and importing make programs whose main module has that code, or that import.
func runningCode(code ...any) []byte { return program(lib(), func(m *gen.Module) { run(m, code...) }) }

func importing(name string, kind int, of ...any) []byte {
	return program(lib(), func(m *gen.Module) {
		m.TypeIndex(gen.Type{})
		imports(m, name, kind, of...)
	})
}

// lifting lifts the library's function that gives an i32, as a function of that type.
func lifting(of wit.Func, options ...cg.Option) []byte {
	return build(func(b *cg.Builder) {
		library := b.InstantiateModule(b.Module(lib()))
		b.CoreAlias(cg.CoreMemory, library, "memory")
		b.Lift(b.CoreAlias(cg.CoreFunc, library, "seven"), b.FuncType(of), options...)
	})
}

// passing instantiates a component that imports "x" with what give returns.
func passing(want func(*cg.Builder), give func(*cg.Builder) (cg.Sort, int)) []byte {
	return build(func(b *cg.Builder) {
		sort, index := give(b)
		b.Instantiate(b.Component(build(want)), cg.Item{Name: "x", Sort: sort, Index: index})
	})
}

// Each of these would be valid among the library's definitions, had it not been checked first.
func hiddenByMerging() []refusal {
	return []refusal{
		{"another's memory", runningCode(load(0)), "uses a memory and defines none"},
		{"another's global", runningCode(gen.GlobalGet, 0), "global 0, which does not exist"},
		{"another's table", runningCode(constant(0), gen.CallIndirect, 0, 0), "table 0, which does not exist"},
		{"another's function", runningCode(gen.Call, 1), "function 1, which does not exist"},
		{"in dead code", program(lib(), func(m *gen.Module) { run(m, constant(0)); m.Add(gives32, "", load(0)) }), "defines none"},
		{"an undeclared reference", program(lib(), func(m *gen.Module) { run(m, refFunc, m.Add(gen.Type{}, ""), refIsNull) }), "not declared"},
		{"setting a constant", program(lib(), func(m *gen.Module) {
			run(m, constant(1), gen.GlobalSet, 0, constant(0))
			imports(m, "base", globalKind, i32, immutable)
		}), "global 0, which is immutable"},
		{"an offset that can change", program(lib(), func(m *gen.Module) {
			imports(m, "counter", globalKind, i32, mutable)
			m.Globals = [][]byte{{i32, immutable, gen.GlobalGet, 0, gen.End}}
		}), "reads a mutable global"},
		{"data past an imported memory", program(lib(), func(m *gen.Module) {
			imports(m, "memory", memoryKind, 0, 0)
			m.Data = [][]byte{gen.Cat(0, offset(1<<16), gen.Sized(1))}
		}), "does not fit the memory"},
		{"a missing import", importing("eight", funcKind, 0), `function "lib.eight", which it is not given`},
		{"an import's kind", importing("table", funcKind, 0), "is given a table"},
		{"an import's signature", importing("seven", funcKind, 0), "as (), and is given () -> i32"},
		{"an import's type index", importing("seven", funcKind, 9), "type 9, which does not exist"},
		{"a global's type", importing("base", globalKind, i64, immutable), "another type"},
		{"a global's mutability", importing("base", globalKind, i32, mutable), "another type"},
		{"a table's size", importing("table", tableKind, funcref, 0, 5), "other limits"},
		{"a table's type", importing("table", tableKind, funcref-1, 0, 1), "another type"},
		{"a memory's size", importing("memory", memoryKind, 0, 2), "other limits"},
		{"a memory's maximum", importing("memory", memoryKind, 1, 1, 1), "other limits"},
	}
}

func unsupported() []refusal {
	return []refusal{
		{"a stream", definingType(0x66, 0), "it uses a stream"},
		{"a future", definingType(0x65, 0), "it uses a future"},
		{"an async type", definingType(0x43, 0, 1, 0), "it uses an async function"},
		{"an async lift", lifting(cg.Signature(u32), cg.Option{6}), "it uses an async function"},
		{"task.return", build(func(b *cg.Builder) { b.Define(cg.CanonSection, cg.CoreFunc, 9, 1, 0, 0) }), "for async"},
		{"an old format", []byte("\x00asm\x0a\x00\x01\x00"), "unknown version of the format"},
		{"a string between components", composed(cg.Signature(u32, "x", text), constant(0)), "between two memories"},
		{"an option between components", composed(cg.Signature(u32, "x", cg.Of(wit.Option, u32)), constant(0)), "handles or variants"},
		{"two live memories", program(lib(starting(load(0), gen.Drop)), func(m *gen.Module) {
			run(m, load(0))
			m.Memories = [][]byte{{0, 1}}
		}), "it uses 2 memories"},
		{"an imported component", build(func(b *cg.Builder) {
			b.Import("plugin", cg.Component, b.Define(cg.TypeSection, cg.Type, codeComponent, 0))
		}), `imports the component "plugin"`},
		{"an import that is exported", build(func(b *cg.Builder) {
			b.Export("out", cg.Func, b.Import("in", cg.Func, b.FuncType(cg.Signature(nil))))
		}), `"out" is only its import "in"`},
	}
}

func invalid() []refusal {
	wantsFunc := func(b *cg.Builder) { b.Import("x", cg.Func, b.FuncType(cg.Signature(u32))) }
	resource := func(b *cg.Builder) int { return b.Define(cg.TypeSection, cg.Type, codeResource, i32, 0) }
	return []refusal{
		{"a lift's signature", lifting(cg.Signature(nil)), "must have the core type (), and has () -> i32"},
		{"no memory", lifting(cg.Signature(text)), "lacks the canonical option memory"},
		{"no realloc", build(func(b *cg.Builder) {
			memory := b.CoreAlias(cg.CoreMemory, b.InstantiateModule(b.Module(lib())), "memory")
			b.Lower(b.Import("f", cg.Func, b.FuncType(cg.Signature(text))), cg.Memory(memory))
		}), "lacks the canonical option realloc"},
		{"realloc's signature", lifting(cg.Signature(u32), cg.Memory(0), cg.Realloc(0)), "realloc must have"},
		{"post-return's signature", lifting(cg.Signature(u32), cg.PostReturn(0)), "post-return function must have"},
		{"two encodings", lifting(cg.Signature(u32), cg.Encoding(wit.UTF8), cg.Encoding(wit.UTF16)), "given twice"},
		{"a type that holds itself", definingType(codeList, 0), "type 0, which does not exist"},
		{"an empty record", definingType(codeRecord, 0), "is empty"},
		{"a repeated case", definingType(codeEnum, 2, gen.Sized("a"), gen.Sized("A")), `"A" twice`},
		{"a label with a quote", definingType(codeEnum, 1, gen.Sized(`a"`)), "not a valid name"},
		{"33 flags", definingType(codeFlags, 33, gen.Each(33, func(n int) []byte { return gen.Sized(fmt.Sprint("f", n)) })), "33 flags"},
		{"the name of WASI preview 1", build(func(b *cg.Builder) {
			b.Import("wasi_snapshot_preview1", cg.Instance, b.InstanceType(func(*cg.Builder) {}))
		}), "not a valid name"},
		{"a repeated import", build(func(b *cg.Builder) { wantsFunc(b); wantsFunc(b) }), `"x" twice`},
		{"a component that instantiates itself", build(func(b *cg.Builder) {
			b.Instantiate(b.Component(build(func(b *cg.Builder) { b.Instantiate(b.OuterAlias(cg.Component, 1, 0)) })))
		}), "component 0, which does not exist"},
		{"an alias too far out", build(func(b *cg.Builder) { b.OuterAlias(cg.Type, 1, 0) }), "outside the outermost"},
		{"a missing argument", build(func(b *cg.Builder) { b.Instantiate(b.Component(build(wantsFunc))) }), `lacks the function "x"`},
		{"an argument's sort", passing(wantsFunc, func(b *cg.Builder) (cg.Sort, int) { return cg.Instance, b.Instance() }), "must be of the sort function"},
		{"an argument's type", passing(wantsFunc, func(b *cg.Builder) (cg.Sort, int) {
			return cg.Func, b.Import("f", cg.Func, b.FuncType(cg.Signature(text)))
		}), "does not have the type"},
		{"handles to the host's resource", build(func(b *cg.Builder) {
			b.Builtin(cg.ResourceNew, b.Define(cg.ImportSection, cg.Type, 0, gen.Sized("file"), string(cg.Type), 1))
		}), "resource that it does not define"},
		{"a borrowed result", build(func(b *cg.Builder) {
			b.NameResource("#r", resource(b))
			b.Import("f", cg.Func, b.FuncType(cg.Signature(wit.New(wit.Type{Kind: wit.Borrow, Resource: "#r"}))))
		}), "returns a borrowed handle"},
	}
}

// nesting wraps a component in levels, each of which instantiates the one inside it that often.
func nesting(binary []byte, levels, times int) []byte {
	for range levels {
		binary = build(func(b *cg.Builder) {
			inner := b.Component(binary)
			for range times {
				b.Instantiate(inner)
			}
		})
	}
	return binary
}

func instantiating(core []byte) []byte {
	return build(func(b *cg.Builder) { b.InstantiateModule(b.Module(core)) })
}

func doubled(times int) *wit.Type {
	t := u32
	for range times {
		t = cg.Of(wit.Tuple, t, t)
	}
	return t
}

// many is a section of n like definitions.
func many(section, n int, parts ...any) []byte {
	return gen.Section(section, gen.U(n), gen.Repeat(n, parts...))
}

func explosive() []refusal {
	deep := u32
	for range 200 {
		deep = cg.Of(wit.List, deep)
	}
	functions := module(func(m *gen.Module) {
		for range 5000 {
			m.Add(gen.Type{}, "")
		}
	})
	withFloat := build(func(b *cg.Builder) { b.Import("f", cg.Func, b.FuncType(cg.Signature(cg.Of(wit.F32)))) })
	return []refusal{
		{"doubling instances", nesting(instantiating(lib()), 16, 2), "more than 1000 instances"},
		{"deep components", nesting([]byte(cg.Header), 40, 0), "more than 32 levels"},
		{"deep instantiation", build(func(b *cg.Builder) {
			last := b.Component([]byte(cg.Header))
			for range 40 {
				last = b.Component(build(func(b *cg.Builder) { b.Instantiate(b.OuterAlias(cg.Component, 1, last)) }))
			}
			b.Instantiate(last)
		}), "more than 32 levels"},
		{"a doubling type", build(func(b *cg.Builder) { b.FuncType(cg.Signature(doubled(40))) }), "more than 100000 parts"},
		{"a deep type", build(func(b *cg.Builder) { b.FuncType(cg.Signature(deep)) }), "more than 100 deep"},
		{"a large type, often", build(func(b *cg.Builder) {
			large := b.FuncType(cg.Signature(doubled(14)))
			for n := range 100 {
				b.Import(fmt.Sprint("f", n), cg.Func, large)
			}
		}), "more than 2000000 parts"},
		{"many definitions", gen.Cat(cg.Header, gen.Repeat(3, many(cg.TypeSection, 90_000, codeBool))), "more than 200000 definitions"},
		{"repeated definitions", nesting(gen.Cat(cg.Header, many(cg.TypeSection, 1000, codeInstance, 0)), 1, 900), "counting each instance's anew"},
		{"repeated bytes", nesting(instantiating(gen.Binary(gen.Section(0, 0, make([]byte, 1<<16)))), 1, 100), "instantiates again"},
		{"much code", instantiating(gen.Binary(gen.Section(gen.CodeSection, make([]byte, 16<<20+1)))), "bytes of code"},
		{"many functions", build(func(b *cg.Builder) {
			for range 60 {
				b.InstantiateModule(b.Module(functions))
			}
		}), "more than 250000 types"},
		{"many imports", build(func(b *cg.Builder) {
			for n := range 1001 {
				b.Import(fmt.Sprint("f", n), cg.Func, b.FuncType(cg.Signature(nil)))
			}
		}), "more than 1000 imports"},
		{"many exports", build(func(b *cg.Builder) {
			seven := b.Lift(b.CoreAlias(cg.CoreFunc, b.InstantiateModule(b.Module(lib())), "seven"), b.FuncType(cg.Signature(u32)))
			for n := range 10_001 {
				b.Export(fmt.Sprint("f", n), cg.Func, seven)
			}
		}), "more than 10000 functions"},
		{"repeated tables", nesting(instantiating(gen.Binary(gen.Section(gen.TableSection, 1, funcref, 0, gen.U(400_000)))), 1, 100), "table entries"},
		{"repeated glue", gen.Cat(withFloat, many(cg.CanonSection, 60_000, 1, 0, 0, 0)), "more than 250000 types"},
		{"a count without content", gen.Cat(cg.Header, gen.Section(cg.TypeSection, gen.U(1<<31))), "cut off or damaged"},
	}
}

func TestRefusals(t *testing.T) {
	for _, group := range [][]refusal{hiddenByMerging(), unsupported(), invalid()} {
		for _, bad := range group {
			if _, err := Parse(bad.binary); err == nil || !strings.Contains(err.Error(), bad.says) {
				t.Errorf("%s: got %v, want %q", bad.name, err, bad.says)
			}
		}
	}
}

func TestAnExplosiveComponentIsRefusedInLittleMemory(t *testing.T) {
	const most = 150 << 20 // allocated in all, which is more than is held at once
	for _, bad := range explosive() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse(bad.binary)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), bad.says) || allocated > most {
			t.Errorf("%s: got %v after %d MiB, want %q", bad.name, err, allocated>>20, bad.says)
		}
	}
}

func BenchmarkExplosive(b *testing.B) {
	for _, bad := range explosive() {
		b.Run(bad.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = Parse(bad.binary)
			}
		})
	}
}
