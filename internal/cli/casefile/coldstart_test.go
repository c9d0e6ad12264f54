package casefile

import (
	"slices"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

func TestColdStarts(t *testing.T) {
	base, err := registry.New(registry.Options{Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = base.Close() }()
	module := testenv.GoGuest(t, "internal/cli/casefile/testdata/lazy")
	expect := func(finder *ColdStartFinder, source string, want ...string) {
		t.Helper()
		f := mustParse(t, "limits: {timeout: 60s}\n"+source)
		f.Module = module
		runner, err := f.Start(t.Context(), base)
		if err != nil {
			t.Fatal(err)
		}
		defer runner.Close()
		for _, c := range f.Cases {
			outcome := runner.Run(t.Context(), c)
			if (outcome.Differences != nil) != (c.Name == "fails") {
				t.Errorf("%s: %v", c.Name, outcome.Differences)
			}
			finder.Note(runner, c, outcome)
		}
		var got []string
		for _, cold := range finder.Find(t.Context(), runner) {
			got = append(got, cold.Case)
		}
		if !slices.Equal(got, want) {
			t.Errorf("found %q, want %q in\n%s", got, want, source)
		}
	}
	const lazy = "cases: [{operation: lazy}]"
	patient := &ColdStartFinder{earned: time.Hour}
	expect(patient, "stateful: true\n"+lazy)
	expect(patient, "cases: [{name: fails, operation: lazy, output: {n: 1}}]")
	expect(patient, `cases:
- {operation: lazy}
- {operation: lazy}
- {operation: strict, input: {text: a}}
- {operation: warmed}
- {operation: steady}
- {operation: memo, input: {text: a}}
- {operation: fetch, host: [{function: kv.delete}]}
- {operation: mixed}
- {name: rare, operation: mixed, input: {rare: true}}`, "lazy", "strict", "rare")
	expect(patient, lazy) // it has been reported
	expect(&ColdStartFinder{earned: -minProbeTime - time.Minute}, lazy)
}

func TestVaryInput(t *testing.T) {
	got := string(varyInput([]byte(`{"a":["# Hi!","日本",9007199254740993,-0.5,1e9,true,null],"b":{"c":"2020-01-19"}}`)))
	if want := `{"a":["# Hj!","日本日本",9007199254740992,-0.4,1e9,true,null],"b":{"c":"2020-01-18"}}`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
