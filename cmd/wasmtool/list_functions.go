package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/wasmtool/wasmtool/adapter/functions"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/internal/toolname"
	"github.com/wasmtool/wasmtool/registry"
)

const usesFormat = "uses"

var listFormats = []string{
	string(functions.OpenAI), string(functions.OpenAIResponses), string(functions.Anthropic), string(functions.Gemini), usesFormat,
}

func showFunctions(ctx context.Context, ui *console, reg *registry.Registry, tools []string, format string, nameLength nameLengthFlag) error {
	set, found, err := loadFunctions(ctx, ui, reg, tools, nameLength)
	if err != nil {
		return err
	}
	var value any
	if format == usesFormat {
		uses := map[string]string{}
		for _, f := range set.Functions() {
			uses[f.Name] = f.Uses
		}
		value = uses
	} else if value, err = set.Definitions(functions.Format(format)); err != nil {
		return err
	}
	return cmp.Or(ui.printValue(value), found.reportFaults(ui))
}

// showUses loads only the tools that could have a function of this name, if any could.
func showUses(ctx context.Context, ui *console, reg *registry.Registry, tools []string, name string, nameLength nameLengthFlag) error {
	if len(tools) == 0 {
		tools = slices.DeleteFunc(reg.ToolsFor(ctx), func(tool string) bool { return !toolname.CouldName(tool, name, toolname.Limit(nameLength)) })
	}
	set, found, err := loadFunctions(ctx, ui, reg, tools, nameLength)
	if err != nil {
		return err
	}
	uses, err := set.Uses(name)
	if err != nil {
		ui.say("wasmtool: " + err.Error())
		return cmp.Or[error](found.reportFaults(ui), exitFailed)
	}
	if ui.outIsTerminal {
		uses = text.Printable(uses)
	}
	ui.printf("%s\n", uses)
	return ui.flush()
}

func loadFunctions(ctx context.Context, ui *console, reg *registry.Registry, tools []string, nameLength nameLengthFlag) (*functions.Set, listing, error) {
	set, _ := functions.New(ctx, reg, tools...) // the listing has the same failures, tool by tool
	found := describeAll(ctx, reg, tools)
	ui.hideStatus()
	if ctx.Err() != nil {
		return nil, found, interrupted()
	}
	return set.WithMaxNameLength(int(nameLength)), found, nil
}
