package component_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/testing/componentgen"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
	"github.com/wasmtool/wasmtool/registry"
)

func TestValuesCrossInEveryEncoding(t *testing.T) {
	for _, encoding := range []wit.Encoding{wit.UTF8, wit.UTF16, wit.Latin1OrUTF16} {
		g := &componentgen.Guest{Encoding: encoding}
		texts, many := of(wit.List, str), of(wit.Tuple, slices.Repeat([]*wit.Type{str}, 9)...)
		g.Export("", "texts", signature(texts, "v", texts), "", returnParams(2))
		g.Export("", "spilled", signature(many, "v", many), "", gen.LocalGet, 0)
		g.Export("", "float", signature(of(wit.F32), "skip", of(wit.F64), "v", of(wit.F32)), "", gen.LocalGet, 1)
		g.Export("", "wide", signature(of(wit.U64), "v", of(wit.U64)), "", gen.LocalGet, 0)
		g.Export("", "nothing", signature(nil, "v", of(wit.Option, u8)), "")
		c := load(t, g, registry.ToolSpec{})

		grown := `["","é","😀","` + strings.Repeat("x", 200_000) + `"]` // realloc grows the memory
		c.returns("texts", `{"v":`+grown+`}`, grown)
		const nine = `["a","b","c","d","e","f","g","h","€"]`
		c.returns("spilled", `{"v":`+nine+`}`, nine)
		c.returns("float", `{"skip":1,"v":-0.1}`, `-0.1`)
		c.returns("wide", `{"v":18446744073709551615}`, `18446744073709551615`)
		c.returns("nothing", `{}`, `null`)
		c.fails("wide", `{"v":-1}`, abi.InvalidInput, "v")
	}
}

func TestAnOutermostResultIsTheOutcome(t *testing.T) {
	g := &componentgen.Guest{}
	text, record, bare := of(wit.Result, u32, str), of(wit.Result, nil, named(wit.Record, "code", u32)), of(wit.Result, nil, nil)
	g.Export("", "text", signature(text, "v", text), "", returnParams(3))
	g.Export("", "record", signature(record, "v", record), "", returnParams(2))
	g.Export("", "bare", signature(bare, "v", bare), "", gen.LocalGet, 0)
	c := load(t, g, registry.ToolSpec{})
	c.returns("text", `{"v":{"ok":7}}`, `7`)
	c.fails("text", `{"v":{"err":"say \"no\""}}`, abi.ToolError, `say "no"`)
	c.returns("record", `{"v":{"ok":null}}`, `null`)
	c.fails("record", `{"v":{"err":{"code":4}}}`, abi.ToolError, `{"code":4}`)
	c.fails("bare", `{"v":{"err":null}}`, abi.ToolError, "gave no message")
}

func TestOperationsGetTheShortestUniqueName(t *testing.T) {
	g := &componentgen.Guest{}
	exports := []struct{ iface, name, want string }{
		{"", "get", "get"},
		{"a:b/notes@1.0.0", "get", "notes.get"},
		{"a:b/notes@1.0.0", "find-all", "find-all"},
		{"a:b/notes@1.0.0", "put", "a:b/notes@1.0.0.put"},
		{"a:c/notes", "put", "a:c/notes.put"},
		{"inline", "put", "inline.put"},
		{"inline", "init", "init"}, // the other two are a toolchain's
	}
	for n, export := range exports {
		g.Export(export.iface, export.name, signature(u32), "", constant(n))
	}
	g.Export("exports", "init", signature(nil), "")
	g.Export("", "init", signature(nil, "shim", str, "script", str), "")
	c := load(t, g, registry.ToolSpec{})
	for n, export := range exports {
		c.returns(export.want, `{}`, fmt.Sprint(n))
	}
	if info := c.info(); len(info.Manifest.Operations) != len(exports) || info.Convention != "component" {
		t.Errorf("a %s with the operations %q", info.Convention, c.operations())
	}
}

func TestAnExportWithHandlesIsLeftOut(t *testing.T) {
	g := &componentgen.Guest{}
	g.Export("", "open", signature(wit.New(wit.Type{Kind: wit.Own, Resource: "#file"})), "", constant(0))
	load(t, g, registry.ToolSpec{}).fails("open", `{}`, abi.InvalidModule, `exports no function to call; the export "open" is left out: its types hold a handle`)

	g.Export("", "count", signature(u32), "", constant(3))
	c := load(t, g, registry.ToolSpec{})
	c.returns("count", `{}`, `3`)
	c.fails("open", `{}`, abi.UnknownOperation, "open")
	if warnings := c.info().Warnings; !strings.Contains(strings.Join(warnings, ""), `"open" is left out`) {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestDescriptionsComeFromPackageDocs(t *testing.T) {
	query := wit.New(wit.Type{Kind: wit.Record, Name: "query", Fields: []wit.Field{{Name: "text", Type: str}, {Name: "limit", Type: of(wit.Option, u8)}}})
	g := &componentgen.Guest{Docs: `{
		"worlds": {"w": {"funcs": {"old": "In the first format."}, "func_exports": {"ping": {"docs": "Answers.\n"}}}},
		"interfaces": {"search": {
			"funcs": {"find": {"docs": "Finds notes."}},
			"types": {"query": {"docs": "What to find.", "items": {"text": "The words."}}}}}}`}
	for _, name := range []string{"ping", "old", "silent"} {
		g.Export("", name, signature(nil), "")
	}
	g.Export("a:b/search@1.0.0", "find", signature(of(wit.Result, of(wit.Bool), nil), "q", query), "", constant(0))
	var got []string
	operations := load(t, g, registry.ToolSpec{}).info().Manifest.Operations
	for _, operation := range operations {
		got = append(got, operation.Description)
	}
	got = append(got, string(operations[3].InputSchema), string(operations[3].OutputSchema))
	want := []string{
		"Answers.", "In the first format.", "Calls the component's function silent.", "Finds notes.",
		`{"type":"object","properties":{"q":{"description":"What to find.","type":"object","properties":{` +
			`"text":{"description":"The words.","type":"string"},"limit":{"type":["integer","null"],"minimum":0,"maximum":255}},` +
			`"required":["text"],"additionalProperties":false}},"required":["q"],"additionalProperties":false}`,
		`{"type":"object","properties":{"result":{"type":"boolean"}},"required":["result"],"additionalProperties":false}`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

// Each use of a type repeats its comment, so a huge one would hold up the load.
func TestALongCommentIsCutOff(t *testing.T) {
	long := `"` + strings.Repeat("x", 200_000) + `"`
	query := wit.New(wit.Type{Kind: wit.Record, Name: "query", Fields: []wit.Field{{Name: "text", Type: u32}}})
	g := &componentgen.Guest{Docs: `{"worlds": {"w": {"funcs": {"find": ` + long + `},
		"types": {"query": {"docs": ` + long + `, "items": {"text": ` + long + `}}}}}}`}
	g.Export("", "find", signature(nil, "q", query), "")
	find := load(t, g, registry.ToolSpec{}).info().Manifest.Operations[0]
	if schema := string(find.InputSchema); len(find.Description) != 8<<10 || strings.Count(schema, `"description":"x`) != 2 {
		t.Errorf("got a description of %d bytes, and the schema %.200s", len(find.Description), schema)
	}
}

func TestAResultIsWithinTheOutputLimits(t *testing.T) {
	g := &componentgen.Guest{}
	g.Export("", "text", signature(str, "at", u32, "length", u32), "", returnParams(2))
	g.Export("", "numbers", signature(of(wit.List, u32), "at", u32, "length", u32), "", returnParams(2))
	c := load(t, g, registry.ToolSpec{Limits: registry.Limits{Output: 1000, JSONValues: 100}})
	c.returns("text", `{"at":0,"length":1}`, `"\u0000"`)
	c.fails("text", `{"at":0,"length":1001}`, abi.TooLarge, "result is over the limit")
	c.fails("text", `{"at":0,"length":200}`, abi.TooLarge, "as JSON is over the limit")
	c.fails("numbers", `{"at":0,"length":150}`, abi.TooLarge, "over a limit")
	c.fails("text", `{"at":65536,"length":1}`, abi.Trap, "outside its memory")
}
