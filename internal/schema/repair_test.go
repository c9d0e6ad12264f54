package schema

import (
	"fmt"
	"strconv"
	"testing"
)

func TestRepairsOfTextIntegersAndUnions(t *testing.T) {
	const (
		refused = ""
		list    = `{"type":"array","items":{"type":"integer"}}`
		record  = `{"type":"object","properties":{"n":{"type":"integer"},"list":` + list + `}}`
		tagged  = `{"oneOf":[{"$ref":"#/$defs/a"},
			{"type":"object","properties":{"kind":{"enum":["b","c"]},"v":{"type":"string"},"order":{"enum":["up"]}},"required":["kind"]}],
			"$defs":{"tag":{"const":"a"},"a":{"type":"object","properties":{"kind":{"$ref":"#/$defs/tag"},"v":{"type":"integer"}},"required":["kind"]}}}`
	)
	optional := func(schema string) string { return `{"anyOf":[` + schema + `,{"type":"null"}]}` }
	for _, c := range []struct{ schema, doc, want string }{
		{list, `" [1, 9007199254740993]\n"`, `[1, 9007199254740993]`},
		{list, `"[\"1\",2.0]"`, `[1,2]`},
		{list, `"[2.0]"`, `[2]`},
		{list, `"[1,"`, refused},
		{list, `"{}"`, refused},
		{list, `"1"`, refused},
		{record, `"{\"n\":1,\"n\":2}"`, refused},
		{optional(record), `"{\"n\":null,\"list\":\"[\\\"1\\\"]\"}"`, `{"list":[1]}`},
		{`{"type":["string","array"]}`, `"[1]"`, `"[1]"`},

		{`{"type":"string"}`, `-9007199254740993`, `"-9007199254740993"`},
		{`{"type":"string"}`, `1e3`, refused},
		{`{"type":"string"}`, `true`, refused},
		{`{"type":["string","boolean"]}`, `1`, refused},
		{`{"enum":["1","2"]}`, `2`, `"2"`},
		{`{"enum":["1","2"]}`, `3`, refused},

		{optional(`{"type":"integer"}`), `"5"`, `5`},
		{optional(`{"type":"integer"}`), `5.0`, `5`},
		{optional(`{"type":"string"}`), `5`, `"5"`},
		{optional(optional(`{"type":"boolean"}`)), `"False"`, `false`},
		{optional(list), `["1"]`, `[1]`},
		{`{"anyOf":[{"type":"integer"},{"type":"number"}]}`, `5.0`, `5.0`},
		{`{"anyOf":[{"type":"integer"},{"type":"string"}]}`, `"5"`, `"5"`},
		{`{"anyOf":[{"type":"integer"},{"const":"auto"}]}`, `"5"`, `5`},
		{`{"oneOf":[{"const":"red"},{"const":"green"}]}`, `"RED"`, `"red"`},
		{`{"oneOf":[{"const":"mb"},{"const":"Mb"}]}`, `"MB"`, refused},

		{tagged, `{"kind":"a","v":"1"}`, `{"kind":"a","v":1}`},
		{tagged, `{"kind":"c","v":1,"order":"UP"}`, `{"kind":"c","v":"1","order":"up"}`},
		{tagged, `{"kind":"A","v":null}`, `{"kind":"a"}`},
		{tagged, `"{\"kind\":\"a\",\"v\":\"1\"}"`, `{"kind":"a","v":1}`},
		{tagged, `{"kind":"x","v":"1"}`, refused},
		{`{"oneOf":[{"required":["a"],"properties":{"a":` + list + `}},{"required":["b"]}]}`, `{"a":["1"]}`, `{"a":[1]}`},
		// Either property could be the mistaken one.
		{`{"anyOf":[{"additionalProperties":{"type":"integer"}},{"additionalProperties":{"type":"string"}}]}`, `{"a":1,"b":"2"}`, refused},
	} {
		got, err := mustCompile(t, c.schema).Repair(t.Context(), []byte(c.doc), false)
		if string(got) != c.want || (err == nil) != (c.want != refused) {
			t.Errorf("%s for %.60s:\n got %s, %v\nwant %s", c.doc, c.schema, got, err, c.want)
		}
	}
}

func TestJSONTextCannotPassTheLimitsOnADocument(t *testing.T) {
	s := mustCompile(t, `{"items":{"type":"array"}}`)
	half := `"[` + repeat(maxValues/2+10, "0") + `]"`
	for doc, fits := range map[string]bool{
		`[` + half + `]`:                               true,
		`[` + half + `,` + half + `]`:                  false,
		`["` + nest(maxNesting-1, "[", "", "]") + `"]`: true,
		`["` + nest(maxNesting, "[", "", "]") + `"]`:   false,
	} {
		if _, err := s.Repair(t.Context(), []byte(doc), false); (err == nil) != fits {
			t.Errorf("%.20s of %d bytes: %v", doc, len(doc), err)
		}
	}
}

func TestARepairDeepInUnionsStaysWithinTheBudget(t *testing.T) {
	s := mustCompile(t, `{"oneOf":[`+repeat(10, `{"properties":{"arg":{"$ref":"#"},"op":{"const":%[1]d},"n":{"type":"integer"}}}`)+`]}`)
	tree := func(n string) string { return nest(90, `{"arg":`, `{"op":1,"n":`+n+`}`, `,"op":9}`) }
	if got, err := s.Repair(t.Context(), []byte(tree(`"1"`)), false); string(got) != tree("1") {
		t.Errorf("got %.80s, %v", got, err)
	}
}

func TestPatternsAsJavaScriptReadsThem(t *testing.T) {
	for _, c := range []struct{ pattern, valid, invalid string }{
		{`^[a-z0-9_-\s]+$`, "a-b c", "a`"},
		{`^[+\-\d]+$`, "-1", ","},
		{`^[^_-\S]$`, " ", "-"},
		{`^[\w-_-.]+$`, "a-.", "/"},
		{`^[\x41-\x43_-\s.-\p{Lu}]+$`, "B-É", "b"},
		{`^[[:name:]]$`, ":]", "x]"},
	} {
		s := mustCompile(t, fmt.Sprintf(`{"pattern":%q}`, c.pattern))
		if s.Validate(t.Context(), []byte(strconv.Quote(c.valid))) != nil || s.Validate(t.Context(), []byte(strconv.Quote(c.invalid))) == nil {
			t.Errorf("%s is misread; warnings %q", c.pattern, s.Warnings())
		}
	}
}

// A later release must not refuse a call that these let through.
func TestSkippedPatternsStaySkipped(t *testing.T) {
	for _, pattern := range []string{`^[+-\d]+$`, `^[a-z.-\w]+$`, `^[.-\p{Lu}]+$`} {
		s := mustCompile(t, fmt.Sprintf(`{"pattern":%q}`, pattern))
		if err := s.Validate(t.Context(), []byte(`"1,5 €"`)); err != nil || len(s.Warnings()) != 1 {
			t.Errorf("%s: %v; warnings %q", pattern, err, s.Warnings())
		}
	}
}
