package wasm_test

import (
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

var seeds = flag.Uint64("seeds", 60, "the number of generated modules to test")

// transcript is all that can be seen of a run, a line for each event.
type transcript []string

func (log *transcript) addf(format string, args ...any) {
	*log = append(*log, fmt.Sprintf(format, args...))
}

func (log *transcript) host(name string, _ []byte, args []uint64) (uint64, error) {
	log.addf("import %s%x", name, args)
	return args[0]*3 + 1, nil
}

func (log *transcript) call(m machine, name string, args ...uint64) []uint64 {
	before := slices.Clone(m.memory())
	results, trap := m.call(name, args...)
	if trap == engine.MemoryOutOfBounds { // which may come a few stores sooner, so reset as the runtime does
		clear(m.memory()[copy(m.memory(), before):])
		m.call(wasmgen.ResetExport)
	}
	log.addf("call %s%x = %x, memory %d %x, trap: %s", name, args, results, len(m.memory()), crc32.ChecksumIEEE(m.memory()), trap)
	return results
}

// exercise calls every entry of a generated module, going on after traps.
func (log *transcript) exercise(m machine) {
	for round := range uint64(2) {
		for entry := range wasmgen.Entries {
			log.call(m, strconv.Itoa(entry), round*0x9e3779b97f4a7c15)
			log.call(m, wasmgen.GlobalsExport)
		}
		log.call(m, wasmgen.ReferencesExport)
	}
}

func (log transcript) mustEqual(t testing.TB, what string, want transcript) {
	t.Helper()
	for i := range min(len(log), len(want)) {
		if log[i] != want[i] {
			t.Fatalf("%s differs at event %d:\n got %.400s\nwant %.400s", what, i, log[i], want[i])
		}
	}
	if len(log) != len(want) {
		t.Fatalf("%s has %d events, want %d", what, len(log), len(want))
	}
}

// compareGenerated runs a generated module as it is, and then rewritten on every engine,
// and returns the one transcript that all must give. The original runs on wasmtime where
// that is built in, since wazero miscompiles a rare one, such as that of seed 1099511627674.
func compareGenerated(t *testing.T, seed uint64) (want transcript) {
	binary, wantFuel := wasmgen.Generate(seed), int64(-1)
	original := subjects[len(subjects)-1].original(t, binary, want.host)
	want.exercise(original)
	original.close()
	for _, s := range subjects {
		rewritten := compile(t, s.engine, binary)
		for _, slice := range []int64{0, 97, 1 << 30} { // with 0, every charge calls the host
			var after transcript
			m := rewritten.instantiate(t, after.host, slice)
			if trap := m.start(); trap != "" {
				t.Fatal(trap)
			}
			after.exercise(m)
			m.close()
			what := fmt.Sprintf("the rewritten module on %s, in slices of %d,", s.engine.Name(), slice)
			after.mustEqual(t, what, want)
			if wantFuel < 0 {
				wantFuel = m.fuel
			}
			if m.fuel != wantFuel || m.fuel <= 0 {
				t.Fatalf("%s used %d fuel, and the first run %d", what, m.fuel, wantFuel)
			}
		}
	}
	return want
}

func TestRewritingChangesNoBehaviourOfGeneratedModules(t *testing.T) {
	endings, ran := map[string]int{}, uint64(0)
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			ran++
			for _, event := range compareGenerated(t, seed) {
				if _, trap, isCall := strings.Cut(event, "trap: "); isCall {
					endings[trap]++
				}
			}
		})
	}
	t.Logf("calls by their trap: %v", endings)
	for _, ending := range []string{
		"", engine.Unreachable, engine.MemoryOutOfBounds, engine.BadTableAccess, engine.BadSignature, engine.DivisionByZero,
	} {
		if ran == *seeds && endings[ending] == 0 {
			t.Errorf("no call ended with the trap %q", ending)
		}
	}
}

func TestGeneratedModulesHoldEveryInstructionThatIsAccepted(t *testing.T) {
	counts, threaded, merged := map[uint16]int{}, 0, 0
	for seed := range *seeds {
		m := parse(t, wasmgen.Generate(seed))
		m.Opcodes(counts)
		threaded, merged = threaded+m.JumpsThreaded(), merged+m.FunctionsWithMergedChecks()
		if n := m.UnbalancedBlocks(); n > 0 {
			t.Errorf("seed %d: the stack is miscounted in %d blocks", seed, n)
		}
	}
	accepted := wasm.AcceptedOpcodes()
	for _, op := range accepted {
		if counts[op] == 0 {
			t.Errorf("no module holds the instruction %#x", op)
		}
	}
	// WebAssembly 2.0 has 183 opcodes of one byte, 18 after 0xfc and 236 after 0xfd.
	if generated := slices.Collect(maps.Keys(counts)); len(accepted) != 437 || len(generated) != 437 {
		t.Errorf("%d instructions are accepted and %d generated, want 437", len(accepted), len(generated))
	}
	if threaded < 5*int(*seeds) || merged < int(*seeds) {
		t.Errorf("only %d jumps were threaded, and %d functions had bounds checks merged", threaded, merged)
	}
}

func TestSavedGlobalsAreTheModulesOwnAndRestoreExactly(t *testing.T) {
	for _, s := range subjects {
		severalGroups := false
		for seed := range uint64(8) {
			var log transcript
			c := compile(t, s.engine, wasmgen.Generate(seed))
			used, fresh := c.instantiate(t, log.host, 1000), c.instantiate(t, log.host, 1000)
			log.exercise(used)
			var saved []uint64
			for _, group := range c.program.Globals {
				words, _ := used.invoke(group.Save, group.Words)
				fresh.invoke(group.Restore, 0, words...)
				saved = append(saved, words...)
			}
			want, restored := log.call(used, wasmgen.GlobalsExport), log.call(fresh, wasmgen.GlobalsExport)
			if len(want) == 0 || !slices.Equal(saved, want) || !slices.Equal(restored, want) {
				t.Errorf("%s, seed %d: the globals are %x\nsaved %x\nrestored %x", s.engine.Name(), seed, want, saved, restored)
			}
			severalGroups = severalGroups || len(c.program.Globals) > 1
			used.close()
			fresh.close()
		}
		if !severalGroups {
			t.Error("no module had several groups of globals")
		}
	}
}
