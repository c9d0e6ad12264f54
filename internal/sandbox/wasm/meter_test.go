package wasm_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	. "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

// onEachEngine gives the test a way to instantiate modules with a million fuel.
func onEachEngine(t *testing.T, test func(t *testing.T, load func(*Module) *metered)) {
	for _, s := range subjects {
		t.Run(s.engine.Name(), func(t *testing.T) {
			test(t, func(module *Module) *metered {
				t.Helper()
				m := compile(t, s.engine, module.Bytes()).instantiate(t, nil, 1000)
				t.Cleanup(m.close)
				m.limit = 1_000_000
				return m
			})
		})
	}
}

// taking returns withCode's module, with 16 pages and 1,000 table entries, and
// the code exported as "f". Its one parameter is an i32, and so is local 1.
func taking(code ...any) *Module {
	m := withCode()
	m.Memories[0], m.Tables[0] = Cat(0, 16), Cat(FuncRef, 0, U(1000))
	m.Elements[0], m.Data[0] = Cat(1, 0, U(1000), Repeat(1000, 0)), Cat(1, Sized(make([]byte, 1<<16)))
	m.Export("f", m.Add(Type{Params: "i"}, "i", code...))
	return m
}

func fuelOf(t *testing.T, m *metered, n uint64) int64 {
	t.Helper()
	before := m.fuel
	if _, trap := m.call("f", n); trap != "" {
		t.Fatal(trap)
	}
	return m.fuel - before
}

// Each cycle runs 100 nops a round, and ends when the parameter has counted down
// to 0. A charge that is missing then shows as too little fuel and not as a hang.
func TestEveryCyclePaysForItsInstructions(t *testing.T) {
	work := Cat(Repeat(100, Nop), LocalGet, 0, I32Eqz, If, Void, Return, End, LocalGet, 0, I32Const, 1, I32Sub, LocalSet, 0)
	jump := func(to, label int) []byte { return Cat(I32Const, to, LocalSet, 1, Br, label) }
	dispatch := func(cases ...any) []byte {
		return Cat(Loop, Void, Block, Void, Block, Void, LocalGet, 1, BrTable, 1, 0, 1, End, Cat(cases...), End)
	}
	onEachEngine(t, func(t *testing.T, load func(*Module) *metered) {
		for name, cycle := range map[string][]byte{
			"br":                        Cat(Loop, Void, work, Br, 0, End),
			"br_if":                     Cat(Loop, Void, work, I32Const, 1, BrIf, 0, End),
			"br_table":                  Cat(Loop, Void, work, I32Const, 0, BrTable, 1, 0, 1, End),
			"br_table's default":        Cat(Loop, Void, work, I32Const, 5, BrTable, 1, 1, 0, End),
			"br to an outer loop":       Cat(Loop, Void, work, Loop, Void, Br, 1, End, End),
			"br from an else":           Cat(Loop, Void, work, I32Const, 0, If, Void, Else, Br, 1, End, End),
			"br beside a br_if":         Cat(Loop, Void, I32Const, 0, BrIf, 0, work, Br, 0, End),
			"dispatch, to itself":       dispatch(End, work, jump(1, 0)),
			"dispatch, to and fro":      dispatch(work, jump(1, 1), End, jump(0, 0)),
			"dispatch, by default":      dispatch(End, work, jump(9, 0)),
			"dispatch, unknown":         dispatch(work, Br, 1, End),
			"br_if to an outer loop":    Cat(Loop, Void, work, Loop, Void, I32Const, 1, BrIf, 1, End, End),
			"br_table to an outer loop": Cat(Loop, Void, work, Loop, Void, I32Const, 1, BrTable, 1, 0, 1, End, End),
			"the longer of two arms":    Cat(Loop, Void, I32Const, 1, If, Void, work, Else, Nop, End, Br, 0, End),
			"past a shorter arm":        Cat(Loop, Void, Block, Void, I32Const, 0, BrIf, 0, work, I32Const, 1, BrIf, 0, Unreachable, End, Br, 0, End),
			"recursion":                 Cat(work, LocalGet, 0, Call, 1),
		} {
			m := load(taking(cycle))
			if perRound := (fuelOf(t, m, 200) - fuelOf(t, m, 100)) / 100; perRound < 100 || perRound > 200 {
				t.Errorf("%s: a round of some 110 instructions costs %d", name, perRound)
			}
			m.limit = m.fuel + 50_000
			if _, trap := m.call("f", 1_000_000); trap != outOfFuel {
				t.Errorf("%s: a long run ended with %q", name, trap)
			}
		}
	})
}

func TestALoopPaysForTheValuesThatItPasses(t *testing.T) {
	onEachEngine(t, func(t *testing.T, load func(*Module) *metered) {
		module := taking(Repeat(100, I32Const, 0), Loop, 2, LocalGet, 0, LocalGet, 0, I32Const, 1, I32Sub, LocalTee, 0, BrIf, 0, Return, End)
		module.TypeIndex(Type{Params: strings.Repeat("i", 100)})
		if fuel := fuelOf(t, load(module), 1000); fuel < 100*1000 {
			t.Errorf("moving 100 values 1,000 times costs %d", fuel)
		}
	})
}

func TestBulkOperationsAreChargedByLength(t *testing.T) {
	zero := Cat(I32Const, 0)
	onEachEngine(t, func(t *testing.T, load func(*Module) *metered) {
		for name, c := range map[string]struct {
			operands, op []byte
			perThousand  int64
		}{
			"memory.fill": {Cat(zero, zero), Cat(MemoryFill, 0), 250},
			"memory.copy": {Cat(zero, zero), Cat(MemoryCopy, 0, 0), 250},
			"memory.init": {Cat(zero, zero), Cat(MemoryInit, 0, 0), 250},
			"table.fill":  {Cat(zero, RefNull, FuncRef), Cat(TableFill, 0), 2000},
			"table.copy":  {Cat(zero, zero), Cat(TableCopy, 0, 0), 2000},
			"table.init":  {Cat(zero, zero), Cat(TableInit, 0, 0), 2000},
		} {
			// The nops lift the function above the size that its caller pays for.
			withLength := func(length ...any) *metered { return load(taking(Repeat(40, Nop), c.operands, Cat(length...), c.op)) }
			m := withLength(LocalGet, 0)
			if got := fuelOf(t, m, 1000) - fuelOf(t, m, 0); got != c.perThousand {
				t.Errorf("%s: a length of 1,000 costs %d, want %d", name, got, c.perThousand)
			}
			if got := fuelOf(t, withLength(I32Const, S(1000)), 0); got != fuelOf(t, m, 1000) {
				t.Errorf("%s: a constant length costs %d, and a variable one %d", name, got, fuelOf(t, m, 1000))
			}
			// The charge comes first, and no length is a refund.
			for _, m := range []*metered{m, withLength(I32Const, S(-1))} {
				if _, trap := m.call("f", 1<<32-1); trap != outOfFuel {
					t.Errorf("%s: the largest length ended with %q", name, trap)
				}
			}
		}
	})
}

func TestRecursionMeetsOurStackLimitBeforeTheEngines(t *testing.T) {
	onEachEngine(t, func(t *testing.T, load func(*Module) *metered) {
		indirect := taking(LocalGet, 0, I32Const, 0, CallIndirect, 1, 0)
		indirect.Elements[0] = Cat(0, I32Const, 0, End, 1, 1)
		for name, module := range map[string]*Module{"direct": taking(LocalGet, 0, Call, 1), "indirect": indirect} {
			m := load(module)
			if _, trap := m.call("f", 0); trap != engine.StackOverflow || !m.meter().StackFull() {
				t.Errorf("%s: got %q, with the meter at %#x", name, trap, m.meter())
			}
		}
	})
}

func TestTheStartFunctionWaitsForTheHostAndIsMetered(t *testing.T) {
	onEachEngine(t, func(t *testing.T, load func(*Module) *metered) {
		module := withCode(I32Const, 0, I32Const, 1, I32Store, 2, 0, Loop, Void, LocalGet, 0, I32Const, 1, I32Add, LocalTee, 0, BrIf, 0, End)
		module.Start = U(0)
		m := load(module)
		if m.memory()[0] != 0 {
			t.Error("it ran at instantiation")
		}
		if trap := m.start(); trap != outOfFuel || m.memory()[0] != 1 {
			t.Errorf("it stored %d and ended with %q", m.memory()[0], trap)
		}
	})
}

func TestMemoryGrowsOnlyWithTheHostsLeave(t *testing.T) {
	onEachEngine(t, func(t *testing.T, load func(*Module) *metered) {
		m := load(taking(I32Const, 0, LocalGet, 0, MemoryGrow, 0, I32Store, 2, 0))
		fuelOf(t, m, 2)
		first := m.memory()[0]
		m.refuseGrowth = true
		fuelOf(t, m, 3)
		if first != 16 || m.memory()[0] != 0xff || len(m.memory()) != 18*wasm.PageSize || !slices.Equal(m.growths, [][2]uint64{{2, 16}, {3, 18}}) {
			t.Errorf("growing gave %d and %d, left %d bytes and asked for %v", first, m.memory()[0], len(m.memory()), m.growths)
		}
	})
}

func TestGrowthTouchesHugePagesOneByOne(t *testing.T) {
	onEachEngine(t, func(t *testing.T, load func(*Module) *metered) {
		m := load(taking(LocalGet, 0, MemoryGrow, 0, Drop))
		if fuelOf(t, m, 1000); m.visits != wasm.HugePagesEnd/(2<<20)-1 { // the memory began inside the first
			t.Errorf("it came to the host %d times", m.visits)
		}
	})
}

func TestATableGetsAMaximum(t *testing.T) {
	onEachEngine(t, func(t *testing.T, load func(*Module) *metered) {
		for limits, growth := range map[string]uint64{"\x00\x00": 65_536, "\x01\x00" + huge: 65_536, "\x01\x00\x05": 5} {
			module := taking(I32Const, 0, RefNull, FuncRef, LocalGet, 0, TableGrow, 0, I32Store, 2, 0)
			module.Tables[0] = Cat(FuncRef, limits)
			m := load(module)
			for _, n := range []uint64{1 << 30, growth + 1, growth} {
				if fuelOf(t, m, n); (m.memory()[3] == 0xff) != (n > growth) {
					t.Errorf("limits %x: growing by %d gave %x", limits, n, m.memory()[:4])
				}
			}
		}
	})
}

func TestWhatNoResetRestoresTaintsTheInstance(t *testing.T) {
	zero, null := Cat(I32Const, 0), Cat(RefNull, FuncRef)
	onEachEngine(t, func(t *testing.T, load func(*Module) *metered) {
		for name, c := range map[string]struct {
			code   []byte
			taints bool
		}{
			"table.set":        {Cat(zero, null, TableSet, 0), true},
			"table.grow":       {Cat(null, zero, TableGrow, 0, Drop), true},
			"table.fill":       {Cat(zero, null, zero, TableFill, 0), true},
			"table.copy":       {Cat(zero, zero, zero, TableCopy, 0, 0), true},
			"table.init":       {Cat(zero, zero, zero, TableInit, 0, 0), true},
			"elem.drop":        {Cat(ElemDrop, 0), true},
			"data.drop":        {Cat(DataDrop, 0), true},
			"reference global": {Cat(null, GlobalSet, 1), true},
			"number global":    {Cat(I64Const, 1, GlobalSet, 0), false},
			"table.get":        {Cat(zero, TableGet, 0, Drop), false},
			"memory.init":      {Cat(zero, zero, zero, MemoryInit, 0, 0), false},
		} {
			module := taking(LocalGet, 0, If, Void, c.code, End, Call, 0)
			module.Globals = append(module.Globals, Cat(FuncRef, 1, null, End))
			m := load(module)
			for n := range uint64(2) {
				if fuelOf(t, m, n); m.meter().Tainted() != (c.taints && n == 1) {
					t.Errorf("%s, run %d times: tainted is %v", name, n, m.meter().Tainted())
				}
			}
		}
	})
}

func TestAnActiveSegmentIsEmptyOnceApplied(t *testing.T) {
	onEachEngine(t, func(t *testing.T, load func(*Module) *metered) {
		module := taking(I32Const, 0, I32Const, 0, LocalGet, 0, MemoryInit, 0, 0)
		module.Data[0] = Cat(0, I32Const, 8, End, Sized("x"))
		m := load(module)
		fuelOf(t, m, 0)
		if _, trap := m.call("f", 1); trap != engine.MemoryOutOfBounds || m.memory()[8] != 'x' {
			t.Errorf("got %q, with the memory at %q", trap, m.memory()[:9])
		}
	})
}

func TestAnInterpreterPaysForTheArmThatRan(t *testing.T) {
	const arms, rounds = 200, 100
	// Arm n runs 10n nops. The parameter picks the arm, and local 1 counts the rounds.
	module := taking(Loop, Void, Repeat(arms+1, Block, Void), LocalGet, 0, BrTable, U(arms-1), Each(arms, U),
		Each(arms, func(n int) []byte { return Cat(End, Repeat(10*n, Nop), Br, U(arms-1-n)) }), End,
		LocalGet, 1, I32Const, 1, I32Add, LocalTee, 1, I32Const, S(rounds), I32Sub, BrIf, 0, End)
	onEachEngine(t, func(t *testing.T, load func(*Module) *metered) {
		m := load(module)
		for _, arm := range []int64{0, 3, 20, arms - 1} {
			if perRound := fuelOf(t, m, uint64(arm)) / rounds; perRound < 10*arm+10 || perRound > 10*arm+80 {
				t.Errorf("a round of %d nops costs %d", 10*arm, perRound)
			}
		}
	})
}

// With slices of no fuel, each test of the meter is a visit to the host.
func TestNoLongStretchRunsWithoutAVisitToTheHost(t *testing.T) {
	const least = 20
	descend := Cat(LocalGet, 0, If, Void, LocalGet, 0, I32Const, 1, I32Sub, Call, 1, End)
	onEachEngine(t, func(t *testing.T, load func(*Module) *metered) {
		for name, c := range map[string]struct {
			code   []byte
			visits int
		}{
			"straight code":          {Repeat(least*2500, Nop), least},
			"recursion, down and up": {Cat(descend, Repeat(50, Nop)), 2 * least},
		} {
			m := load(taking(c.code))
			m.slice = 0
			if fuelOf(t, m, least); m.visits < c.visits {
				t.Errorf("%s came to the host %d times, want %d", name, m.visits, c.visits)
			}
		}
	})
}

func TestALongFunctionHasAFrameOfModestSize(t *testing.T) {
	onEachEngine(t, func(t *testing.T, load func(*Module) *metered) {
		m := load(taking(LocalGet, 0, If, Void, LocalGet, 0, I32Const, 1, I32Sub, Call, 1, Return, End, Repeat(30_000, Nop)))
		m.limit = 0
		fuelOf(t, m, 3000)
	})
}

func TestGlobalsThatNoCodeSetsAreNotSaved(t *testing.T) {
	module := withCode(I64Const, 1, GlobalSet, 0)
	module.Globals = append(module.Globals, Cat(I32, 1, I32Const, 7, End))
	if groups := parse(t, module.Bytes()).Rewrite().Globals; len(groups) != 1 || groups[0].Words != 1 {
		t.Errorf("got %+v, want one word", groups)
	}
}
