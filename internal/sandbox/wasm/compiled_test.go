package wasm_test

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

// wasi is as much of WASI as a command needs, and the same on every run.
type wasi struct {
	log    transcript
	output strings.Builder
	clock  uint64
}

func (w *wasi) host(name string, memory []byte, args []uint64) (uint64, error) {
	const errBadDescriptor, errUnsupported = 8, 52
	w.log.addf("import %s%x", name, args)
	le := binary.LittleEndian
	switch name {
	case "fd_write":
		start, length := le.Uint32(memory[args[1]:]), le.Uint32(memory[args[1]+4:]) // a short write, of the first buffer
		if length == 0 && args[2] > 1 {
			start, length = le.Uint32(memory[args[1]+8:]), le.Uint32(memory[args[1]+12:])
		}
		w.output.Write(memory[start : start+length])
		le.PutUint32(memory[args[3]:], length)
	case "args_sizes_get", "environ_sizes_get":
		le.PutUint32(memory[args[0]:], 0)
		le.PutUint32(memory[args[1]:], 0)
	case "clock_time_get":
		w.clock += 1000
		le.PutUint64(memory[args[2]:], w.clock)
	case "poll_oneoff":
		le.PutUint32(memory[args[3]:], 0)
	case "random_get", "sched_yield", "args_get", "environ_get":
	case "fd_prestat_get":
		return errBadDescriptor, nil
	case "proc_exit":
		return 0, fmt.Errorf("exit %d", args[0])
	default:
		return errUnsupported, nil
	}
	return 0, nil
}

// run calls the entry and returns what was seen, the output last.
func (w *wasi) run(m machine, entry string) transcript {
	defer m.close()
	results, trap := m.call(entry)
	w.log.addf("results %x, memory %d %x", results, len(m.memory()), crc32.ChecksumIEEE(m.memory()))
	w.log.addf("%s%s", w.output.String(), trap)
	return w.log
}

// compareCompiled runs a compiler's module before and after rewriting on every
// engine. Its output, followed by its trap, must end with the given text.
func compareCompiled(t *testing.T, path, entry, ending string, subjects []subject) {
	t.Helper()
	binary, wantFuel := read(t, path), int64(-1)
	var want transcript
	for _, s := range subjects {
		before := &wasi{}
		got := before.run(s.original(t, binary, before.host), entry)
		if want == nil {
			want = got
		}
		got.mustEqual(t, "the original on "+s.engine.Name(), want)

		rewritten := compile(t, s.engine, binary)
		for _, slice := range []int64{200, 1 << 30} {
			after := &wasi{}
			m := rewritten.instantiate(t, after.host, slice)
			if trap := m.start(); trap != "" {
				t.Fatal(trap)
			}
			after.run(m, entry).mustEqual(t, "the rewritten module on "+s.engine.Name(), want)
			if wantFuel < 0 {
				wantFuel = m.fuel
			}
			if m.fuel != wantFuel {
				t.Errorf("%s, in slices of %d, used %d fuel, and the first run %d", s.engine.Name(), slice, m.fuel, wantFuel)
			}
		}
	}
	if got := want[len(want)-1]; !strings.HasSuffix(got, ending) {
		t.Errorf("got %q, want it to end with %q", got, ending)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	binary, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

func TestRewritingChangesNoBehaviourOfGo(t *testing.T) {
	path := testenv.GoBuild(t, "testdata/go", ".")
	if n := parse(t, read(t, path)).JumpsThreaded(); n < 1000 {
		t.Errorf("only %d jumps were threaded: has Go's compiler changed its dispatch loops?", n)
	}
	// The interpreter takes the original, since compiling is slow under the race detector.
	subjects := slices.Clone(subjects)
	subjects[0].original = onWazero(wazero.NewRuntimeConfigInterpreter)
	compareCompiled(t, path, "_start", "primes 303 steps 111 depth 3000 sum 4950 recovered\nexit 3", subjects)
}
