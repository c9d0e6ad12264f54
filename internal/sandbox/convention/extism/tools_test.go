package extism_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

const addTool = `{"name":"add","description":"Adds.","annotations":{"readOnlyHint":true},` +
	`"inputSchema":{"type":"object","properties":{"n":{"type":"integer"}}}}`

// loadTools loads a plugin of version 1 or 2 of the tool protocol.
func loadTools(t *testing.T, version int, config map[string]string) *plugin {
	module := testenv.Module(t, "plugin_tools")
	if version == 1 {
		module = bytes.Replace(module, []byte("list_tools"), []byte("__ignoring"), 1)
		module = bytes.Replace(module, []byte("call_tool"), []byte("__ignored"), 1)
	}
	return load(t, registry.ToolSpec{Module: module, Config: config})
}

func TestToolProtocols(t *testing.T) {
	for version, request := range map[int]string{
		1: `{"params":{"name":"add","arguments":{"n":20}}}`,
		2: `{"request":{"name":"add","arguments":{"n":20}},"context":{"id":1,"_meta":{"progressToken":"call"}}}`,
	} {
		p := loadTools(t, version, map[string]string{
			"t": `{"tools":[` + addTool + `]}`, "r": `{"content":[{"type":"text","text":"21"}]}`,
			"p": `{"progressToken":"call","progress":1,"total":2,"message":"half"}`, "l": `{"level":"critical","data":{"a":1}}`,
		})
		info, err := p.Describe(t.Context(), "p")
		if err != nil || len(info.Operations) != 1 || info.Operations[0].Description != "Adds." || !info.Operations[0].ReadOnly {
			t.Fatal(info, err)
		}
		if got, err := p.do("add", `{"n":"20"}`); got != `{"text":"21"}` {
			t.Error(got, err)
		}
		if all := strings.Join(p.logs, "\n"); strings.Count(all, "warn the plugin asked for what wasmtool does not offer") != 4 {
			t.Errorf("version %d logged %s", version, all)
		}
		logs := slices.DeleteFunc(p.logs, func(line string) bool { return strings.HasPrefix(line, "warn ") })
		if want := []string{"debug " + request, `error {"a":1}`, `debug {"roots":[]}`, `debug {"action":"decline"}`}; !slices.Equal(logs, want) {
			t.Errorf("version %d logged %q", version, logs)
		}
		if len(p.progress) != 1 || p.progress[0].Total != 2 || p.progress[0].Message != "half" {
			t.Error(p.progress)
		}
		if _, err := p.do("add", `{"n":"x"}`); abi.CodeOf(err) != abi.InvalidInput {
			t.Error(err)
		}
	}
}

func TestToolResults(t *testing.T) {
	const image = `{"type":"image","data":"AA==","mimeType":"image/png"}`
	const resource = `{"type":"resource","resource":{"uri":"plugin:result","blob":"AA==","mimeType":"font/ttf"}}`
	for _, c := range []struct{ result, output, content, failure string }{
		{`{"content":[{"text":"a","data":null,"type":"text"},{"type":"text","text":"b"}],"isError":null}`,
			`{"text":"a\nb"}`, `[{"text":"a","type":"text"},{"type":"text","text":"b"}]`, ""},
		{`{"content":[{"type":"text","text":"{\"n\":1}"}]}`, `{"n":1}`, `[{"type":"text","text":"{\"n\":1}"}]`, ""},
		{`{"content":[` + image + `]}`, `{}`, `[` + image + `]`, ""},
		{`{"content":[` + resource + `]}`, `{}`, `[` + resource + `]`, ""},
		{`{"content":[{"type":"text","text":null}]}`, `{"text":""}`, `[{"type":"text","text":""}]`, ""},
		{`{"content":[{"type":"resource","text":"a","data":null}]}`, `{"text":"a"}`, `[{"type":"text","text":"a"}]`, ""},
		{`{"content":[{"type":"resource","data":"AA==","mimeType":"font/ttf"}]}`, `{}`, `[` + resource + `]`, ""},
		{`{"content":[],"structuredContent":{"n":9007199254740993}}`, `{"n":9007199254740993}`, "", ""},
		{`{"content":[{"type":"text","text":"denied"}],"isError":true}`, "", "", "tool_error: denied"},
		{`{"content":[1]}`, "", "", "invalid_output"},
		{`{"content":[],"content":[]}`, "", "", "invalid_output"},
		{`[]`, "", "", "invalid_output"},
		{``, "", "", "invalid_output"},
	} {
		p := loadTools(t, 2, map[string]string{"t": addTool, "r": c.result})
		got, err := p.do("add", "{}")
		if got != c.output || string(p.last.Content) != c.content || (err == nil) != (c.failure == "") || (err != nil && !strings.HasPrefix(err.Error(), c.failure)) {
			t.Errorf("%s gave %s, %s, %v", c.result, got, p.last.Content, err)
		}
	}
}

func TestInvalidSchemaIsAWarning(t *testing.T) {
	const faulty = `{"name":"loose","inputSchema":{"type":"object","properties":{"n":{"type":"integer"},"required":["n"]}}}`
	p := loadTools(t, 1, map[string]string{"t": `{"tools":[` + faulty + `,` + addTool + `]}`, "r": `{"content":[]}`})
	if info, err := p.Describe(t.Context(), "p"); err != nil || len(info.Warnings) != 1 || !strings.Contains(info.Warnings[0], `"loose"`) {
		t.Error(info.Warnings, err)
	}
	if _, err := p.do("loose", `{"n":"x"}`); err != nil {
		t.Error(err)
	}
	if _, err := p.do("add", `{"n":"x"}`); abi.CodeOf(err) != abi.InvalidInput {
		t.Error(err)
	}
}

func TestListsOfTools(t *testing.T) {
	loadTools(t, 1, map[string]string{"t": "just words"}).says("describe", "", "just words")
	for list, words := range map[string]string{
		`{"tools":[]}`: "from 1 to 1000", `{"tools":[{"name":"a"},{"name":"a"}]}`: "twice", `{"tools":[`: "not valid JSON", `{"name":"a b"}`: "no space",
	} {
		loadTools(t, 2, map[string]string{"t": list}).fails("a", "", abi.InvalidModule, words)
	}
}
