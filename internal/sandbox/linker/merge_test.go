package linker

import (
	"bytes"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

func run(m *gen.Module, code ...any) { m.Export("run", m.Add(gives32, "", code...)) }

func callEntry(m *gen.Module, entry, table int) []byte {
	return gen.Cat(constant(entry), gen.CallIndirect, m.TypeIndex(gives32), table)
}

func load(address int) []byte { return gen.Cat(constant(address), gen.I32Load, 0, 0) }

// starting gives the library a start function.
func starting(code ...any) func(*gen.Module) {
	return func(m *gen.Module) { m.Start = gen.U(m.Add(gen.Type{}, "", code...)) }
}

// fillsEntry is a module that puts a function which gives 9 into entry 1 of the library's table.
func fillsEntry(m *gen.Module) {
	nine := m.Add(gives32, "", constant(9))
	run(m, gen.GlobalGet, 0, callEntry(m, 1, 0), gen.I32Add)
	imports(m, "table", tableKind, funcref, 0, 4)
	imports(m, "counter", globalKind, i32, mutable)
	m.Elements = [][]byte{gen.Cat(0, offset(1), 1, nine)}
}

type merge struct {
	Binary []byte
	Want   uint64
}

func merges() map[string]merge {
	return map[string]merge{
		"a call and a typed block": {program(lib(), func(m *gen.Module) {
			block := m.TypeIndex(gen.Type{Params: "i", Results: "ii"})
			imports(m, "seven", funcKind, m.TypeIndex(gives32))
			run(m, gen.Call, 0, gen.Block, block, constant(1), gen.End, gen.I32Add)
		}), 8},
		"a shared global that is set": {program(lib(), func(m *gen.Module) {
			run(m, gen.GlobalGet, 0, gen.GlobalGet, 1, gen.I32Add, gen.GlobalSet, 0, gen.GlobalGet, 0)
			imports(m, "counter", globalKind, i32, mutable)
			m.Globals = [][]byte{gen.Cat(i32, mutable, offset(300))}
		}), 310},
		"data at a computed offset": {program(lib(), func(m *gen.Module) {
			run(m, load(102))
			imports(m, "memory", memoryKind, 0, 1)
			imports(m, "base", globalKind, i32, immutable)
			m.Data = [][]byte{gen.Cat(0, gen.GlobalGet, 0, constant(100), gen.I32Add, gen.End, gen.Sized(42))}
		}), 42},
		"elements at an imported offset, beside a table of its own": {program(lib(), func(m *gen.Module) {
			five, six := m.Add(gives32, "", constant(5)), m.Add(gives32, "", constant(6))
			run(m, callEntry(m, 2, 0), callEntry(m, 0, 1), gen.I32Mul)
			imports(m, "table", tableKind, funcref, 0, 1)
			imports(m, "base", globalKind, i32, immutable)
			m.Tables = [][]byte{{funcref, 0, 1}}
			m.Elements = [][]byte{gen.Cat(2, 1, offset(0), 0, 1, six), gen.Cat(0, gen.GlobalGet, 0, gen.End, 1, five)}
		}), 30},
		"another module's function, from a global": {program(lib(), func(m *gen.Module) {
			run(m, callEntry(m, 1, 0))
			imports(m, "pointer", globalKind, funcref, immutable)
			m.Tables = [][]byte{{funcref, 0, 2}}
			m.Elements = [][]byte{gen.Cat(4, offset(0), 2, refNull, funcref, gen.End, gen.GlobalGet, 0, gen.End)}
		}), 7},
		"a float copied from a global": {program(lib(), func(m *gen.Module) {
			const f64Add, truncate = 0xa0, 0xab
			run(m, gen.GlobalGet, 0, gen.GlobalGet, 1, f64Add, truncate)
			imports(m, "half", globalKind, f64, immutable)
			m.Globals = [][]byte{{f64, immutable, gen.GlobalGet, 0, gen.End}}
		}), 1},
		"a reference that only an export declares": {program(lib(), func(m *gen.Module) {
			four := m.Add(gives32, "", constant(4))
			m.Export("four", four)
			run(m, constant(3), refFunc, four, gen.TableSet, 0, callEntry(m, 3, 0))
			imports(m, "table", tableKind, funcref, 0, 4)
		}), 4},
		"a passive segment after the library's": {program(lib(func(m *gen.Module) { m.Data = [][]byte{gen.Cat(0, offset(1), gen.Sized(1))} }),
			func(m *gen.Module) {
				run(m, constant(0), constant(0), constant(1), prefix, memoryInit, 0, 0, load(0))
				imports(m, "memory", memoryKind, 0, 1)
				m.Data = [][]byte{gen.Cat(1, gen.Sized(2))}
			}), 0x0102},
		"a second memory that nothing uses": {program(lib(), func(m *gen.Module) {
			run(m, load(0))
			m.Memories, m.Data = [][]byte{{0, 1}}, [][]byte{gen.Cat(0, offset(0), gen.Sized(3))}
		}), 3},

		"start functions in order": {program(lib(starting(constant(3), gen.GlobalSet, 1)), func(m *gen.Module) {
			starting(gen.GlobalGet, 0, constant(5), gen.I32Mul, gen.GlobalSet, 0)(m)
			run(m, gen.GlobalGet, 0)
			imports(m, "counter", globalKind, i32, mutable)
		}), 15},
		"data lands after an earlier start function": {program(lib(starting(constant(0), constant(0x0101), gen.I32Store, 0, 0)), func(m *gen.Module) {
			run(m, load(0))
			imports(m, "memory", memoryKind, 0, 1)
			m.Data = [][]byte{gen.Cat(0, offset(0), gen.Sized(9))}
		}), 0x0109},
		"an earlier start function calls the entry that is later replaced": {program(lib(func(m *gen.Module) {
			m.Elements = [][]byte{gen.Cat(0, offset(1), 1, 0)}
			starting(callEntry(m, 1, 0), gen.GlobalSet, 1)(m)
		}), fillsEntry), 7 + 9},
		"an earlier start function sees an empty entry": {
			program(lib(starting(constant(1), gen.TableGet, 0, refIsNull, gen.GlobalSet, 1)), fillsEntry), 1 + 9,
		},
	}
}

func TestMergedModulesBehaveAsTheyDoApart(t *testing.T) {
	for name, test := range merges() {
		t.Run(name, func(t *testing.T) {
			if got := start(t, test.Binary, nil).call("run"); got != test.Want {
				t.Errorf("got %d, want %d", got, test.Want)
			}
		})
	}
}

func rewritten(t *testing.T, binary []byte) *wasm.Program {
	t.Helper()
	parsed, err := Parse(binary)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.Rewrite()
}

func TestWhatNothingReachesIsLeftOut(t *testing.T) {
	p := rewritten(t, program(lib(func(m *gen.Module) {
		m.Export("unused", m.Add(gen.Type{}, "", load(0), gen.GlobalSet, 1))
		m.Data = [][]byte{gen.Cat(0, offset(0), gen.Sized("unused"))}
	}), func(m *gen.Module) {
		run(m, gen.GlobalGet, 0)
		imports(m, "counter", globalKind, i32, mutable)
	}))
	if p.Functions != 1 || len(p.Globals) != 0 || p.ExportsMemory || len(p.Data) != 0 {
		t.Errorf("%d functions, %d groups of globals and %d bytes of data are left", p.Functions, len(p.Globals), len(p.Data))
	}
}

func TestAGlobalThatNothingSetsBecomesAConstant(t *testing.T) {
	merged, _, err := link(program(lib(), func(m *gen.Module) {
		run(m, gen.GlobalGet, 0)
		imports(m, "counter", globalKind, i32, mutable)
	}))
	if body := gen.Sized(0, constant(10), gen.End); err != nil || !bytes.Contains(merged, body) {
		t.Errorf("got % x, %v", merged, err)
	}
}

// Offsets that stayed expressions would count as computed, of which a module may have 10,000.
func TestALargeSegmentAtAComputedOffsetIsPlain(t *testing.T) {
	const entries = 20_000
	rewritten(t, program(lib(), func(m *gen.Module) {
		run(m, callEntry(m, 3, 0))
		imports(m, "base", globalKind, i32, immutable)
		m.Tables = [][]byte{gen.Cat(funcref, 0, gen.U(entries+3))}
		m.Elements = [][]byte{gen.Cat(0, gen.GlobalGet, 0, constant(1), gen.I32Add, gen.End, gen.U(entries), gen.Repeat(entries, 0))}
	}))
}

// Toolchains fill their table of imports after an adapter's start function, and table.init would cost the snapshot.
func TestATableThatIsOnlyCalledThroughIsFilledAtOnce(t *testing.T) {
	merged, _, err := link(program(lib(starting(gen.Nop)), fillsEntry))
	const tableInit = 12
	if err != nil || bytes.Contains(merged, []byte{prefix, tableInit}) {
		t.Errorf("got % x, %v", merged, err)
	}
}
