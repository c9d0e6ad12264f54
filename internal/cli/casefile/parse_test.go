package casefile

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

func mustParse(t *testing.T, source string) *File {
	t.Helper()
	f, err := Parse(strings.NewReader(source), "")
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestYAMLBecomesJSONExactly(t *testing.T) {
	for yaml, want := range map[string]string{
		`{a: 9007199254740993, b: 123456789012345678901234567890, c: 0.10, d: 1e400}`: `{"a":9007199254740993,"b":123456789012345678901234567890,"c":0.10,"d":1e400}`,
		`{a: "1", b: no, c: True, d: ~, e: 2026-01-02, f: !!str 5, 7: [], g: {}}`:     `{"a":"1","b":"no","c":true,"d":null,"e":"2026-01-02","f":"5","7":[],"g":{}}`,
		`{a: &x {p: 1, q: 2}, b: {<<: *x, p: 3}, c: [*x], d: "\u001b$HOME"}`:          `{"a":{"p":1,"q":2},"b":{"p":3,"q":2},"c":[{"p":1,"q":2}],"d":"\u001b$HOME"}`,
	} {
		if got := mustParse(t, "cases:\n- input: "+yaml).Cases[0].input; string(got) != want {
			t.Errorf("%s became %s", yaml, got)
		}
	}
}

func TestAnHTTPReplyHasTheRealHostsForm(t *testing.T) {
	for output, want := range map[string]string{
		``: `{"status":200,"headers":{},"body":""}`,
		`output: {status: 404, headers: {ETag: 7}, body: 1.50}`: `{"status":404,"headers":{"etag":"7"},"body":"1.50"}`,
		`output: {body: {a: [9007199254740993]}}`:               `{"status":200,"headers":{},"body":"{\"a\":[9007199254740993]}"}`,
		`output: {bodyBase64: "/w\n=="}`:                        `{"status":200,"headers":{},"bodyBase64":"/w=="}`,
		`output: {statusCode: 200}`:                             `line 2: cases[0].host[0].output: unknown key "statusCode"`,
		`output: {status: OK}`:                                  "expected a status",
		`output: {headers: {A: b, a: c}}`:                       "there twice",
		`output: {bodyBase64: "?"}`:                             "expected base64",
		`output: {body: a, bodyBase64: YQ==}`:                   "not both",
	} {
		f, err := Parse(strings.NewReader("cases:\n- host: [{function: http.request, "+output+"}]"), "")
		got := fmt.Sprint(err)
		if err == nil {
			got = string(f.Cases[0].replies[0].output)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", output, got, want)
		}
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "version: 1\nmodule: é.wasm\ncases:\n  - input:\n      rawInput: |\n        one\n        twö\n"
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + windows)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, saved := range []string{"\uFEFF" + clean, windows, string(wide), clean + "---\n"} {
		if got := mustParse(t, saved); !reflect.DeepEqual(got, mustParse(t, clean)) {
			t.Errorf("%q: %+v", saved, got)
		}
	}
}

func aliasBomb() string {
	source := "cases:\n- input:\n    a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for n := 1; n < 30; n++ {
		source += fmt.Sprintf("    a%d: &a%[1]d [%s]\n", n, strings.Repeat(fmt.Sprintf("*a%d, ", n-1), 9))
	}
	return source
}

func TestFaultsAreNamedWithTheirLine(t *testing.T) {
	for source, want := range map[string]string{
		"":                                     "it is empty",
		"cases:\n- {}\n-":                      "line 3: cases[1]: expected a case",
		"cases: []":                            "it has 0 cases",
		"- a":                                  "expected a mapping",
		"later: 1\nversion: 2":                 "line 2: version: this wasmtool reads version 1",
		"cases:\n- outptu: {}":                 `line 2: cases[0]: unknown key "outptu"; did you mean "output"?`,
		"cases:\n- with: {}":                   "go under input",
		"cases:\n- input: 5":                   "line 2: cases[0].input: expected a mapping",
		"cases:\n- input: {a: 1,\n   a: 2}":    "line 3: cases[0].input: the key \"a\" is already on line 2",
		"cases:\n- input: {a: 007}":            "quote it",
		"cases:\n- input: {a: .inf}":           "quote it",
		"cases:\n- input: {a: !include x}":     "no meaning in JSON",
		"cases:\n- input: {[a]: 1}":            "a name as the key",
		"cases:\n- input: {<<: 1}":             "input: expected a mapping",
		"cases:\n- error: timeot":              `did you mean "timeout"?`,
		"cases:\n- error: {message: x}":        "needs a code",
		"cases:\n- {error: trap, output: {}}":  "not both",
		"cases:\n- fuel: 0":                    "above 0",
		"cases:\n- host: [{}]":                 "needs a function",
		"cases:\n- host: [{function: kv.gte}]": `did you mean "kv.get"?`,
		"cases: [{}]\n---\ncases: [{}]":        "line 2: a second YAML document",
		"```yaml":                              "line 1: found character that cannot start any token; indent with spaces",
		"cases:\n\t- a":                        "not valid YAML: line 2",
		"cases:\n- name: caf\xe9":              "line 2: the text is not UTF-8",
		"cases:\n-\u00a0name: a":               "line 2 has a no-break space",
		"\x00asm\x01\x00\x00\x00":              "it is a module",

		// It can grant nothing, and cannot exhaust the host.
		"grants: {fs: [{path: /, as: /}]}":                   "grants nothing real",
		"cases:\n- http: {hosts: [a]}":                       "grants nothing real",
		"env: {HOME: }":                                      "expected a single value",
		"env: {A=B: c}":                                      "cannot name a variable",
		"limits: {timeout: 61s}":                             "at most 60s",
		"limits: {memory: 2GiB}":                             "at most 1 GiB",
		"limits: {output: 1GiB}":                             "unknown key",
		aliasBomb():                                          "with its aliases written out",
		"cases: &a [*a]":                                     "contain itself",
		"#" + strings.Repeat("x", int(format.MaxBytes)):      "over the limit of 4 MiB",
		"cases: [" + strings.Repeat("{},", maxCases+1) + "]": "write from 1 to 10000",
	} {
		if _, err := Parse(strings.NewReader(source), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: %v; want %q", source, err, want)
		}
	}
}

func TestDiff(t *testing.T) {
	long := strings.Repeat("é", 200)
	for _, c := range []struct {
		want, got string
		partial   bool
		found     []Difference
	}{
		{`{"a":[100,-0,0.5,"é"],"b":null}`, `{ "b":null, "a":[ 1.0e2, 0, 5E-1, "\u00e9" ] }`, false, nil},
		{`{"n":9007199254740993}`, `{"n":9007199254740992}`, false, []Difference{{"o.n", "9007199254740993", "9007199254740992"}}},
		{`[1,-1,10,1e99999999999999999999]`, `["1",1,1,1]`, false, []Difference{{"o[0]", "1", `"1"`}, {"o[1]", "-1", "1"}, {"o[2]", "10", "1"}, {"o[3]", "1e99999999999999999999", "1"}}},
		{`"\u00e9"`, `"e\u0301"`, false, []Difference{{"o", `"\u00e9"`, `"e\u0301"`}}},
		{`{"a":null}`, `{"b c":{}}`, false, []Difference{{"o.a", "null", ""}, {`o["b c"]`, "", "{}"}}},
		{`{"a":[{"b":1}]}`, `{"a":[{"b":1,"c":2}],"d":3}`, true, nil},
		{`{"a":[1],"b":{}}`, `{"a":[1,2],"b":[]}`, true, []Difference{{"o.a[1]", "", "2"}, {"o.b", "{}", "[]"}}},
		{`"` + long + `x"`, `"` + long + `y"`, false, []Difference{{"o", "…" + long[:40] + `x"`, "…" + long[:40] + `y"`}}},
	} {
		if found := diff("o", []byte(c.want), []byte(c.got), c.partial); !reflect.DeepEqual(found, c.found) {
			t.Errorf("%s against %s: %q", c.want, c.got, found)
		}
	}
	if found := diff("o", []byte("[]"), []byte("["+strings.Repeat("1,", 1000)+"1]"), false); len(found) != maxDifferences+1 {
		t.Errorf("%d differences", len(found))
	}
}

func FuzzParse(f *testing.F) {
	f.Add("cases:\n- input: &a {a: [1, x, {<<: {b: 2}}]}\n  output: *a\n  host: [{function: kv.get, error: busy}]\n")
	f.Add(aliasBomb())
	f.Fuzz(func(t *testing.T, source string) {
		file, err := Parse(strings.NewReader(source), "")
		if err != nil {
			return
		}
		for _, c := range file.Cases {
			if err := jsonscan.Check(c.input, jsonscan.Limits{}); err != nil || diff("", c.input, c.input, false) != nil {
				t.Errorf("%s: %v", c.input, err)
			}
		}
	})
}
