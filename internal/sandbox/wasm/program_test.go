package wasm_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	. "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

// The compile cache finds a program by the original's digest and wasm.Version,
// and does not check a module again once it is there.
func TestVersionChangesWithTheOutput(t *testing.T) {
	const wantInputs = "e85323d363758d9bc13f7704"
	// Add a line for a new Version. Change the last only along with wantInputs.
	wantOutputs := map[int]string{
		2: "bfa9fc93878e0bf728b16269",
	}
	var binaries [][]byte
	for seed := range uint64(60) {
		binaries = append(binaries, Generate(seed))
	}
	for _, shape := range Shapes() {
		binaries = append(binaries, shape.Make(5))
	}
	for _, r := range refusals() {
		binaries = append(binaries, r.binary)
	}
	inputs, outputs := sha256.New(), sha256.New()
	for _, binary := range binaries {
		inputs.Write(binary)
		m, err := wasm.Parse(binary)
		if fmt.Fprint(outputs, err == nil); err == nil {
			parts, err := m.Rewrite().Parts()
			fmt.Fprintf(outputs, "%x %v", parts, err)
		}
	}
	gotInputs, gotOutputs := fmt.Sprintf("%.12x", inputs.Sum(nil)), fmt.Sprintf("%.12x", outputs.Sum(nil))
	switch {
	case gotInputs != wantInputs:
		t.Errorf("the test's modules have changed. In a commit that leaves the rewriter alone, record the inputs %q and the outputs %q", gotInputs, gotOutputs)
	case gotOutputs != wantOutputs[wasm.Version]:
		t.Errorf("the output is not that of Version %d, so cached programs would be stale. Raise Version, and record %q for it", wasm.Version, gotOutputs)
	}
}

func TestAProgramSurvivesStorage(t *testing.T) {
	program := parse(t, Cat(Generate(3), names(1, 5, Sized("f")))).Rewrite()
	parts, err := program.Parts()
	if err != nil {
		t.Fatal(err)
	}
	if stored, err := wasm.FromParts(parts); err != nil || !reflect.DeepEqual(stored, program) {
		t.Errorf("it came back different: %v", err)
	}
	if _, err := wasm.FromParts(parts[1:]); err == nil {
		t.Error("a part may be missing")
	}
}

func TestTheModulesNamesCannotCollideWithOurs(t *testing.T) {
	module := withCode()
	module.Imports = entries(1, Sized(wasm.ImportModule), Sized(wasm.Symbol(1)), 0, 0) // what HookMeter is imported as
	module.Exports = [][]byte{Cat(Sized(wasm.MeterExport), 3, 0)}
	module.Export(wasm.Symbol(1), module.Add(Type{Results: "I"}, "", Call, 0, GlobalGet, 0))
	module.Export(wasm.MemoryExport, module.Add(Type{Results: "I"}, "", I64Const, 7))
	for _, s := range subjects {
		calls := 0
		m := compile(t, s.engine, module.Bytes()).instantiate(t, func(string, []byte, []uint64) (uint64, error) { calls++; return 0, nil }, 1000)
		own, _ := m.call(wasm.Symbol(1))
		seven, _ := m.call(wasm.MemoryExport)
		if got := fmt.Sprint(own, seven, calls, m.program.ExportsMemory); got != "[0] [7] 1 false" {
			t.Errorf("%s: got %s", s.engine.Name(), got)
		}
		m.close()
	}
}

func names(functionNames ...any) []byte {
	return Section(CustomSection, Sized("name"), Section(0, Sized("secret module")), Section(1, functionNames...))
}

func TestNoEngineSeesACustomSection(t *testing.T) {
	want := parse(t, code()).Rewrite().Binary
	for name, c := range map[string]struct {
		section  []byte
		function string
	}{
		"names":                     {names(2, 0, Sized("main"), 1, Sized("other")), "main"},
		"no name for it":            {names(1, 1, Sized("other")), "function 0"},
		"more names than functions": {names(U(200_001), Repeat(200_000, 1, 0), 0, Sized("main")), "function 0"},
		"a long name":               {names(1, 0, Sized(strings.Repeat("x", 2000))), strings.Repeat("x", 1024)},
		"2^32-1 names":              {names(huge), "function 0"},
		"a name of 4 GiB":           {names(1, 0, huge), "function 0"},
		"a subsection of 4 GiB":     {Section(CustomSection, Sized("name"), 1, huge), "function 0"},
		"2^32-1 functions' names":   {Section(CustomSection, Sized("name"), Section(2, huge)), "function 0"},
		"debug information":         {Section(CustomSection, Sized(".debug_info"), huge), "function 0"},
	} {
		binary := Cat(code(), c.section)
		mustNotBloat(t, binary)
		program := parse(t, binary).Rewrite()
		if !bytes.Equal(program.Binary, want) {
			t.Errorf("%s: it changed the rewritten module", name)
		}
		var named []string
		for function := range uint32(8) { // the hooks, the module's function, and those that were added
			if name, ok := program.FunctionName(function); ok {
				named = append(named, fmt.Sprint(function, " is ", name))
			}
		}
		if got := strings.Join(named, ", "); got != "2 is "+c.function {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestSignaturesAreSpelt(t *testing.T) {
	for signature, want := range map[wasm.Signature]string{
		{}: "()", {Params: "iI", Results: "f"}: "(i32, i64) -> f32", {Params: "Fv", Results: "rx"}: "(f64, v128) -> funcref, externref",
	} {
		if got := signature.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
