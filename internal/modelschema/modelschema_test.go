package modelschema

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func TestInput(t *testing.T) {
	const start = `{"type":"object","properties":`
	for name, test := range map[string]struct{ schema, want, valid string }{
		"none":    {``, `{}}`, `{"a":1}`},
		"boolean": {`true`, `{}}`, `{}`},
		"order and numbers are kept": {
			`{"$schema":"http://json-schema.org/draft-07/schema#","required":["z"],"additionalProperties":false,"x-ui":1,
				"properties":{"z":{"enum":[9007199254740993],"description":"<*>"},"a":{"maximum":1e400,"maxLength":1e30},"no":false}}`,
			`{"z":{"enum":[9007199254740993],"description":"<*>"},"a":{"maximum":1e400}},"required":["z"],"additionalProperties":false}`,
			`{"z":9007199254740993}`},
		"properties named as keywords": {
			`{"properties":{"not":{"properties":{"$ref":{"default":{"oneOf":1}}}}}}`, `{"not":{"properties":{"$ref":{"default":{"oneOf":1}}}}}}`, `{"not":{}}`},
		"earlier drafts": {
			`{"properties":{"n":{"minimum":0,"exclusiveMinimum":true,"maximum":5,"exclusiveMaximum":false},
				"t":{"items":[{"const":null}],"additionalItems":{"type":"string"}},"s":{"type":"string","nullable":true}}}`,
			`{"n":{"exclusiveMinimum":0,"maximum":5},"t":{"prefixItems":[{"enum":[null]}],"items":{"type":"string"}},"s":{"anyOf":[{"type":"string"},{"type":"null"}]}}}`,
			`{"n":5,"t":[null,"x"],"s":null}`},
		"lists get items": {
			`{"properties":{"a":{"type":["array","null"]},"b":{"type":"array","items":{"type":"array"}},"c":true}}`,
			`{"a":{"type":["array","null"],"items":{}},"b":{"type":"array","items":{"type":"array","items":{}}},"c":{}}}`, `{"b":[[1]]}`},
		"outermost reference": {
			`{"$ref":"#/definitions/a~1b%20c","definitions":{"unused":{},"a/b c":{"properties":{"next":{"$ref":"#/definitions/a~1b%20c"}},"additionalProperties":false}}}`,
			`{"next":{"$ref":"#/$defs/_1"}},"additionalProperties":false,"$defs":{"_1":{"properties":{"next":{"$ref":"#/$defs/_1"}},"additionalProperties":false}}}`,
			`{"next":{"next":{}}}`},
		"outermost choice": {
			`{"allOf":[{"required":["kind"]}],"not":{"required":["x"]},"oneOf":[
				{"properties":{"kind":{"const":"a"},"n":{"type":"integer"}},"required":["n"],"additionalProperties":false},
				{"properties":{"kind":{"const":"b"},"m":{"$ref":"#/oneOf/0/properties/n"}}}]}`,
			`{"kind":{"enum":["a","b"]},"n":{"anyOf":[{"type":"integer"},{}]},"m":{"$ref":"#/$defs/n"}},"required":["kind"],"$defs":{"n":{"type":"integer"}}}`,
			`{"kind":"b","m":1,"n":"which the second branch allows"}`},
		"a tag stays required": {
			`{"oneOf":[{"properties":{"do":{"const":"list"}},"required":["do"],"additionalProperties":false},
				{"description":"Reads one.","properties":{"do":{"const":"get"},"id":{"type":"string"}},"required":["do","id"],"additionalProperties":false}]}`,
			`{"do":{"enum":["list","get"]},"id":{"type":"string"}},"required":["do"],"additionalProperties":false,` +
				`"description":"With do \"list\": nothing more.\nWith do \"get\": id (required). Reads one."}`, `{"do":"list"}`},
		"keywords beside a reference": {
			`{"properties":{"a":{"$ref":"#/$defs/N","title":"A"},"b":{"$ref":"#/$defs/N","description":"B."}},"$defs":{"N":{"type":"object"}}}`,
			`{"a":{"$ref":"#/$defs/N"},"b":{"description":"B.","anyOf":[{"$ref":"#/$defs/N"}]}},"$defs":{"N":{"type":"object","properties":{}}}}`, `{"b":{}}`},
		"x-mcp-header at any depth": {
			`{"properties":{"x-mcp-header":{"x-mcp-header":"A","items":{"anyOf":[{"x-mcp-header":"B"},{"$ref":"#/$defs/c"}]}}},"$defs":{"c":{"x-mcp-header":"C"}}}`,
			`{"x-mcp-header":{"items":{"anyOf":[{},{"$ref":"#/$defs/c"}]}}},"$defs":{"c":{}}}`, `{}`},
		"an invalid schema": {
			`{"properties":{"a":{"type":"int","description":"A.","required":true},"b":{"type":"string","pattern":"(","minLength":-1},"c":"string",
				"d":{"$ref":"#/gone","multipleOf":0,"required":[1,"x","x"]},"required":["b"]},"additionalProperties":"no"}`,
			`{"a":{"description":"A."},"b":{"type":"string"},"c":{},"d":{"required":["x"]}},"required":["a","b"]}`, `{"a":1,"b":""}`},
		"a circular schema": {
			`{"$ref":"#","properties":{"a":{"$ref":"#/properties/a"},"b":{"type":"string"}}}`, `{"a":{},"b":{"type":"string"}}}`, `{"a":1}`},
		"references that are not pointers": {
			`{"properties":{"a":{"oneOf":[{"$ref":"#word"},{"type":"integer"}]},"b":{"$ref":"https://json-schema.org/draft/2020-12/schema"},
				"c":{"$id":"urn:c","items":{"$ref":"#/$defs/w"},"$defs":{"w":{"type":"integer"}}}},"$defs":{"w":{"$anchor":"word","type":"string"}}}`,
			`{"a":{"anyOf":[{"$ref":"#/$defs/word"},{"type":"integer"}]},"b":{},"c":{"items":{"$ref":"#/$defs/w"}}},"$defs":{"word":{"type":"string"},"w":{"type":"integer"}}}`, `{"a":1,"c":[1]}`},
		"a name that an API refuses": {
			`{"properties":{"$top":{"type":"integer"}},"required":["$top"],"additionalProperties":false}`,
			`{"_top":{"type":"integer","description":"Stands for \"$top\"."}},"required":["_top"],"additionalProperties":false}`, `{"_top":1}`},
	} {
		t.Run(name, func(t *testing.T) {
			got := string(Input([]byte(test.schema)))
			if got != start+test.want {
				t.Errorf("\n got %s\nwant %s", got, start+test.want)
			}
			compiler := jsonschema.NewCompiler() // holds it against the meta-schema of 2020-12
			if err := compiler.AddResource("urn:got", mustParse(t, got)); err != nil {
				t.Fatal(err)
			}
			compiled, err := compiler.Compile("urn:got")
			if err == nil {
				err = compiled.Validate(mustParse(t, test.valid))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

func mustParse(t *testing.T, text string) any {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestOutput(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type":"string","format":"date-time"}`:                              `{"type":"string"}`,
		`{"multipleOf":0.1,"exclusiveMinimum":0,"uniqueItems":true}`:          `{"minimum":0}`,
		`{"prefixItems":[{"type":"string"},{"type":"number"}],"items":false}`: `{"items":{"anyOf":[{"type":"string"},{"type":"number"}]}}`,
		`{"prefixItems":[{"type":"string"}],"items":{"type":"number"}}`:       `{"items":{"anyOf":[{"type":"string"},{"type":"number"}]}}`,
		`{"type":"array","items":[{"type":"string"}]}`:                        `{"type":"array","items":{}}`,
		`{"$id":"https://example.com/another-tool","$async":true}`:            `{}`,
		`{"properties":{"constructor":{"type":"string"}}}`:                    `{"properties":{"constructor":{}}}`,
		`{"patternProperties":{"^a":{}},"additionalProperties":false}`:        `{}`,
		`{"pattern":"^(?:[a-z0-9_.-]{1,8}\\.)+\\d*?(x|y)$"}`:                  `{"pattern":"^(?:[a-z0-9_.-]{1,8}\\.)+\\d*?(x|y)$"}`,
		`{"pattern":"^.+$"}`:     `{}`,
		`{"pattern":"^[^\\w]$"}`: `{}`,
	} {
		got := Output([]byte(`{"properties":{"$a":` + schema + `}}`))
		if want = `{"type":"object","properties":{"$a":` + want + `}}`; string(got) != want {
			t.Errorf("%s:\n got %s\nwant %s", schema, got, want)
		}
	}
	if Output(nil) != nil || Output([]byte("true")) != nil {
		t.Error("a schema that says nothing is shown")
	}
}

func TestPatternsThatAnAPIRefusesAreHidden(t *testing.T) {
	for _, pattern := range []string{
		`^\p{L}+$`, `^(?!\.)a`, `(a)\1`, `(?<n>a)`, `(?i)a`, `a\z`, `[[:alpha:]]`, `[a-z_-\s]`, `[\w-.]`, `a{`, `a{1,4096}`, `[^]a[b]`, `\u{41}`,
		strings.Repeat("a{1000}", 300), // too large for the host to check
	} {
		if got := Input(fmt.Appendf(nil, `{"properties":{"a":{"pattern":%q}}}`, pattern)); strings.Contains(string(got), "pattern") {
			t.Errorf("got %.100s", got)
		}
	}
}

func TestAliases(t *testing.T) {
	long := strings.Repeat("x", maxArgumentName)
	got := AliasesOf([]byte(`{"required":["$a","@a","_a","城","","a.b-c","` + long + `","` + long + `y"]}`))
	want := Aliases{"_a_2": "$a", "_a_3": "@a", "_": "城", "_4": "", long[2:] + "_5": long + "y"}
	if !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	for sent, want := range map[string]string{
		`{"_a":1,"_a_2":{"_":9007199254740993},"_":3}`: `{"_a":1,"$a":{"_":9007199254740993},"城":3}`,
		`{"_a_2":1,"$a":2}`:                            `{"_a_2":1,"$a":2}`,
		`{ "$a": 1 }`:                                  `{ "$a": 1 }`,
	} {
		if restored := got.Restore([]byte(sent)); string(restored) != want {
			t.Errorf("%s became %s", sent, restored)
		}
	}
}

func TestAViewCannotSwell(t *testing.T) {
	repeat := func(n int, member func(i int) string) string {
		members := make([]string, n)
		for i := range members {
			members[i] = member(i)
		}
		return strings.Join(members, ",")
	}
	const depth = 150
	nested := strings.Repeat(`{"items":`, depth) + `{"description":"` + strings.Repeat("x", 100<<10) + `"}` + strings.Repeat("}", depth)
	refs := repeat(depth, func(i int) string { return fmt.Sprintf(`"p%d":{"$ref":"#/$defs/a%s"}`, i, strings.Repeat("/items", i)) })
	if got := Input([]byte(`{"properties":{` + refs + `},"$defs":{"a":` + nested + `}}`)); len(got) > 4<<10 || !strings.Contains(string(got), `"p149":{}`) {
		t.Errorf("references into one another: %d bytes", len(got))
	}
	branches := repeat(2000, func(int) string { return `{"$ref":"#/$defs/a"}` })
	wide := repeat(2000, func(i int) string { return fmt.Sprintf(`"p%d":{}`, i) })
	if got := Input([]byte(`{"anyOf":[` + branches + `],"$defs":{"a":{"properties":{` + wide + `}}}}`)); string(got) != anyObject {
		t.Errorf("many branches with many properties: %d bytes", len(got))
	}
}
