package config

import (
	"encoding/json"
	"fmt"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/wasmtool/wasmtool/internal/yamlnode"
	"github.com/wasmtool/wasmtool/registry"
)

// readOperations reads a tool's operations. The registry checks how their parts fit together.
func readOperations(v yamlnode.Node) (map[string]registry.OperationSpec, error) {
	operations := map[string]registry.OperationSpec{}
	return operations, v.Entries(func(name, entry yamlnode.Node) error {
		var op registry.OperationSpec
		err := operationTable(&op).Read(entry)
		operations[name.Value] = op
		return err
	})
}

func operationTable(op *registry.OperationSpec) yamlnode.Fields {
	return yamlnode.Fields{
		"description":  yamlnode.Into(&op.Description, word),
		"inputSchema":  yamlnode.Into(&op.InputSchema, jsonSchema),
		"outputSchema": yamlnode.Into(&op.OutputSchema, jsonSchema),
		"readOnly":     yamlnode.Into(&op.ReadOnly, optionalBool),
		"hidden":       yamlnode.Into(&op.Hidden, yamlnode.Bool),
		"approve":      yamlnode.Into(&op.Approve, yamlnode.Bool),
		"args":         yamlnode.Into(&op.Args, yamlnode.ListOf(`[--check, "{file}"]`, template(yamlnode.Argument))),
		"stdin":        yamlnode.Into(&op.Stdin, template(yamlnode.Text)),
		"files":        yamlnode.Into(&op.Files, inputFiles),
		"collect":      yamlnode.Into(&op.Collect, yamlnode.ListOf("[/tmp/out.txt]", word)),
		"okExit":       yamlnode.Into(&op.OKExit, yamlnode.ListOf("[0, 1]", yamlnode.Scalar(parseExitStatus))),
		"parse":        yamlnode.Into(&op.Parse, oneOf("text", "json")),
	}
}

func jsonSchema(v yamlnode.Node) (json.RawMessage, error) {
	if v.Kind != yaml.MappingNode {
		return nil, v.Expected("a JSON Schema such as {type: object, properties: {text: {type: string}}}")
	}
	return yamlnode.JSON(v)
}

func optionalBool(v yamlnode.Node) (*bool, error) {
	b, err := yamlnode.Bool(v)
	return &b, err
}

// template adds to a parser of text the advice for {name} without quotes, which
// YAML reads as a mapping.
func template(parse func(yamlnode.Node) (string, error)) func(yamlnode.Node) (string, error) {
	return func(v yamlnode.Node) (string, error) {
		if v.Kind == yaml.MappingNode {
			return "", v.Errorf(`expected text, but found a mapping; put it in quotes, as in "{name}"`)
		}
		return parse(v)
	}
}

func inputFiles(v yamlnode.Node) (map[string]string, error) {
	files := map[string]string{}
	return files, v.Entries(func(path, content yamlnode.Node) (err error) {
		files[path.Value], err = template(yamlnode.Text)(content)
		return err
	})
}

func parseExitStatus(s string) (int, error) {
	status, err := strconv.ParseUint(s, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%s is not an exit status; write a whole number, such as 0 or 1", yamlnode.Quote(s))
	}
	return int(status), nil
}
