package schema

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

const search = `{"type":"object","additionalProperties":false,"required":["query"],"properties":{
	"query":{"type":"string","minLength":1},
	"service":{"type":"string"},
	"verdict":{"type":"string","enum":["known","unknown","spike"]},
	"limit":{"type":"integer","minimum":1,"maximum":100},
	"ratio":{"type":"number"},
	"exact":{"type":"boolean"},
	"ids":{"type":"array","items":{"type":"integer"},"uniqueItems":true},
	"note":{"anyOf":[{"type":"string","maxLength":3},{"type":"null"}]},
	"size":{"oneOf":[{"type":"integer"},{"type":"boolean"}]},
	"any":{}}}`

const typicalCall = `{"query":"connection refused","service":"orders","verdict":"spike","limit":20}`

func mustCompile(t testing.TB, raw string) *Schema {
	t.Helper()
	s, err := Compile([]byte(raw))
	if err != nil {
		t.Fatalf("%.300s: %v", raw, err)
	}
	return s
}

// These are what the generated schemas do not reach.
func TestVerdicts(t *testing.T) {
	const draft4 = `"$schema":"http://json-schema.org/draft-04/schema#"`
	for _, c := range []struct{ schema, valid, invalid string }{
		{`{"type":"integer"}`, `1e999999999`, `1e-999999999`},
		{`{"maximum":1e400}`, `0.1e401`, `1e99999999999999999999999`},
		{`{"exclusiveMinimum":0}`, `1e-99999999999999999999999`, `-0e5`},
		{`{"multipleOf":0.0128}`, `1e999999999`, `0.0064`},
		{`{"multipleOf":3}`, `3` + strings.Repeat("0", 1<<20), `1e999999999`},
		{`{"uniqueItems":true}`, `[1e99999999999999999998,1e99999999999999999999]`, `[{"a":1,"b":[0]},{"b":[-0.0],"\u0061":1.0}]`},
		{`{"minimum":1,"exclusiveMinimum":true,"maximum":2,"exclusiveMaximum":false}`, `2`, `1`},
		{`{"maxLength":1e30,"minLength":1e1}`, `"0123456789"`, `"012345678"`},
		{`{"type":"string","enum":["a"],"nullable":true}`, `null`, `1`},
		{`{"type":"string","format":"email"}`, `"no address"`, `1`},
		{`{"type":"object","properties":null,"required":null}`, ` {} `, ` [] `},
		{`{"$ref":"#/x/a~1b%20c/0","x":{"a/b c":[{"type":"null"}]}}`, `null`, `1`},
		{`{"$ref":"#n","$defs":{"a":{"$anchor":"n","type":"null"}}}`, `null`, `1`},
		{`{` + draft4 + `,"items":{"$ref":"#n"},"definitions":{"a":{"id":"#n","type":"null"}}}`, `[null]`, `[1]`},
		{`{"$id":"https://example.com/a/b","$ref":"c","$defs":{"t":false,"c":{"$id":"c","$ref":"#/$defs/t","$defs":{"t":{"type":"null"}}}}}`, `null`, `1`},
		{`{"$ref":"list","$defs":{"mine":{"$dynamicAnchor":"item","type":"null"},
			"list":{"$id":"list","items":{"$dynamicRef":"#item"},"$defs":{"default":{"$dynamicAnchor":"item"}}}}}`, `[null]`, `[1]`},
		{`{"$recursiveAnchor":true,"$ref":"tree","maxItems":1,
			"$defs":{"tree":{"$id":"tree","$recursiveAnchor":true,"items":{"$recursiveRef":"#"}}}}`, `[[1]]`, `[[1,2]]`},
		{`{"anyOf":[{"properties":{"a":true}},{"properties":{"b":false}}],"unevaluatedProperties":false}`, `{"a":1}`, `{"a":1,"b":1}`},
		{`{"pattern":"^\\u00e9\\ud83d\\ude00\\u{41}\\cJ[\\b]\\/$"}`, `"é😀A\n\b/"`, `"é"`},
		{`{"pattern":"^\\s[\\s-x]\\S[\\S]$"}`, `"\u00a0-é😀"`, `"  \u00a0a"`},
		{`{"pattern":"^[^][\\s\\S]\\p{Script=Greek}\\p{Letter}[[:digit:]]$|[]"}`, `"\n\nαé1"`, `"\n\naé1"`},
	} {
		s := mustCompile(t, c.schema)
		if err := s.Validate(t.Context(), []byte(c.valid)); err != nil || s.Warnings() != nil {
			t.Errorf("%s on %.40s: %v, warnings %q", c.schema, c.valid, err, s.Warnings())
		}
		if s.Validate(t.Context(), []byte(c.invalid)) == nil {
			t.Errorf("%s accepts %s", c.schema, c.invalid)
		}
	}
}

func TestWhatCannotBeCheckedWarnsAndRejectsNothing(t *testing.T) {
	for schema, doc := range map[string]string{
		`{"pattern":"^(?=.*\\d)"}`:                                            `"a"`,
		`{"pattern":"(a)\\1"}`:                                                `"a"`,
		`{"pattern":"^a{1,4096}$"}`:                                           `"a"`,
		`{"not":{"pattern":"(?<!a)b"}}`:                                       `"a"`,
		`{"oneOf":[{"pattern":"(?!a)b"},{"type":"string"}]}`:                  `"a"`,
		`{"if":{"pattern":"(?!a)b"},"then":false}`:                            `"a"`,
		`{"contains":{"pattern":"(?!a)b"},"maxContains":1}`:                   `["a","b"]`,
		`{"patternProperties":{"^(?!a)":false},"additionalProperties":false}`: `{"a":1}`,
		`{"items":{"$ref":"https://json-schema.org/draft/2020-12/schema"}}`:   `[{}]`,
	} {
		s := mustCompile(t, schema)
		if err := s.Validate(t.Context(), []byte(doc)); err != nil || len(s.Warnings()) != 1 || !strings.HasPrefix(s.Warnings()[0], "at #/") {
			t.Errorf("%s: %v, warnings %q", schema, err, s.Warnings())
		}
	}
}

func TestInvalidSchemasSayWhere(t *testing.T) {
	for schema, want := range map[string]string{
		`{"properties":{"required":["a"]}}`:       `at #/properties/required: got ["a"], want a schema (an object or a boolean); "required" belongs beside`,
		`{"items":{"type":"strng"}}`:              `at #/items/type: got "strng", want one of string, number, integer, boolean, array, object, null; did you mean "string"?`,
		`{"properties":{"a":{"required":true}}}`:  `at #/properties/a/required: got true, want an array`,
		`{"anyOf":[{},{"pattern":"(a"}]}`:         `at #/anyOf/1/pattern: the pattern "(a" is invalid: missing closing )`,
		`{"patternProperties":{"[z-a]":{}}}`:      `at #/patternProperties/[z-a]: the pattern`,
		`{"minLength":-1}`:                        `at #/minLength: got -1`,
		`{"multipleOf":0}`:                        `at #/multipleOf: got 0`,
		`{"minimum":1e9999999999999999999}`:       `exponent`,
		`{"oneOf":[]}`:                            `at least one schema`,
		`{"type":"null","type":"object"}`:         `duplicate key`,
		`{"$ref":"#/$defs/gone"}`:                 `at #/$ref: "#/$defs/gone" points to nothing`,
		`{"$ref":"schema.go"}`:                    `never read`,
		`{"$ref":"file:///schema.json"}`:          `never read`,
		`{"$ref":"https://example.invalid/s"}`:    `never read`,
		`{"$ref":"#"}`:                            `refers back to itself`,
		`{"anyOf":[true,{"not":{"$ref":"#"}}]}`:   `refers back to itself`,
		`{"$anchor":"a","items":{"$anchor":"a"}}`: `already defined`,
	} {
		if _, err := Compile([]byte(schema)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", schema, err, want)
		}
	}
}

func TestMessages(t *testing.T) {
	const shapes = `{"oneOf":[{"properties":{"kind":{"const":"disc"}},"required":["radius"]},{"properties":{"kind":{"const":"box"}},"required":["side"]}]}`
	for _, c := range []struct{ schema, doc, want string }{
		{search, `[ 1, 2 ]`, `got [1,2], want an object`},
		{search, `{}`, `missing required property "query", want a string`},
		{search, `{"query":"a","limit":"many"}`, `limit: got "many", want an integer, at least 1 and at most 100`},
		{search, `{"query":"","limit":101}`, `query: got "" of 0 characters, want at least 1 character; limit: got 101, want at least 1 and at most 100`},
		{search, `{"query":"a","verdict":"spiek"}`, `verdict: got "spiek", want one of "known", "unknown", "spike" (did you mean "spike"?)`},
		{search, `{"query":"a","ids":[1,2,1.0]}`, `ids[2]: got 1.0, want unique items, but item 0 is the same`},
		{search, `{"query":"a","note":"long"}`, `note: got "long" of 4 characters, want at most 3 characters`},
		{search, `{"query":"a","note":1}`, `note: got 1, want a string or null`},
		{`{"properties":{"city":{},"days":{}},"additionalProperties":false}`, `{"ctiy":1}`, `ctiy: unknown property (did you mean "city"?), want one of "city", "days"`},
		{`{"allOf":[{"properties":{"city":{}}}],"unevaluatedProperties":false}`, `{"x":1}`, `x: unknown property, want one of "city"`},
		{`{"required":["city"]}`, `{"City":1}`, `missing required property "city" (got "City": did you mean "city"?)`},
		{`{"dependentRequired":{"a":["b"]}}`, `{"a":1}`, `missing property "b", which "a" requires`},
		{`{"additionalProperties":{"$ref":"#"},"items":{"$ref":"#"},"maximum":0}`, `{"a":{"b.\u001b":[{"c":1}]}}`, `a["b.\x1b"][0].c: got 1, want at most 0`},
		{`{"propertyNames":{"pattern":"^a"}}`, `{"b":1}`, `b: the name is not allowed: got "b", want a string that matches ^a`},
		{`{"anyOf":[{"const":"red"},{"const":"green"}]}`, `"gren"`, `got "gren", want one of "red", "green" (did you mean "green"?)`},
		{shapes, `{"kind":"box"}`, `missing required property "side"`},
		{shapes, `{"kind":"x"}`, `got {"kind":"x"}, want one of 2 alternatives: (1) kind: got "x", want "disc" (2) kind: got "x", want "box"`},
		{`{"items":{"const":0}}`, `[1,2,3,4,5,6,7]`, `[0]: got 1, want 0; [1]: got 2, want 0; [2]: got 3, want 0; [3]: got 4, want 0; [4]: got 5, want 0; and more`},
		{`{"type":"null"}`, `"` + strings.Repeat("a", 5000) + `"`, `got "` + strings.Repeat("a", 76) + `…, want null`},
	} {
		if err := mustCompile(t, c.schema).Validate(t.Context(), []byte(c.doc)); err == nil || err.Error() != c.want {
			t.Errorf("%.80s:\n got %v\nwant %s", c.doc, err, c.want)
		}
	}
}

func TestRepair(t *testing.T) {
	const conditional = `{"properties":{"k":{"enum":["a","b"]}},"if":{"properties":{"k":{"const":"a"}}},
		"then":{"properties":{"n":{"type":["string","null"]},"m":{"type":"integer"}}},"else":{"properties":{"n":{"type":"integer"}}}}`
	const refused = ""
	for _, c := range []struct {
		schema, doc, want string
		readOnly          bool
	}{
		{search, ` {"query": "20", "any": null, "note": null, "service": ""} `, ` {"query": "20", "any": null, "note": null, "service": ""} `, true},
		{search, `{"service":null,"query":"\u0041","verdict":"SPIKE","limit":"20","any":[9007199254740993,1.50],"size":null}`,
			`{"query":"\u0041","verdict":"spike","limit":20,"any":[9007199254740993,1.50]}`, false},
		{search, `{"query":"a","ratio":"1.5","exact":"True","ids":["9007199254740993","-2.0"]}`, `{"query":"a","ratio":1.5,"exact":true,"ids":[9007199254740993,-2]}`, false},
		{search, `{"query":"a","verdict":"","limit":"","service":""}`, `{"query":"a","service":""}`, true},
		{search, `{"query":"a","limit":20.00,"ratio":2.0,"ids":[1.0e1]}`, `{"query":"a","limit":20,"ratio":2.0,"ids":[1.0e1]}`, false},
		{search, `{"query":"a","verdict":""}`, refused, false},
		{search, `{"query":"a","servce":null}`, refused, true},
		{search, `{"query":"a","size":"1"}`, refused, true},
		{search, `{"query":"a","ids":[null]}`, refused, true},
		{search, `{"query":"a","limit":"1.5"}`, refused, true},
		{search, `{"query":"a","limit":"010"}`, refused, true},
		{search, `{"query":"a","limit":"500"}`, refused, true},
		{search, `{"query":"a","exact":"1"}`, refused, true},
		{search, `{"query":1.10}`, refused, true},
		{`{"enum":["mb","Mb"]}`, `"MB"`, refused, false},
		{`{"enum":["true",true]}`, `"TRUE"`, refused, false},
		{`{"items":{"enum":["Été",2]}}`, `["éTÉ","2"]`, `["Été",2]`, false},
		{`{"allOf":[{"properties":{"n":{"type":"integer"},"next":{"$ref":"#"}}}],"type":"object"}`, `{"next":{"next":{"n":"1","next":null}}}`, `{"next":{"next":{"n":1}}}`, false},
		{`{"anyOf":[{"properties":{"n":{"type":"integer"}}}]}`, `{"n":null}`, `{}`, false},
		{`{"anyOf":[{"properties":{"n":{"type":"integer"}}}],"unevaluatedProperties":{"type":"integer"}}`, `{"n":"1"}`, `{"n":1}`, false},
		{conditional, `{"k":"A","n":"1","m":"2"}`, `{"k":"a","n":"1","m":2}`, false},
	} {
		got, err := mustCompile(t, c.schema).Repair(t.Context(), []byte(c.doc), c.readOnly)
		if string(got) != c.want || (err == nil) != (c.want != refused) {
			t.Errorf("%s:\n got %s, %v\nwant %s", c.doc, got, err, c.want)
		}
	}
}

func TestFailedRepairReportsOnlyWhatRemains(t *testing.T) {
	// The property is known to be required before it is rejected in one, and only afterwards in the other.
	for _, required := range []string{`"required":["a"]`, `"allOf":[{"required":["a"]}]`} {
		s := mustCompile(t, `{"properties":{"a":{"type":"integer"},"b":{"type":"integer"}},`+required+`}`)
		for doc, want := range map[string]string{
			`{"a":null,"b":"1"}`: `a: got null, want an integer`,
			`{"a":"","b":null}`:  `a: got "", want an integer`,
		} {
			if _, err := s.Repair(t.Context(), []byte(doc), true); err == nil || err.Error() != want {
				t.Errorf("%s with %s: got %v, want %s", doc, required, err, want)
			}
		}
	}
}

func TestArgument(t *testing.T) {
	s := mustCompile(t, search)
	indirect := mustCompile(t, `{"$ref":"#/$defs/a","$defs":{"a":{"patternProperties":{"^n":{"type":"integer"}},"additionalProperties":{"enum":["1"]}}}}`)
	for _, c := range []struct {
		schema          *Schema
		key, text, want string
	}{
		{s, "query", "404", `"404"`},
		{s, "query", `"a" `, `"\"a\" "`},
		{s, "query", "", `""`},
		{s, "note", "null", `"null"`},
		{s, "limit", "20", `20`},
		{s, "limit", "many", `"many"`},
		{s, "size", "true", `true`},
		{s, "ids", "[1,2]", `[1,2]`},
		{s, "ids", "1", `[1]`},
		{s, "ids", "[1,", `"[1,"`},
		{s, "any", `{"a":1}`, `{"a":1}`},
		{indirect, "n", "1", `1`},
		{indirect, "x", "1", `"1"`},
		{nil, "x", "9007199254740993", `9007199254740993`},
		{nil, "x", "Ada", `"Ada"`},
		{nil, "x", `"1"`, `"1"`},
	} {
		if got := c.schema.Argument(c.key, c.text); string(got) != c.want {
			t.Errorf("%s=%s: got %s, want %s", c.key, c.text, got, c.want)
		}
	}
}

func TestProperties(t *testing.T) {
	s := mustCompile(t, `{"properties":{"z":{"properties":{"inner":{}}},"a":{}},"allOf":[{"properties":{"a":{},"m":{}}}]}`)
	if got := s.Properties(); !slices.Equal(got, []string{"z", "a", "m"}) {
		t.Errorf("got %q", got)
	}
}

func FuzzSchema(f *testing.F) {
	f.Add(search, `{"query":"a","limit":"20","verdict":"SPIKE","service":null,"ids":[1,1e0]}`)
	f.Add(`{"$id":"a/b","$dynamicAnchor":"x","items":{"$dynamicRef":"#x"},"contains":{"multipleOf":0.5},"unevaluatedItems":false}`, `[[1.5],2]`)
	f.Add(`{"propertyNames":{"pattern":"^[\\s\\u0041]\\cA\\p{sc=Greek}(?=a)"},"dependencies":{"a":["b"]}}`, `{"a":""}`)
	f.Add(`{"oneOf":[{"$ref":"#/$defs/a"},{"not":{"const":[{}]}}],"$defs":{"a":{"if":{"minimum":1},"then":false}}}`, `1`)
	f.Fuzz(func(t *testing.T, raw, doc string) {
		s, err := Compile([]byte(raw))
		if err != nil || jsonscan.Check([]byte(doc), jsonscan.Limits{}) != nil {
			return
		}
		if arg := s.Argument("ids", doc); jsonscan.Check(arg, jsonscan.Limits{}) != nil {
			t.Fatalf("argument %q", arg)
		}
		valid := s.Validate(t.Context(), []byte(doc)) == nil
		out, err := s.Repair(t.Context(), []byte(doc), true)
		switch {
		case valid && string(out) != doc:
			t.Fatalf("a valid document became %q, %v", out, err)
		case err != nil:
			if m := err.Error(); m == "" || len(m) > 4096 || strings.ContainsFunc(m, unicode.IsControl) {
				t.Fatalf("message %q", m)
			}
		case jsonscan.Check(out, jsonscan.Limits{}) != nil || s.Validate(t.Context(), out) != nil:
			t.Fatalf("repaired to %q", out)
		}
	})
}

func BenchmarkTypicalCall(b *testing.B) {
	doc := []byte(typicalCall)
	for name, s := range map[string]*Schema{"search": mustCompile(b, search), "trivial": mustCompile(b, `{"type":"object"}`)} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := s.Repair(b.Context(), doc, true); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	b.Run("library", func(b *testing.B) {
		oracle := compileOracle(b, search)
		for b.Loop() {
			if err := oracle.Validate(decoded(b, typicalCall)); err != nil {
				b.Fatal(err)
			}
		}
	})
}
