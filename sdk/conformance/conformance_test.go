//go:build integration

package conformance

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/cli/toolchain"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
	"github.com/wasmtool/wasmtool/runtime"
)

const (
	generousTimeout = 5 * time.Minute
	// awkward has what a JSON writer, a format string or a scanner could trip on.
	awkward = "é😀 \"}],\\ %s\t\n\x01<&>\u2028/"
	// exact has numbers that no float holds.
	exact = `{"a":9007199254740993,"b":[123456789012345678901234567890,0.10000000000000000000001,1e400,-0.0,1.50]}`
)

func TestIntegrationConformance(t *testing.T) {
	t.Setenv("CARGO_TARGET_DIR", testenv.CacheDir(t)+"-cargo")
	t.Setenv("npm_config_prefer_offline", "true")
	for _, language := range toolchain.Languages {
		if language == string(toolchain.JavaScript) {
			continue // it has TypeScript's SDK
		}
		t.Run(language, func(t *testing.T) {
			s := load(t, toolchain.Language(language))
			t.Run("manifest", s.testManifest)
			t.Run("raw JSON", s.testRaw)
			t.Run("typed values", s.testTyped)
			t.Run("random typed values", s.testRandomValues)
			t.Run("errors", s.testErrors)
			t.Run("panic", s.testPanic)
			t.Run("logs and progress", s.testReports)
			t.Run("content", s.testContent)
			t.Run("clock, variables and random numbers", s.testSystem)
			t.Run("state", s.testState)
			t.Run("warm-up", s.testWarmUp)
			t.Run("catalog", s.testCatalog)
			t.Run("kv", s.testStore)
			t.Run("http", s.testHTTP)
			t.Run("host function", s.testHostFunction)
			t.Run("tools", s.testTools)
			t.Run("denials", s.testDenials)
			if s.language == toolchain.TypeScript {
				scriptProject{s.dir}.test(t)
			}
			if s.language == toolchain.Python {
				s.testPython(t)
			}
		})
	}
}

func (s *subject) testManifest(t *testing.T) {
	info := must(s.Describe(t.Context(), "bare"))
	if info.Version != "1.2.3" || info.Description != "Shows what an SDK does." || len(info.Operations) != 16 || info.Warnings != nil {
		t.Fatalf("got version %q, description %q and %d operations", info.Version, info.Description, len(info.Operations))
	}
	echo, typed := info.Operations[0], info.Operations[2]
	if echo.Name != "echo" || echo.Description != "Returns its arguments." || !echo.ReadOnly || echo.InputSchema != nil || typed.ReadOnly {
		t.Errorf("got %+v and %+v", echo, typed)
	}
	for _, text := range [][]byte{typed.InputSchema, typed.OutputSchema} {
		var schema struct{ Required []string }
		if json.Unmarshal(text, &schema) != nil || !slices.Equal(schema.Required, []string{"text", "whole", "real", "flag", "list"}) {
			t.Errorf("the schema is %s", text)
		}
	}
	rt := must(runtime.New(runtime.Config{Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t)}))
	defer func() { _ = rt.Close() }()
	tool := must(rt.Add(runtime.Spec{Name: "tool", Module: s.module, Limits: registry.Limits{Timeout: generousTimeout}}))
	if loaded := must(tool.Load(t.Context(), nil)); loaded.SlowReset != "" || loaded.Manifest.Name != "conformance" {
		t.Errorf("%s has a slow reset: %q", loaded.Manifest.Name, loaded.SlowReset)
	}
}

func (s *subject) testRaw(t *testing.T) {
	deep := `{"a":` + strings.Repeat("[", 190) + strings.Repeat("]", 190) + "}"
	spaced := "{ \"with\" : { \"operation\" :\n\"x\" } ,\t\"output\" : null }"
	for _, with := range []string{`{}`, exact, deep, spaced, withText(awkward + "\x00"), withText(strings.Repeat(awkward, 1<<15))} {
		s.expect(t, "bare.echo", with, with)
		s.expect(t, `bare.odd"\é`, with, with)
	}
}

func (s *subject) testTyped(t *testing.T) {
	for _, with := range []string{
		`{"text":` + quote(awkward+"\x00") + `,"whole":9007199254740993,"real":0.30000000000000004,"flag":true,"list":[-9223372036854775808,9223372036854775807]}`,
		`{"list":[],"flag":false,"real":-1.7976931348623157e308,"whole":0,"text":""}`,
		`{ "text" : "\ud83d\ude00\u00e9\/\b\f\r" , "whole" : -1 , "real" : 2.2250738585072014e-308 , "flag" : true , "list" : [ 1 , 2 ] }`,
		" \r\n\t" + `{"text":"space around it","whole":0,"real":0,"flag":true,"list":[]}` + " \r\n",
		`{"text":"","whole":0,"real":5e-324,"flag":true,"list":[]}`,
		`{"te\u0078t":"an escaped key","whole":1,"real":7,"flag":true,"list":[0]}`,
	} {
		s.expect(t, "bare.typed", with, with)
	}
	values := func(whole, more string) string {
		return `{"text":"","whole":` + whole + `,"real":1,"flag":true,"list":[]` + more + `}`
	}
	for _, with := range []string{`{}`, values("1.5", ""), values("9223372036854775808", ""), values("1", `,"extra":1`)} {
		_ = s.expectFailure(t, "bare.typed", with, abi.InvalidInput)
	}
	// JSON Schema counts these as integers. An SDK may refuse them, but not misread them.
	for _, whole := range []string{"20.0", "2e1", "200E-1"} {
		if _, err := s.call(t, "bare.typed", values(whole, "")); abi.CodeOf(err) != abi.InvalidInput {
			s.expect(t, "bare.typed", values(whole, ""), values("20", ""))
		}
	}
}

func (s *subject) testErrors(t *testing.T) {
	for kind, want := range map[string]abi.Error{
		"input":     {Code: abi.InvalidInput},
		"not_found": {Code: abi.ToolError, ToolCode: "not_found"},
		"plain":     {Code: abi.ToolError, ToolCode: "tool_error"},
		"denied":    {Code: abi.ToolError, ToolCode: "denied"},
	} {
		if got := s.expectFailure(t, "bare.fail", withText(kind), want.Code); got.ToolCode != want.ToolCode || got.Message != "no good" {
			t.Errorf("%s: got %+v", kind, *got)
		}
	}
}

func (s *subject) testPanic(t *testing.T) {
	text := "lost %s " + strings.Repeat("é😀", 150)
	code := abi.Trap
	if s.language == toolchain.TypeScript || s.language == toolchain.Python { // an uncaught exception is how a script reports a failure
		code = abi.ToolError
	}
	got := s.expectFailure(t, "bare.panic", withText(text), code)
	if !strings.Contains(got.Message, "panic: "+text) {
		t.Errorf("the text is missing from %s", got.Message)
	}
	s.expect(t, "bare.echo", `{}`, `{}`)
}

func (s *subject) testReports(t *testing.T) {
	var got []string
	result, err := s.Do(t.Context(), registry.Request{Uses: "tool.bare.report", With: []byte(withText(awkward)), OnEvent: func(e registry.Event) {
		if e.Kind == runtime.EventLog || e.Kind == runtime.EventProgress {
			got = append(got, fmt.Sprintf("%s %v/%v %s", e.Level, e.Progress, e.Total, strings.ReplaceAll(e.Message, awkward, "text")))
		}
	}})
	want := []string{"debug 0/0 text", "info 0/0 text", "warn 0/0 text", "error 0/0 text", " 0.5/0 ", " 2/4 text"}
	if err != nil || string(result.Output) != "{}" || !slices.Equal(got, want) {
		t.Errorf("got %q and %s, %v", got, result.Output, err)
	}
}

func (s *subject) testContent(t *testing.T) {
	for range 2 { // the second call must not have the blocks of the first
		expectJSON(t, string(must(s.call(t, "stateful.content", withText(awkward))).Content), `[
			{"type":"text","text":`+quote(awkward)+`},
			{"type":"image","mimeType":"image/png","data":"/w=="},
			{"type":"audio","mimeType":"audio/wav","data":"/wA="},
			{"type":"resource","resource":{"uri":"file:///a","text":`+quote(awkward)+`}},
			{"type":"resource","resource":{"uri":"file:///b","mimeType":"font/ttf","blob":"/wAB"}},
			{"type":"resource_link","uri":"file:///c","mimeType":"text/csv","name":"c"}]`)
	}
}

func (s *subject) testSystem(t *testing.T) {
	seen := map[string]bool{}
	for range 10 {
		var got struct {
			Random, Units string
			Seconds       int64
		}
		before := time.Now().Unix()
		output := must(s.call(t, "granted.system", `{}`)).Output
		if json.Unmarshal(output, &got) != nil || seen[got.Random] || got.Units != "mé=tric" || got.Seconds < before || got.Seconds > time.Now().Unix() {
			t.Fatalf("got %s after %v", output, seen)
		}
		seen[got.Random] = true
	}
}

func (s *subject) testState(t *testing.T) {
	for calls := 1; calls <= 3; calls++ {
		s.expect(t, "bare.state", `{}`, `{"setUps":1,"calls":1}`)
		s.expect(t, "stateful.state", `{}`, fmt.Sprintf(`{"setUps":1,"calls":%d}`, calls))
	}
	// Together these are more than the tool's memory, so an SDK that leaks runs out.
	large := withText(strings.Repeat("a", 256<<10))
	for range 150 {
		must(s.call(t, "stateful.echo", large))
	}
	s.expect(t, "stateful.state", `{}`, `{"setUps":1,"calls":4}`)
}
