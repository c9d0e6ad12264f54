package yamlnode

import (
	"fmt"
	"strings"
	"testing"
)

// toJSON returns a document as JSON, or its error.
func toJSON(format Format, source string) string {
	var json []byte
	if err := format.Read(strings.NewReader(source), "", Into(&json, JSON)); err != nil {
		return err.Error()
	}
	return string(json)
}

func TestEachLimitHoldsExactly(t *testing.T) {
	// Written out, this has 9 values, 8 bytes of text, and a depth of 4.
	const source = "a: &x [abc]\nb: [[*x]]"
	exact := Format{MaxBytes: int64(len(source)), MaxValues: 9, MaxText: 8, MaxDepth: 4}
	if got := toJSON(exact, source); got != `{"a":["abc"],"b":[[["abc"]]]}` {
		t.Error(got)
	}
	for want, tighten := range map[string]func(*Format){
		fmt.Sprintf("over the limit of %d B", len(source)-1): func(f *Format) { f.MaxBytes-- },
		"over 8 values":    func(f *Format) { f.MaxValues-- },
		"values or 7 B":    func(f *Format) { f.MaxText-- },
		"more than 3 deep": func(f *Format) { f.MaxDepth-- },
	} {
		format := exact
		tighten(&format)
		if got := toJSON(format, source); !strings.Contains(got, want) {
			t.Errorf("got %s; want %s", got, want)
		}
	}
}

func TestMergesAndPlaces(t *testing.T) {
	roomy := Format{MaxBytes: 1 << 10, MaxValues: 100, MaxText: 1 << 10, MaxDepth: 10}
	for source, want := range map[string]string{
		"{<<: [{a: 1, <<: {b: 1}}, {b: 2, c: 2}], a: 0}": `{"a":0,"b":1,"c":2}`, // its own keys win, then the earlier merge
		"{a: &l [{p: 1}], b: {<<: *l}}":                  `{"a":[{"p":1}],"b":{"p":1}}`,
		`{"<<": 1}`:                                      `{"<<":1}`,
		"a:\n- 1\n- b: 007":                              `line 3: a[1].b: "007" is not a number`,
		"a: {<<: 1}":                                     `line 1: a: expected a mapping`,
	} {
		if got := toJSON(roomy, source); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s; want %s", source, got, want)
		}
	}
}
