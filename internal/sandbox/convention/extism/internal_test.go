package extism

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

func TestImportsAreRefusedByName(t *testing.T) {
	for words, imported := range map[string]wasm.Import{
		`did you mean "alloc"`:                {Module: envModule, Name: "aloc"},
		"but that function is (i64)":          {Module: envModule, Name: "free", Signature: wasm.Signature{Params: "i"}},
		"but that function is () -> i64":      {Module: userModule, Name: "list_roots"},
		`"mult" from extism:host/user`:        {Module: userModule, Name: "mult", Signature: wasm.Signature{Params: "II", Results: "I"}},
		`"lib.capitalize", which the host`:    {Module: "lib", Name: "capitalize"},
		"it was built for Extism before 1.0:": {Module: "env", Name: "extism_alloc"},
	} {
		_, err := bind(&wasm.Interface{Imports: []wasm.Import{imported}, Exports: []wasm.Export{{Name: "run"}}}, convention.Settings{})
		if abi.CodeOf(err) != abi.InvalidModule || !strings.Contains(err.Error(), words) {
			t.Errorf("%v; want %q", err, words)
		}
	}
}

func TestSetUp(t *testing.T) {
	for exports, want := range map[string][]int{
		"run _start":                        nil,
		"run __wasm_call_ctors":             {1},
		"run __wasm_call_ctors _initialize": {2},
		"hs_init _initialize run":           {1, 0},
		"_start __wasm_call_ctors":          nil, // _start is the operation, and runs the constructors
	} {
		var module wasm.Interface
		for name := range strings.FieldsSeq(exports) {
			module.Exports = append(module.Exports, wasm.Export{Name: name, Signature: wasm.Signature{Params: map[string]string{"hs_init": "ii"}[name]}})
		}
		c, err := bind(&module, convention.Settings{})
		if err != nil || !slices.Equal(c.(*plugin).setUp, want) || len(c.(*plugin).entries) != 1 {
			t.Errorf("%s: %+v, %v", exports, c, err)
		}
	}
	if _, err := bind(&wasm.Interface{}, convention.Settings{}); err == nil || !strings.Contains(err.Error(), "exports no function to call") {
		t.Error(err)
	}
}

// roomyGuest has no limits.
type roomyGuest struct{ convention.Guest }

func (roomyGuest) Charge(int64) error       { return nil }
func (roomyGuest) Hold(int64) (bool, error) { return true, nil }

func TestTheConfigOfMCPRunIsJSON(t *testing.T) {
	c, err := bind(&wasm.Interface{
		Imports: []wasm.Import{{Module: userModule, Name: "config_get", Signature: wasm.Signature{Params: "I", Results: "I"}}},
		Exports: []wasm.Export{{Name: "run"}},
	}, convention.Settings{MaxMessage: 100, Config: map[string]string{"quote": `"`, "empty": ""}})
	if err != nil {
		t.Fatal(err)
	}
	s := c.NewSession(roomyGuest{}).(*session)
	for key, want := range map[string]string{"quote": `"\""`, "empty": `""`, "absent": "null"} {
		handle, _ := s.give([]byte(key))
		stack := []uint64{handle}
		err := s.Import(0, stack)
		if got, _ := s.peek(stack[0]); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v", key, got, err)
		}
	}
}

// Whatever is freed and reused, each live block keeps its bytes and its length.
func TestLiveBlocksNeverOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var a arena
	var handles []uint64
	content := map[uint64][]byte{}
	for step := range 5000 {
		if len(handles) > 100 {
			n := random.IntN(len(handles))
			handle, got := handles[n], make([]byte, a.length(handles[n]))
			if a.read(handle, got); !bytes.Equal(got, content[handle]) {
				t.Fatalf("step %d: the block at %d has changed", step, handle)
			}
			a.free(handle)
			a.free(handle)
			handles = slices.Delete(handles, n, n+1)
		}
		data := bytes.Repeat([]byte{byte(step)}, 1+random.IntN(1<<random.IntN(17)))
		handle := a.reuse(uint64(len(data)))
		if handle == 0 {
			predicted := a.footprint(capacity(uint64(len(data))))
			if handle = a.extend(uint64(len(data))); int64(len(a.pages)*pageSize) > predicted {
				t.Fatalf("step %d: %d pages were counted as %d bytes", step, len(a.pages), predicted)
			}
		}
		a.write(handle, data)
		handles, content[handle] = append(handles, handle), data
	}
	if len(a.blocks) > 1000 {
		t.Errorf("%d blocks were made for 100 at a time", len(a.blocks))
	}
}
