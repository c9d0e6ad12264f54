package registry_test

import (
	"cmp"
	"encoding/binary"
	"errors"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

// TestMain keeps the examples out of the user's own cache.
func TestMain(m *testing.M) {
	if err := os.Setenv("WASMTOOL_CACHE", testenv.CacheDir(nil)); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// guest is a tiny module whose manifest a test can choose. Unless told
// otherwise, its output is the request that it was given.
type guest struct {
	operations string // the inside of the manifest's list; by default one named run
	response   string // responds with this
	relay      string // calls this host function with {}, and responds with the reply
	forward    string // calls this host function with its arguments, and responds with the reply
	spin       bool
}

// Where a guest keeps things in its memory.
const (
	emptyObjectAt = 16
	responseAt    = 1 << 10
	bufferAt      = 8 << 10
	manifestAt    = 64 << 10
)

const outputPrefix = `{"output":`

func (g guest) wasm() []byte {
	if g.operations == "" {
		g.operations = `{"name":"run"}`
	}
	manifest := `{"name":"fixture","version":"1.2","description":"For tests.","operations":[` + g.operations + `]}`
	const i32, function = 0x7f, 0x60
	imports := [][]byte{imported("read", 0), imported("respond", 1), imported(cmp.Or(g.relay, g.forward, "log.write"), 2)}
	return slices.Concat([]byte("\x00asm\x01\x00\x00\x00"),
		section(1, []byte{function, 1, i32, 0}, []byte{function, 2, i32, i32, 0}, []byte{function, 2, i32, i32, 1, i32}, []byte{function, 0, 0}),
		section(2, imports...),
		section(3, []byte{3}, []byte{0}),
		section(5, []byte{0, 64}),
		section(7, append(sized("memory"), 2, 0), append(sized("wasmtool_describe"), 0, 3), append(sized("wasmtool_call"), 0, 4)),
		section(10, body(constant(manifestAt), constant(len(manifest)), callRespond), g.callBody()),
		section(11, data(emptyObjectAt, "{}"), data(responseAt, g.response), data(bufferAt, outputPrefix), data(manifestAt, manifest)),
	)
}

var (
	callRead    = []byte{0x10, 0}
	callRespond = []byte{0x10, 1}
	callHost    = []byte{0x10, 2}
	getLength   = []byte{0x20, 0}
	setLength   = []byte{0x21, 0}
	add         = []byte{0x6a}
	subtract    = []byte{0x6b}
	storeByte   = []byte{0x3a, 0, 0}
	endlessLoop = []byte{0x03, 0x40, 0x0c, 0, 0x0b}
)

func (g guest) callBody() []byte {
	switch {
	case g.spin:
		return body(endlessLoop)
	case g.response != "":
		return body(constant(responseAt), constant(len(g.response)), callRespond)
	case g.forward != "":
		const head = len(`{"operation":"run","with":`)
		return body(constant(bufferAt), callRead, constant(bufferAt+head), getLength, constant(head+1), subtract, callHost, setLength,
			constant(bufferAt), callRead, constant(bufferAt), getLength, callRespond)
	case g.relay != "":
		return body(constant(emptyObjectAt), constant(2), callHost, setLength, constant(bufferAt), callRead, constant(bufferAt), getLength, callRespond)
	}
	request := constant(bufferAt + len(outputPrefix))
	return body(request, callRead, request, getLength, add, constant('}'), storeByte,
		constant(bufferAt), getLength, constant(len(outputPrefix)+1), add, callRespond)
}

func sized(content string) []byte {
	return append(binary.AppendUvarint(nil, uint64(len(content))), content...)
}

func section(id byte, items ...[]byte) []byte {
	return append([]byte{id}, sized(string(append([]byte{byte(len(items))}, slices.Concat(items...)...)))...)
}

func imported(name string, typeIndex byte) []byte {
	return slices.Concat(sized("wasmtool_v1"), sized(name), []byte{0, typeIndex})
}

func body(instructions ...[]byte) []byte {
	return sized("\x00" + string(slices.Concat(instructions...)) + "\x0b")
}

func data(at int, content string) []byte {
	return slices.Concat([]byte{0}, constant(at), []byte{0x0b}, sized(content))
}

func constant(n int) []byte {
	return []byte{0x41, byte(n) | 0x80, byte(n>>7) | 0x80, byte(n>>14) | 0x80, byte(n >> 21)}
}

type tools = map[string]registry.ToolSpec

func open(t testing.TB, opts registry.Options) *registry.Registry {
	t.Helper()
	opts.Engine = testenv.Engine()
	reg, err := registry.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := reg.Close(); err != nil {
			t.Error(err)
		}
	})
	return reg
}

// openGuest returns a registry in which g is the tool t.
func openGuest(t testing.TB, g guest) *registry.Registry {
	t.Helper()
	return open(t, registry.Options{Tools: tools{"t": {Module: g.wasm()}}})
}

func wantOutput(t *testing.T, reg *registry.Registry, uses, with, want string) {
	t.Helper()
	if got, _, err := reg.CallJSON(t.Context(), uses, []byte(with)); err != nil || string(got) != want {
		t.Errorf("%s with %s = %s, %v; want %s", uses, with, got, err, want)
	}
}

func callError(t *testing.T, reg *registry.Registry, uses, with string) error {
	_, _, err := reg.CallJSON(t.Context(), uses, []byte(with))
	return err
}

func wantFailure(t *testing.T, err error, code abi.Code, naming string) *registry.Error {
	t.Helper()
	failure, ok := errors.AsType[*registry.Error](err)
	if !ok || failure.Code != code || !errors.Is(err, code) || !strings.Contains(failure.Message, naming) {
		t.Fatalf("got %.300v; want %s naming %q", err, code, naming)
	}
	return failure
}
