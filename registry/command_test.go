package registry_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

const showSchema = `{"type":"object","$defs":{"Flag":{"enum":["-x"]}},"properties":{
	"a":{}, "b":{"type":"string"}, "text":{"type":"string"}, "flag":{"anyOf":[{"$ref":"#/$defs/Flag"},{"type":"string"}]}}}`

func TestOperationsOfACommand(t *testing.T) {
	module := testenv.GoBuild(t, filepath.Join("testdata", "command"), ".")
	exit := []string{"exit", "{status}", "{text}"}
	reg := open(t, registry.Options{Tools: tools{
		"plain": {ModuleFile: module, Args: []string{"show"}, Operations: operations{"run": {Description: "Shows."}}},
		"small": {ModuleFile: module, Grants: registry.Grants{Tmp: true}, Limits: registry.Limits{Memory: 32 << 20}, Operations: operations{"fill": {Args: []string{"fill"}}}},
		"t": {ModuleFile: module, Grants: registry.Grants{Tmp: true}, Limits: registry.Limits{FileWrite: 4 << 20, Output: 1 << 20}, Operations: operations{
			"show":  {InputSchema: []byte(showSchema), Args: []string{"show", "{a}", "--b={b}", "{flag}", "{{a}}{}"}, Stdin: "{text}"},
			"after": {Args: []string{"show", "--", "{a}"}},
			"pair":  {Args: []string{"show", "{a}{b}-z"}},
			"whole": {InputSchema: []byte(showSchema), Args: []string{"show"}},
			"odd":   {InputSchema: []byte(`{"properties":{"$top":{},"page[size]":{}}}`), Args: []string{"show", "{$top}", "{page[size]}", "{{$top}}{$1}"}},
			"exit":  {Args: exit},
			"lint":  {Args: exit, OKExit: []int{0, 1}, Parse: "json"},
			"copy": {Args: []string{"copy", "{from}", "/tmp/out"}, Files: map[string]string{"/tmp/src/in": "{text}"},
				Collect: []string{"/tmp/out", "/tmp/binary", "/tmp/never"}},
			"list": {Args: []string{"list"}},
			"fill": {Args: []string{"fill"}},
			"zone": {Args: []string{"zone", "Asia/Kolkata"}},
		}},
	}})
	stdout := func(text string) string {
		quoted, _ := json.Marshal(text)
		return `{"exitCode":0,"stdout":` + string(quoted) + `,"stderr":""}`
	}

	t.Run("answers", func(t *testing.T) {
		for _, c := range [][3]string{
			{"t.show", `{"a":"one two; {b}","b":"-x","flag":"-x","text":"in"}`, stdout(`["one two; {b}" "--b=-x" "-x" "{a}{}"] in`)},
			{"t.show", `{"a":null}`, stdout(`["{a}{}"] `)},
			{"t.show", `{"a":["x",1]}`, stdout(`["[\"x\",1]" "{a}{}"] `)},
			{"t.after", `{"a":"-rf"}`, stdout(`["--" "-rf"] `)},
			{"t.whole", `{"a":1}`, stdout(`[] {"a":1}`)},
			{"t.odd", `{"_top":1,"page[size]":2}`, stdout(`["1" "2" "{$top}{$1}"] `)},
			{"t.lint", `{"status":"1","text":"[2]\n"}`, `{"exitCode":1,"stdout":[2],"stderr":"last words"}`},
			{"t.lint", `{"status":"0","text":""}`, `{"exitCode":0,"stdout":null,"stderr":"last words"}`},
			{"t.copy", `{"from":"/tmp/src/in","text":"é"}`, `{"exitCode":0,"stdout":"","stderr":"","files":{"/tmp/out":"é"},"filesBase64":{"/tmp/binary":"/w=="}}`},
			{"t.list", `{}`, stdout(`[]`)}, // nothing is left of the call before
			{"t.zone", `{}`, stdout(`5:30AM`)},
			{"plain.run", `{"rawInput":"in"}`, `{"text":"[] in"}`},
		} {
			wantOutput(t, reg, "tool."+c[0], c[1], c[2])
		}
	})
	t.Run("failures", func(t *testing.T) {
		for _, c := range []struct {
			uses, with string
			code       abi.Code
			naming     string
		}{
			{"t.run", `{}`, abi.UnknownOperation, "run"},
			{"t.show", `{"a":"-x"}`, abi.InvalidInput, `"a" would make an argument begin with -`},
			{"t.show", `{"a":-1}`, abi.InvalidInput, "begin with -"},
			{"t.show", `{"flag":"-y"}`, abi.InvalidInput, "begin with -"},
			{"t.pair", `{"a":"","b":"-y"}`, abi.InvalidInput, "begin with -"},
			{"t.pair", `{"a":"","b":""}`, abi.InvalidInput, "begin with -"},
			{"t.show", `{"a":"x\u0000-y"}`, abi.InvalidInput, "NUL"},
			{"t.exit", `{"status":"3","text":"line 2"}`, abi.ToolError, "status 3: last words\nIts standard output:\nline 2"},
			{"t.lint", `{"status":"1","text":"usage"}`, abi.InvalidOutput, "usage"},
			{"t.copy", `{"from":"/tmp/src/in"}`, abi.ToolError, "/tmp/src/in: No such file"},
			{"t.copy", `{"from":"/data/in"}`, abi.ToolError, "During the call, the tool asked to read /data/in,"},
			{"t.copy", `{"from":"/tmp/src/in","text":"` + strings.Repeat("x", 1<<20+1) + `"}`, abi.TooLarge, "output limit"},
			{"t.fill", `{}`, abi.ToolError, "limits.fileWrite"},
			{"small.fill", `{}`, abi.OutOfMemory, "memory limit is 32"},
		} {
			_ = wantFailure(t, callError(t, reg, "tool."+c.uses, c.with), c.code, c.naming)
		}
	})
}
