package config

import (
	"reflect"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/registry"
)

func TestOperations(t *testing.T) {
	c, err := Parse(strings.NewReader(`
tools:
  native: {hidden: true}
  lint:
    module: lint.wasm
    grants: {tmp: true}
    operations:
      debug: {hidden: true}
      check:
        description: Checks.
        readOnly: false
        inputSchema: {properties: {script: {type: string}}}
        args: [--format=json, /tmp/in.sh]
        stdin: "{script}"
        files: {/tmp/in.sh: "{script}"}
        collect: [/tmp/out]
        okExit: [0, 1]
        parse: json
`), ".")
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]registry.OperationSpec{"debug": {Hidden: true}, "check": {
		Description: "Checks.", ReadOnly: new(false), InputSchema: []byte(`{"properties":{"script":{"type":"string"}}}`),
		Args: []string{"--format=json", "/tmp/in.sh"}, Stdin: "{script}", Files: map[string]string{"/tmp/in.sh": "{script}"},
		Collect: []string{"/tmp/out"}, OKExit: []int{0, 1}, Parse: "json",
	}}
	if lint := c.Tools["lint"]; !reflect.DeepEqual(lint.Operations, want) || !lint.Grants.Tmp || !c.Tools["native"].Hidden {
		t.Errorf("got %+v", c.Tools)
	}
}

func TestFaultsInOperations(t *testing.T) {
	for entry, want := range map[string]string{
		"stdin: {script}":   "put it in quotes",
		"okExit: [-1]":      "not an exit status",
		"parse: xml":        `"xml" is unknown`,
		"inputSchema: text": "expected a JSON Schema",
		"hiden: true":       `did you mean "hidden"`,
	} {
		_, err := Parse(strings.NewReader("tools: {t: {module: t.wasm, operations: {op: {"+entry+"}}}}"), ".")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
}
