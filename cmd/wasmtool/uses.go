package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/suggest"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/registry"
)

// explainUses says of a malformed USES what was probably meant: a
// tool whose operation was left out, or an operation known by part of its name.
func (c *callCommand) explainUses(ctx context.Context, uses string, fault error) error {
	word := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(uses), "tool."), ".")
	if word == "" || strings.Contains(fault.Error(), "did you mean") {
		return fault
	}
	var hint string
	if slices.Contains(c.host.ToolsFor(ctx), word) {
		hint = fmt.Sprintf("; %q shows its operations", "wasmtool list "+word)
	} else {
		c.ui.showStatus("loading the tools")
		operations, _ := c.host.Operations(ctx) // what does not load offers nothing
		c.ui.hideStatus()
		hint = operationHint(word, operations)
	}
	if hint == "" {
		return fault
	}
	return abi.Errorf(abi.InvalidUses, "%q is not of the form tool.<name>.<operation>%s", text.Clip(uses, maxShownName), hint)
}

func operationHint(word string, operations []registry.Operation) string {
	var names []string // two for each operation
	for _, op := range operations {
		names = append(names, op.Name, op.Tool+"."+op.Name)
	}
	name, ok := suggest.Closest(word, names)
	if !ok {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", text.Clip(operations[slices.Index(names, name)/2].Uses, maxShownName))
}
