package wasi

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/wasmtool/wasmtool/abi"
)

func TestSignaturesAgreeWithWazero(t *testing.T) {
	engine := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	defer func() { must(t, engine.Close(t.Context())) }()
	theirs, err := wasi_snapshot_preview1.NewBuilder(engine).Compile(t.Context())
	must(t, err)
	letters := func(types []api.ValueType) (out string) {
		for _, valueType := range types {
			out += map[api.ValueType]string{api.ValueTypeI32: "i", api.ValueTypeI64: "I"}[valueType]
		}
		return out
	}
	equal(t, "functions", len(functions), len(theirs.ExportedFunctions()))
	for name, want := range theirs.ExportedFunctions() {
		got, _ := Lookup(name)
		equal(t, name, got.Params+">"+got.Results, letters(want.ParamTypes())+">"+letters(want.ResultTypes()))
	}
}

func TestArgumentsAndVariables(t *testing.T) {
	t.Setenv("NOT_GRANTED", "x")
	g := start(t, Config{Args: []string{"tool", "-v"}, Env: []string{"A=é", "B="}})
	g.process.Begin(nil, false)
	for prefix, want := range map[string]string{"args": "tool\x00-v\x00", "environ": "A=é\x00B=\x00"} {
		equal(t, "sizes", g.call(prefix+"_sizes_get", resultAt, resultAt+4), 0)
		equal(t, "count and size", le.Uint64(g.memory), uint64(len(want))<<32|2)
		equal(t, "get", g.call(prefix+"_get", resultAt, dataAt), 0)
		equal(t, "pointers", le.Uint64(g.memory), (dataAt+5)<<32|dataAt)
		equal(t, prefix, string(g.memory[dataAt:][:len(want)]), want)
	}
	if _, err := Open(Config{Env: []string{"KEY=se\x00cret"}}); err == nil || strings.Contains(err.Error(), "cret") {
		t.Errorf("a NUL in a variable gave %v; want an error without the value", err)
	}
}

func (g *fakeGuest) clock(id uint64) uint64 {
	equal(g.t, "clock", g.call("clock_time_get", id, 0, resultAt), 0)
	return le.Uint64(g.memory[resultAt:])
}

func TestClocksAreReal(t *testing.T) {
	g := start(t, Config{})
	before := uint64(time.Now().UnixNano())
	if got := g.clock(clockRealtime); got < before || got > uint64(time.Now().UnixNano()) {
		t.Errorf("the clock says %v", time.Unix(0, int64(got)))
	}
	equal(t, "CPU clock", g.call("clock_time_get", 2, 0, resultAt), errInvalid)
	equal(t, "resolution", g.call("clock_res_get", clockMonotonic, resultAt), 0)
	equal(t, "nanoseconds", g.result(), 1000)
}

func TestMonotonicClockGoesOnAfterSnapshot(t *testing.T) {
	first := start(t, Config{})
	time.Sleep(2 * time.Millisecond)
	inSnapshot := first.clock(clockMonotonic)
	time.Sleep(time.Millisecond)
	second := join(t, first.process.world)
	second.process.Restore(first.process.Save())
	if got := second.clock(clockMonotonic); got <= inSnapshot {
		t.Errorf("the clock went from %d to %d", inSnapshot, got)
	}
}

func TestRandomBytesNeverRepeat(t *testing.T) {
	first := start(t, Config{})
	second := join(t, first.process.world)
	equal(t, "random at start-up", first.call("random_get", dataAt, 32), 0)
	state := first.process.Save()
	seen := map[string]bool{}
	for _, g := range []*fakeGuest{first, second, first, second} {
		g.process.Restore(state)
		g.process.Begin(nil, true)
		equal(t, "drew before", g.process.DrewRandom(), false)
		equal(t, "random", g.call("random_get", dataAt, 32), 0)
		equal(t, "drew after", g.process.DrewRandom(), true)
		seen[string(g.memory[dataAt:][:32])] = true
	}
	equal(t, "different draws", len(seen), 4)
}

// hotPath does what a Go guest's ordinary call asks of WASI.
func hotPath(t testing.TB) func() {
	g := mounted(t, Mount{Path: t.TempDir(), As: "/data"})
	state, stack := g.process.Save(), make([]uint64, 3)
	clock, random := functions["clock_time_get"].Call, functions["random_get"].Call
	return func() {
		g.process.Begin(nil, true)
		copy(stack, []uint64{clockMonotonic, 0, resultAt})
		err := clock(g.process, stack)
		copy(stack, []uint64{dataAt, 32})
		if err != nil || random(g.process, stack) != nil {
			t.Fatal("a function failed")
		}
		g.process.Restore(state)
	}
}

func TestHotPathDoesNotAllocate(t *testing.T) {
	equal(t, "allocations", testing.AllocsPerRun(100, hotPath(t)), 0)
}

func BenchmarkHotPath(b *testing.B) {
	call := hotPath(b)
	for b.Loop() {
		call()
	}
}

func TestStandardStreams(t *testing.T) {
	g := start(t, Config{})
	g.process.Begin([]byte("input"), false)
	equal(t, "input at start-up", g.read(0, 10), "")
	equal(t, "write at start-up", g.write(2, "early"), 0)
	g.process.Begin([]byte("input"), true)
	equal(t, "input", g.read(0, 3)+"|"+g.read(0, 10)+"|"+g.read(0, 10), "inp|ut|")
	equal(t, "write", g.write(1, "out"), 0)
	equal(t, "count", g.result(), 3)
	equal(t, "streams", g.output[1].String()+"|"+g.output[2].String(), "out|early")
	equal(t, "seek", g.call("fd_seek", 1, 0, 0, resultAt), errIllegalSeek)
	equal(t, "socket", g.call("sock_accept", 1, 0, resultAt), errNotSocket)
	_, err := g.try("proc_exit", 3)
	if exit, ok := errors.AsType[*ExitError](err); !ok || exit.Code != 3 {
		t.Errorf("proc_exit gave %v", err)
	}
}

func TestPointersOutOfRangeTrap(t *testing.T) {
	const far, huge = fakeMemory - 1, math.MaxUint32
	g := mounted(t, Mount{Path: scratch(t), As: "/data", Write: true})
	g.vector(0, dataAt, 1)
	g.vector(1, huge, huge)
	for _, c := range []struct {
		name string
		args []uint64
	}{
		{"random_get", []uint64{0, huge}},
		{"clock_time_get", []uint64{0, 0, far}},
		{"args_sizes_get", []uint64{0, far}},
		{"fd_write", []uint64{1, vectorAt, 2, resultAt}},
		{"fd_write", []uint64{1, vectorAt, 1, far}},
		{"fd_read", []uint64{0, vectorAt, huge, resultAt}},
		{"poll_oneoff", []uint64{0, 0, huge, resultAt}},
		{"fd_readdir", []uint64{firstPreopen, dataAt, huge, 0, resultAt}},
		{"path_create_directory", []uint64{firstPreopen, huge, 2}},
		{"path_open", []uint64{firstPreopen, 0, pathAt, g.put(pathAt, "new"), openCreate, rightWrite, 0, 0, far}},
	} {
		if _, err := g.try(c.name, c.args...); abi.CodeOf(err) != abi.Trap {
			t.Errorf("%s%v gave %v; want a trap", c.name, c.args, err)
		}
	}
	equal(t, "output", g.output[1].Len(), 0)
	equal(t, "the file", g.stat("new"), errNoEntry)
}

func TestUpperHalfOfI32IsIgnored(t *testing.T) {
	g := start(t, Config{})
	equal(t, "random", g.call("random_get", 0xdead<<32|dataAt, 0xbeef<<32|8), 0)
}

func TestWorkStopsWithTheFuel(t *testing.T) {
	g := start(t, Config{})
	g.fuelLimit = 2 * chunkSize
	_, err := g.try("random_get", 0, fakeMemory)
	equal(t, "random", abi.CodeOf(err), abi.OutOfFuel)
	equal(t, "unpaid bytes left alone", bytes.Count(g.memory[chunkSize:], []byte{0}), fakeMemory-chunkSize)

	for i := range maxVectors + 1 {
		g.vector(i, 0, fakeMemory)
	}
	g.fuel = -maxVectors * bufferCost // room for the list itself
	equal(t, "too many vectors", g.call("fd_write", 1, vectorAt, maxVectors+1, resultAt), errInvalid)
	_, err = g.try("fd_write", 1, vectorAt, maxVectors, resultAt)
	equal(t, "write", abi.CodeOf(err), abi.OutOfFuel)
	equal(t, "bytes written", g.output[1].Len(), chunkSize)
}

func TestReadOverItsOwnVectors(t *testing.T) {
	g := start(t, Config{})
	g.process.Begin(bytes.Repeat([]byte{0xff}, 64), true)
	g.vector(0, vectorAt, 2*vectorSize)
	g.vector(1, dataAt, 8)
	_, err := g.try("fd_read", 0, vectorAt, 2, resultAt)
	equal(t, "code", abi.CodeOf(err), abi.Trap)
}

func TestRenumberAndRestore(t *testing.T) {
	g := start(t, Config{})
	equal(t, "to a huge number", g.call("fd_renumber", 1, math.MaxInt32), errBadFile)
	equal(t, "renumber", g.call("fd_renumber", 2, 1), 0)
	state := g.process.Save()
	for _, g := range []*fakeGuest{g, join(t, g.process.world)} {
		g.process.Restore(state)
		equal(t, "moved away", g.write(2, "x"), errBadFile)
		equal(t, "moved", g.write(1, "x"), 0)
		equal(t, "standard error", g.output[2].String(), "x")
		equal(t, "close", g.call("fd_close", 1), 0)
	}
	g.process.Restore(State{})
	equal(t, "as new", g.write(2, "x"), 0)
}

func (g *fakeGuest) subscribe(index int, kind byte, subject uint32, timeout uint64, flags uint16) {
	subscription := g.memory[dataAt+index*subscriptionSize:]
	le.PutUint64(subscription, uint64(100+index))
	subscription[8] = kind
	le.PutUint32(subscription[16:], subject)
	le.PutUint64(subscription[24:], timeout)
	le.PutUint16(subscription[40:], flags)
}

func TestPoll(t *testing.T) {
	g := start(t, Config{})
	poll := func(count, wantEvent uint64, wantCode errno, wantSleep time.Duration) {
		t.Helper()
		g.slept = 0
		equal(t, "poll", g.call("poll_oneoff", dataAt, pathAt, count, resultAt), 0)
		equal(t, "events", g.result(), 1)
		equal(t, "event", le.Uint64(g.memory[pathAt:]), wantEvent)
		equal(t, "its errno", errno(g.memory[pathAt+8]), wantCode)
		equal(t, "sleep", g.slept, wantSleep)
	}
	g.subscribe(0, eventClock, clockMonotonic, uint64(time.Hour), 0)
	g.subscribe(1, eventClock, clockRealtime, uint64(time.Second), 0)
	poll(2, 101, 0, time.Second)
	g.subscribe(1, eventClock, clockMonotonic, g.clock(clockMonotonic), flagAbsoluteTime)
	poll(2, 101, 0, 0)
	g.subscribe(1, eventWrite, 1, 0, 0)
	poll(2, 101, 0, 0)
	g.subscribe(1, eventWrite, 9, 0, 0)
	poll(2, 101, errBadFile, 0)
	g.subscribe(0, eventClock, clockMonotonic, math.MaxUint64, 0)
	poll(1, 100, 0, math.MaxInt64)

	equal(t, "none", g.call("poll_oneoff", dataAt, pathAt, 0, resultAt), errInvalid)
	equal(t, "too many", g.call("poll_oneoff", dataAt, pathAt, maxSubscriptions+1, resultAt), errInvalid)
	g.sleepErr = abi.Timeout
	_, err := g.try("poll_oneoff", dataAt, pathAt, 1, resultAt)
	equal(t, "at the deadline", abi.CodeOf(err), abi.Timeout)
}
