package canon

import (
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/testing/componentgen"
)

var (
	of, named = componentgen.Of, componentgen.Named

	u8, u32, str = of(wit.U8), of(wit.U32), of(wit.String)
)

// guest is a memory with an allocator, which counts what it is charged.
type guest struct {
	memory               []byte
	fuel, held, buffered int64
	maxHeld              int64
}

func (g *guest) Memory() []byte          { return g.memory }
func (g *guest) Charge(work int64) error { g.fuel += work; return nil }

func (g *guest) Buffer(bytes int64) error {
	g.buffered = max(g.buffered, bytes)
	return nil
}

func (g *guest) Hold(bytes int64) (bool, error) {
	g.held += bytes
	return g.maxHeld == 0 || g.held <= g.maxHeld, nil
}

// allocate moves the memory each time, as a host must expect of one that grows.
func (g *guest) allocate(align, size int64) uint32 {
	address := wit.AlignTo(int64(len(g.memory)), align)
	g.memory = append(append([]byte{}, g.memory...), make([]byte, address+size-int64(len(g.memory)))...)
	return uint32(address)
}

func (g *guest) options(encoding wit.Encoding) Options {
	return Options{Guest: g, Handles: NewTable(g), Encoding: encoding}
}

func (g *guest) budget() *Budget {
	return &Budget{Guest: g, What: "the value", MaxBytes: 1 << 20, MaxValues: 100_000}
}

// lower returns the core values for a value, which goes through memory past maxFlat.
func (g *guest) lower(t testing.TB, o Options, of *wit.Type, value wit.Value, maxFlat int) []uint64 {
	t.Helper()
	var l Lowering
	check(t, l.Plan(o, of, value))
	flat := []uint64{uint64(g.allocate(of.Align, of.Size))}
	for align, size, more := l.Next(); more; align, size, more = l.Next() {
		check(t, l.Place(g.allocate(int64(align), int64(size))))
	}
	if len(of.Flat) > maxFlat {
		check(t, l.ToMemory(uint32(flat[0])))
		return flat
	}
	flat = make([]uint64, len(of.Flat))
	for n := range flat {
		flat[n] = 0xdead // what an earlier call left
	}
	l.ToFlat(flat)
	return flat
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, what string, err error, code abi.Code, words string) {
	t.Helper()
	if abi.CodeOf(err) != code || !strings.Contains(err.Error(), words) {
		t.Errorf("%s: got %v; want %s with %q", what, err, code, words)
	}
}
