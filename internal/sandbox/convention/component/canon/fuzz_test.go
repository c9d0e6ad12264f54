package canon

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/testing/componenttest"
)

// throughTheGuest lowers a value and lifts it again, both flat and in memory.
func throughTheGuest(t *testing.T, of *wit.Type, value wit.Value, encoding wit.Encoding) (results []wit.Value) {
	t.Helper()
	for _, maxFlat := range []int{0, wit.MaxFlatParams} {
		g := &guest{}
		flat := g.lower(t, g.options(encoding), of, value, maxFlat)
		lifted, err := Lift(g.options(encoding), of, flat, maxFlat, g.budget())
		check(t, err)
		results = append(results, lifted)
	}
	return results
}

func TestGeneratedValuesSurviveEveryForm(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		of := componenttest.RandomType(r, 3)
		value, g := componenttest.RandomValue(r, of), &guest{}
		encoded, err := AppendJSON(nil, of, value, g.budget())
		check(t, err)
		decoded, err := FromJSON(of, encoded, g.budget())
		check(t, err)
		for _, got := range append(throughTheGuest(t, of, value, wit.Encoding(seed%3)), decoded) {
			if !reflect.DeepEqual(got, value) {
				t.Fatalf("seed %d: %v became %v", seed, value, got)
			}
		}
		for _, raw := range [][]byte{InputSchema(named(wit.Record, "result", of), roomy), OutputSchema(of, roomy)} {
			if err := compile(t, raw).Validate(t.Context(), []byte(`{"result":`+string(encoded)+"}")); err != nil {
				t.Fatalf("seed %d: %s: %v", seed, encoded, err)
			}
		}
	}
}

// FuzzValues reads any bytes as a guest's memory, and as a caller's JSON. What is not
// refused must be a value that survives the way into a guest and back.
func FuzzValues(f *testing.F) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		of := componenttest.RandomType(r, 3)
		value, g := componenttest.RandomValue(r, of), &guest{}
		g.lower(f, g.options(wit.Encoding(seed%3)), of, value, 0)
		encoded, _ := AppendJSON(nil, of, value, g.budget())
		f.Add(seed, g.memory)
		f.Add(seed, encoded)
	}
	f.Fuzz(func(t *testing.T, seed uint64, data []byte) {
		of, encoding, g := componenttest.RandomType(rand.New(rand.NewPCG(seed, 0)), 3), wit.Encoding(seed%3), &guest{memory: data}
		small := func() *Budget { return &Budget{Guest: g, MaxBytes: 4096, MaxValues: 500} }
		survives := func(value wit.Value, err error, refusal abi.Code) {
			if code := abi.CodeOf(err); code == refusal || code == abi.TooLarge {
				return
			}
			check(t, err)
			want, err := AppendJSON(nil, of, value, g.budget())
			check(t, err)
			check(t, jsonscan.Check(want, jsonscan.Limits{}))
			decoded, err := FromJSON(of, want, g.budget())
			check(t, err)
			for _, back := range append(throughTheGuest(t, of, value, encoding), decoded) {
				if got, err := AppendJSON(nil, of, back, g.budget()); err != nil || string(got) != string(want) {
					t.Fatalf("%s became %s, %v", want, got, err)
				}
			}
		}
		lifted, err := Lift(g.options(encoding), of, []uint64{0}, 0, small())
		survives(lifted, err, abi.Trap)
		if jsonscan.Check(data, jsonscan.Limits{}) == nil {
			decoded, err := FromJSON(of, data, small())
			survives(decoded, err, abi.InvalidInput)
		}
	})
}
