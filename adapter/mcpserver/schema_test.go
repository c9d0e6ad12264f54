package mcpserver

import (
	"testing"
)

func TestInputSchemaIsAlwaysAnObject(t *testing.T) {
	for schema, want := range map[string]string{
		``: anyObject, `true`: anyObject, `false`: anyObject, `{"type":["object","null"]}`: anyObject, `{"type":"string"}`: anyObject,
		`{"required":true,"properties":[],"$schema":1}`:                               anyObject,
		`{"maxProperties":9007199254740993}`:                                          `{"type":"object","maxProperties":9007199254740993}`,
		`{"properties":{"z":true,"a":false}}`:                                         `{"type":"object","properties":{"z":{},"a":{"not":{}}}}`,
		`{"properties":{"x-mcp-header":{"properties":{"b":{"x-mcp-header":"Key"}}}}}`: `{"type":"object","properties":{"x-mcp-header":{"properties":{"b":{}}}}}`,
	} {
		if got := string(inputSchema([]byte(schema))); got != want {
			t.Errorf("%s became %s, want %s", schema, got, want)
		}
	}
}

func TestOutputSchemaIsShownOnlyIfPortable(t *testing.T) {
	for schema, shown := range map[string]bool{
		``: false, `true`: false, `{}`: true,
		`{"type":"object","properties":{"id":{},"pattern":{},"enum":{},"child":{"$ref":"#"}}}`: true,
		`{"properties":{"child":{"$ref":"#"}}}`:                                                false,
		`{"$id":"https://example.com/another-tool"}`:                                           false,
		`{"properties":{"a":{"pattern":"^(?:[a-z0-9_-]{1,8}\\.)+\\d*?(x|y)$"}}}`:               true,
		`{"allOf":[{"pattern":"(?i)a"}]}`:                                                      false,
		`{"patternProperties":{"\\z":{}}}`:                                                     false,
		`{"pattern":"a{"}`:                                                                     false,
		`{"pattern":"[[:alpha:]]"}`:                                                            false,
		`{"enum":[]}`:                                                                          false,
	} {
		if got := outputSchema([]byte(schema)); (got != nil) != shown {
			t.Errorf("%s became %s", schema, got)
		}
	}
}
