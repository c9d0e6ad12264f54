package mcpserver

import (
	"testing"

	"github.com/wasmtool/wasmtool/registry"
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

func TestContentBlocks(t *testing.T) {
	content := func(block, revision string) string {
		return asJSON(contentOf(registry.Result{Output: []byte(`{"n":1}`), Content: []byte("[" + block + "]")}, revision))
	}
	link := `{"name":"n","type":"resource_link","uri":"a:b"}`
	for _, test := range []struct{ block, revision, want string }{
		{`{"type":"text","text":"","_meta":{"a":1},"annotations":{"priority":7}}`, revisionWithLinks, `{"text":"","type":"text"}`},
		{`{"type":"text","text":"a","annotations":{"priority":1,"audience":["user",3]}}`, revisionWithLinks, `{"annotations":{"audience":["user"],"priority":1},"text":"a","type":"text"}`},
		{`{"type":"resource","resource":{"uri":"a:b","blob":"AA=="}}`, revisionWithLinks, `{"resource":{"blob":"AA==","uri":"a:b"},"type":"resource"}`},
		{link, revisionWithLinks, link},
		{link, revisionWithAudio, `{"type":"text","text":"n: a:b"}`},
	} {
		if got := content(test.block, test.revision); got != `[{"type":"text","text":"{\"n\":1}"},`+test.want+"]" {
			t.Errorf("%s became %s", test.block, got)
		}
	}
	for _, block := range []string{
		`{"type":"tool_use"}`, `{"type":"text","text":1}`, `{"type":"image","data":"AA=="}`, `{"type":"audio","data":"!","mimeType":"a/b"}`,
		`{"type":"resource"}`, `{"type":"resource","resource":{"uri":"a:b"}}`, `{"type":"resource_link","uri":"a:b"}`,
	} {
		wantIn(t, content(block+","+link+","+block, revisionWithLinks), `1}"},`+link+`,{"type":"text","text":"(malformed content blocks left out: 2; the first `)
	}
}
