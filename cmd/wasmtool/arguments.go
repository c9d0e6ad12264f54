package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/schema"
	"github.com/wasmtool/wasmtool/internal/suggest"
	"github.com/wasmtool/wasmtool/registry"
)

// checkArguments checks the form of each --arg.
func checkArguments(arguments []string) error {
	seen := map[string]bool{}
	for _, argument := range arguments {
		key, _, hasValue := strings.Cut(argument, "=")
		switch {
		case key == "" || !hasValue:
			return fmt.Errorf("--arg %q is not KEY=VALUE; write it like --arg limit=3", argument)
		case !utf8.ValidString(argument):
			return fmt.Errorf("--arg %q is not UTF-8; set your terminal to UTF-8, or use @FILE", key)
		case seen[key]:
			return fmt.Errorf(`--arg %q is given twice; keep one, or write a list as KEY='["a","b"]'`, key)
		}
		seen[key] = true
	}
	return nil
}

// addArguments sets each --arg in the input. If the input is at fault it comes
// back as it is, for the call to say why.
func (c *callCommand) addArguments(ctx context.Context, tool, operation string, with []byte) ([]byte, error) {
	limits := c.host.inputLimits(tool)
	base := bytes.Trim(with, " \t\r\n")
	if len(base) == 0 || string(base) == "null" {
		base = []byte("{}")
	}
	if !isObjectWithin(base, jsonscan.Limits{Depth: limits.JSONDepth, Values: limits.JSONValues}) {
		return with, nil
	}
	c.ui.showStatus("loading " + tool)
	input, err := inputSchema(ctx, c.host.Registry, tool, operation)
	c.ui.hideStatus()
	if err != nil {
		return nil, err
	}
	var members [][]byte
	set := map[string]bool{}
	for _, argument := range c.arguments {
		key, value, _ := strings.Cut(argument, "=")
		set[key] = true
		members = append(members, member(key, input.Argument(key, value)))
	}
	for key, value := range jsonscan.Members(base) {
		if !set[string(key)] {
			members = append(members, member(string(key), value))
		}
	}
	c.noteMisspelt(input)
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

func isObjectWithin(doc []byte, limits jsonscan.Limits) bool {
	return jsonscan.Check(doc, limits) == nil && jsonscan.IsObject(doc)
}

func member(key string, value []byte) []byte {
	return slices.Concat(jsonscan.AppendString(nil, key), []byte(":"), value)
}

// noteMisspelt remembers the arguments that look like slips. A schema that
// allows other keys would let them pass in silence.
func (c *callCommand) noteMisspelt(input *schema.Schema) {
	if input == nil {
		return
	}
	known := input.Properties()
	for _, argument := range c.arguments {
		key, _, _ := strings.Cut(argument, "=")
		if hint := suggest.Hint(key, known); hint != "" && !slices.Contains(known, key) {
			c.slips = append(c.slips, fmt.Sprintf("the operation declares no argument %q%s", key, hint))
		}
	}
}

// inputSchema returns an operation's input schema. It is nil if there is none,
// or no such operation.
func inputSchema(ctx context.Context, reg *registry.Registry, tool, operation string) (*schema.Schema, error) {
	if !reg.Lists(ctx, "tool."+tool+"."+operation) {
		return nil, nil // the call itself is refused, and audited
	}
	info, err := reg.Describe(ctx, tool)
	if err != nil {
		return nil, err
	}
	for _, op := range info.Operations {
		if op.Name == operation && op.InputSchema != nil {
			return schema.Compile(op.InputSchema)
		}
	}
	return nil, nil
}
