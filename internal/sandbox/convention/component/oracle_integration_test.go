//go:build integration

package component_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component/canon"
	"github.com/wasmtool/wasmtool/internal/sandbox/engine/wazero"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/testing/componentgen"
	"github.com/wasmtool/wasmtool/internal/testing/componenttest"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
	"github.com/wasmtool/wasmtool/registry"
)

// onSecondEngine is set in the run with the build tag wasmtime. That one compares the two
// engines with each other, and the other run compares wazero with the oracle.
var onSecondEngine = testenv.Engine().Name() != wazero.Engine{}.Name()

// compare makes each call of a component here and in a reference, and returns our tool.
func compare(t *testing.T, path string, calls []componenttest.Call) tool {
	ours := loadOn(t, testenv.Engine(), registry.ToolSpec{ModuleFile: path})
	if onSecondEngine {
		first := loadOn(t, wazero.Engine{}, registry.ToolSpec{ModuleFile: path})
		for _, call := range calls {
			got, err := ours.do(call.Function, string(call.With))
			want, wantErr := first.do(call.Function, string(call.With))
			if got.Meta.Fuel == 0 || got.Meta.Fuel != want.Meta.Fuel || !bytes.Equal(got.Output, want.Output) || abi.CodeOf(err) != abi.CodeOf(wantErr) {
				t.Fatalf("%s(%s):\n%s, %v for %d fuel; on wazero\n%s, %v for %d", call.Function, call.With, got.Output, err, got.Meta.Fuel, want.Output, wantErr, want.Meta.Fuel)
			}
		}
		return ours
	}
	oracle, err := componenttest.StartOracle(t.Context(), path, componenttest.Winch)
	check(t, err)
	defer func() { _ = oracle.Close() }()
	for _, call := range calls {
		got, err := ours.do(call.Function, string(call.With))
		want, askErr := oracle.Ask(call)
		check(t, askErr)
		if !agrees(got.Output, err, want) {
			t.Fatalf("%s(%s):\n%.2000s, %v; wasmtime gives\n%.2000s%s%s", call.Function, call.With, got.Output, err, want.Result, want.Err, want.Trap)
		}
	}
	return ours
}

func agrees(output []byte, err error, want componenttest.Answer) bool {
	failure, failed := errors.AsType[*abi.Error](err)
	switch {
	case want.Trap != "":
		return failed && failure.Code == abi.Trap
	case want.Err != nil:
		return failed && failure.Code == abi.ToolError && sameJSON(jsonscan.AppendString(nil, failure.Message), want.Err)
	}
	return err == nil && sameJSON(jsonscan.Field(output, "result"), want.Result)
}

// sameJSON compares token by token, so that integers are exact. Python writes every
// float with a point or an exponent, and an f32 with the digits of an f64.
func sameJSON(ours, theirs []byte) bool {
	return slices.EqualFunc(slices.Collect(jsonscan.Tokens(ours)), slices.Collect(jsonscan.Tokens(theirs)), func(a, b []byte) bool {
		if a[0] == '"' && b[0] == '"' {
			return bytes.Equal(jsonscan.Unquote(a), jsonscan.Unquote(b))
		}
		want, err := strconv.ParseFloat(string(b), 64)
		if err != nil || !bytes.ContainsAny(b, ".e") {
			return bytes.Equal(a, b)
		}
		wide, _ := strconv.ParseFloat(string(a), 64)
		narrow, _ := strconv.ParseFloat(string(a), 32)
		return wide == want || narrow == want
	})
}

// free is a guest that pays for anything.
type free struct{ canon.Guest }

func (free) Charge(int64) error { return nil }
func (free) Buffer(int64) error { return nil }

func randomCalls(t *testing.T, r *rand.Rand, count int, iface, function string, f wit.Func) (calls []componenttest.Call) {
	for range count {
		with, err := canon.AppendJSON(nil, f.Params, componenttest.RandomValue(r, f.Params), &canon.Budget{Guest: free{}, MaxBytes: 1 << 20})
		check(t, err)
		calls = append(calls, componenttest.Call{Interface: iface, Function: function, With: with})
	}
	return calls
}

func TestIntegrationComponentsOfEachLanguage(t *testing.T) {
	t.Parallel()
	f32, f64 := of(wit.F32), of(wit.F64)
	shape := named(wit.Variant, "dot", "circle", f32, "rectangle", of(wit.Tuple, f64, f64), "label", str, "serial", of(wit.U64))
	drawing := named(wit.Record, "title", of(wit.Option, str), "initial", of(wit.Char), "visible", of(wit.Bool),
		"offset", of(wit.Tuple, of(wit.S8), of(wit.S16), of(wit.S32), of(wit.S64)),
		"unit", named(wit.Enum, "inch", "point", "pixel"), "style", named(wit.Flags, "bold", "dashed", "filled"),
		"shapes", of(wit.List, shape), "seal", of(wit.List, u8), "checked", of(wit.Result, of(wit.U16), str))
	r := rand.New(rand.NewPCG(1, 0))
	calls := slices.Concat(
		randomCalls(t, r, 40, componenttest.Shapes, "reverse", signature(nil, "d", drawing)),
		randomCalls(t, r, 40, componenttest.Shapes, "scale", signature(nil, "s", shape, "factor", f32)),
		randomCalls(t, r, 20, componenttest.Words, "tally-words", signature(nil, "q", named(wit.Record, "text", str))),
		randomCalls(t, r, 2, "", "count-calls", signature(nil)),
	)
	languages := []componenttest.Language{componenttest.Rust, componenttest.Python, componenttest.C}
	if !onSecondEngine { // JavaScript reads the clock, so its fuel differs from call to call
		languages = slices.Insert(languages, 0, componenttest.JavaScript)
	}
	for _, language := range languages {
		t.Run(string(language), func(t *testing.T) {
			t.Parallel()
			path, err := componenttest.Sampler(t.Context(), language)
			check(t, err)
			c := compare(t, path, calls)
			c.returns("tally-words", `{"q":{"text":"a wide wörld","min-length":2}}`, `{"words":2,"longest":"wörld","mean":4.5,"lengths":[4,5]}`)
			c.fails("tally-words", `{"q":{"text":""}}`, abi.ToolError, "no words")
			c.returns("count-calls", `{}`, `1`)
			if got := slices.Sorted(slices.Values(c.operations())); !slices.Equal(got, []string{"count-calls", "reverse", "scale", "tally-words"}) {
				t.Errorf("the operations are %q", got)
			}
			if reason := c.info().SlowReset; reason != "" {
				t.Errorf("calls do not begin from a snapshot: %s", reason)
			}
		})
	}
}

// exportDump adds a function that returns its core parameters and the heap as bytes.
// An echo alone would hide a mistake that lowering and lifting share.
func exportDump(g *componentgen.Guest, name string, params wit.Func) {
	const (
		start    = componentgen.HeapStart - 8*wit.MaxFlatParams
		heapTop  = 0 // the address at which the allocator notes it
		oneWord  = 4
		stores   = "iIfF" // in the order of their opcodes
		listArea = componentgen.ReturnArea
	)
	params.Result = of(wit.List, u8)
	core := componentgen.CoreType(params, false).Params
	g.Export("", name, params, "",
		gen.Each(len(core), func(n int) []byte {
			return gen.Cat(constant(start+8*n), gen.LocalGet, n, gen.I32Store+bytes.IndexByte([]byte(stores), core[n]), 0, 0)
		}),
		constant(listArea), constant(start), gen.I32Store, 2, 0,
		constant(listArea+oneWord), constant(heapTop), gen.I32Load, 2, 0, constant(8*wit.MaxFlatParams), gen.I32Add, gen.I32Store, 2, 0,
		constant(listArea))
}

// notingAllocator gives out blocks aligned to 8, and notes at address 0 how much it has
// given. It copies on a change of size, which wasmtime asks for when it transcodes.
var notingAllocator = gen.Cat(
	gen.GlobalGet, 0, gen.LocalGet, 0, gen.LocalGet, 1, gen.MemoryCopy, 0, 0,
	gen.GlobalGet, 0,
	gen.GlobalGet, 0, gen.LocalGet, 3, gen.I32Add, constant(7), gen.I32Add, constant(-8), gen.I32And, gen.GlobalSet, 0,
	constant(0), gen.GlobalGet, 0, constant(componentgen.HeapStart), gen.I32Sub, gen.I32Store, 2, 0)

func compareGuest(t *testing.T, g *componentgen.Guest, calls []componenttest.Call) {
	path := filepath.Join(t.TempDir(), "generated.wasm")
	check(t, os.WriteFile(path, g.Bytes(), 0o600))
	compare(t, path, calls)
}

func TestIntegrationGeneratedTypesAndValues(t *testing.T) {
	t.Parallel()
	for seed := range uint64(10) {
		r := rand.New(rand.NewPCG(seed, 0))
		g := &componentgen.Guest{Allocator: notingAllocator}
		var calls []componenttest.Call
		for n := range 15 {
			generated := componenttest.RandomType(r, 3)
			dump, echo := fmt.Sprint("dump-t", n), fmt.Sprint("echo-t", n)
			exportDump(g, dump, signature(nil, "v", generated))
			// With this padding the parameters are in memory, laid out as the result.
			padded := of(wit.Tuple, generated, of(wit.Tuple, slices.Repeat([]*wit.Type{u8}, wit.MaxFlatParams)...))
			g.Export("", echo, signature(padded, "v", padded), "", gen.LocalGet, 0)
			calls = slices.Concat(calls, randomCalls(t, r, 4, "", dump, signature(nil, "v", generated)), randomCalls(t, r, 4, "", echo, signature(nil, "v", padded)))
		}
		compareGuest(t, g, calls)
	}
}

func TestIntegrationStringEncodings(t *testing.T) {
	t.Parallel()
	for encoding, unit := range map[wit.Encoding]*wit.Type{wit.UTF8: u8, wit.UTF16: of(wit.U16), wit.Latin1OrUTF16: u8} {
		r := rand.New(rand.NewPCG(uint64(encoding), 0))
		g := &componentgen.Guest{Encoding: encoding, Allocator: notingAllocator}
		var calls []componenttest.Call
		// Each reads its argument as another type. Many such values trap, and must in both.
		for n, f := range []wit.Func{
			signature(str, "v", str),
			signature(of(wit.List, unit), "v", str),
			signature(str, "v", of(wit.List, unit)),
			signature(of(wit.List, of(wit.Char)), "v", of(wit.List, u32)),
		} {
			name := fmt.Sprint("recast", n)
			g.Export("", name, f, "", returnParams(2))
			calls = append(calls, randomCalls(t, r, 40, "", name, f)...)
		}
		compareGuest(t, g, calls)
	}
}
