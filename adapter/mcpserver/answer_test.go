package mcpserver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/registry"
)

// written returns the result that an answer is sent as.
func written(a *answer) []byte {
	var line bytes.Buffer
	w := bufio.NewWriter(&line)
	(&exchange{message: &message{rawID: []byte("1")}, result: []byte("{}"), answer: a}).writeResponse(w)
	_ = w.Flush()
	return jsonscan.Field(line.Bytes(), "result")
}

func TestContentBlocks(t *testing.T) {
	content := func(block, revision string) string {
		return string(jsonscan.Field(written(&answer{asText: []byte(`{"n":1}`), content: []byte("[" + block + "]"), revision: revision}), "content"))
	}
	link := `{"type":"resource_link","uri":"a:b","name":"n"}`
	for _, test := range []struct{ block, revision, want string }{
		{`{"type":"text","text":"","_meta":{"a":1},"annotations":{"priority":7}}`, revisionWithLinks, `{"type":"text","text":""}`},
		{`{"type":"text","text":"a","annotations":{"priority":1,"audience":["user",3]}}`, revisionWithLinks, `{"type":"text","text":"a","annotations":{"audience":["user"],"priority":1}}`},
		{`{"type":"resource","resource":{"uri":"a:b","blob":"AA=="}}`, revisionWithLinks, `{"type":"resource","resource":{"uri":"a:b","blob":"AA=="}}`},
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

func TestNothingIsSentTwiceOrHidden(t *testing.T) {
	const page, spelt = `{"type":"text","text":"a page"}`, `{"type":"text","text":"{ \"n\": 1 }"}`
	for _, test := range []struct {
		output, blocks string
		schema         any
		want           string
	}{
		{`{}`, page, nil, `{"content":[` + page + `]}`},
		{`{}`, page, "listed", `{"content":[` + page + `],"structuredContent":{}}`},
		{`{}`, "", nil, `{"content":[{"type":"text","text":"{}"}],"structuredContent":{}}`},
		{`{"text":"a page"}`, page, nil, `{"content":[` + page + `]}`},
		{`{"text":"a page\na page"}`, page + "," + page, nil, `{"content":[` + page + "," + page + `]}`},
		{`{"n":1}`, spelt, nil, `{"content":[` + spelt + `],"structuredContent":{"n":1}}`},
		{`{"n":2}`, spelt, nil, `{"content":[{"type":"text","text":"{\"n\":2}"},` + spelt + `],"structuredContent":{"n":2}}`},
	} {
		result := registry.Result{Output: []byte(test.output), Content: []byte("[" + test.blocks + "]")}
		a := new(Server).newAnswer(result, &servedOperation{listed: &mcp.Tool{OutputSchema: test.schema}}, revisionWithLinks)
		if got := string(written(a)); got != test.want {
			t.Errorf("%s beside %s: got %s", test.output, test.blocks, got)
		}
	}
}

func TestAnAnswerStaysOnOneLine(t *testing.T) {
	output := "{\r\n\t\"a\": \"\\\"\\\\ \u2028\u2029€\"}"
	line := written(&answer{asText: []byte(output), structured: []byte(output)})
	var got struct {
		Content           []struct{ Text string }
		StructuredContent struct{ A string }
	}
	if err := json.Unmarshal(line, &got); err != nil || bytes.ContainsAny(line, "\r\n\u2028\u2029") ||
		got.Content[0].Text != output || got.StructuredContent.A != "\"\\ \u2028\u2029€" {
		t.Errorf("got %q, %v", line, err)
	}
}

func TestMaxResultCutsWhatAModelIsShown(t *testing.T) {
	onEachLink(t, func(t *testing.T, l link) {
		session := l.connect(t, New(newRegistry(t, nil), Options{MaxResultBytes: 2000}), nil)
		if schema := listed(t, session)["test_add"].OutputSchema; schema != nil {
			t.Errorf("a cut result would break the listed schema %v", schema)
		}
		result := call(t, session, "native_echo", `{"rows":[`+strings.Repeat(`"row",`, 999)+`"row"]}`)
		shown := asJSON(result.Content)
		wantIn(t, shown, `row\",\"row`, "of the 1000 items of echo.rows", "narrow the call")
		if len(shown) > 2000 || result.IsError || result.StructuredContent != nil {
			t.Errorf("got %s", asJSON(result))
		}
		wantIn(t, asJSON(call(t, session, "test_add", `{"a":1,"b":2}`)), `"structuredContent":{"total":3}`)
	})
}
