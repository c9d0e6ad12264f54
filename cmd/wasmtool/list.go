package main

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/internal/config/reload"
	"github.com/wasmtool/wasmtool/internal/suggest"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/registry"
)

// maxUsesColumn keeps one long name from pushing every description aside.
const maxUsesColumn = 48

// listing is what wasmtool list --json prints.
type listing struct {
	Tools  []registry.ToolInfo `json:"tools"`
	Errors []*registry.Error   `json:"errors,omitempty"`
}

func newListCommand(ui *console) *cobra.Command {
	var flags config.Flags
	var caller callerFlag
	var asJSON bool
	var format, resolve string
	var nameLength nameLengthFlag
	cmd := &cobra.Command{
		Use:   "list [TOOL...]",
		Short: "List the operations that can be called",
		Long: `List the operations that can be called, of all tools or of those named.

--format prints them as the "tools" of a request to a model's API. When the model
calls one, --resolve turns its name into the USES of wasmtool call; --format uses
prints a JSON object of all the names.

A module that does not load is reported, the rest are listed, and the exit
status is 1.`,
		Example: `  wasmtool list --catalog patterns.json
  wasmtool list weather --module weather=weather.wasm --json
  wasmtool list catalog --catalog patterns.json --format anthropic
  wasmtool call "$(wasmtool list --resolve native_echo)" '{"hello":"world"}'`,
		ValidArgsFunction: completeTools(&flags),
		RunE: func(cmd *cobra.Command, tools []string) error {
			tools = withoutRepeats(tools)
			show := func(ctx context.Context, reg *registry.Registry) error { return showTools(ctx, ui, reg, tools, asJSON) }
			switch formatting, resolving := cmd.Flags().Changed("format"), cmd.Flags().Changed("resolve"); {
			case formatting && resolving || asJSON && (formatting || resolving):
				return usageError(cmd, "", "give only one of --json, --format and --resolve")
			case resolving:
				show = func(ctx context.Context, reg *registry.Registry) error {
					return showUses(ctx, ui, reg, tools, resolve, nameLength)
				}
			case slices.Contains(listFormats, format):
				show = func(ctx context.Context, reg *registry.Registry) error {
					return showFunctions(ctx, ui, reg, tools, format, nameLength)
				}
			case formatting:
				return usageError(cmd, suggest.HintOrList(format, listFormats), "unknown format %q", format)
			case nameLength != 0:
				return usageError(cmd, "", "--max-name-length goes with --format or --resolve")
			}
			return runList(cmd.Context(), ui, flags, caller, show)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with full descriptions and schemas")
	cmd.Flags().StringVar(&format, "format", "", "print function definitions in this `FORMAT`:\n"+strings.Join(listFormats, ", "))
	cmd.Flags().StringVar(&resolve, "resolve", "", "print the USES of the function that a model calls `NAME`")
	nameLength.addTo(cmd)
	addHostFlags(cmd, &flags)
	caller.addTo(cmd)
	completeFlag(cmd, "format", cobra.FixedCompletions(listFormats, cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "resolve", cobra.NoFileCompletions)
	return cmd
}

func withoutRepeats(names []string) (once []string) {
	for _, name := range names {
		if !slices.Contains(once, name) {
			once = append(once, name)
		}
	}
	return once
}

func runList(ctx context.Context, ui *console, flags config.Flags, caller callerFlag, show func(context.Context, *registry.Registry) error) error {
	defer ui.hideStatus()
	h, err := openHost(ctx, reload.Source{Flags: flags, Wiring: newWiring(ui)})
	if err != nil {
		return err
	}
	defer h.release(ctx)
	if ctx, err = caller.apply(ctx, h.owner); err != nil {
		return err
	}
	ui.showStatus("loading the tools")
	return show(ctx, h.Registry)
}

func showTools(ctx context.Context, ui *console, reg *registry.Registry, tools []string, asJSON bool) (err error) {
	found := describeAll(ctx, reg, tools)
	ui.hideStatus()
	if ctx.Err() != nil {
		return interrupted()
	}
	if asJSON {
		err = ui.printValue(found)
	} else {
		err = printTable(ui, found.Tools)
	}
	return cmp.Or(found.reportFaults(ui), err)
}

// reportFaults fails if a tool did not load.
func (found listing) reportFaults(ui *console) (err error) {
	for _, tool := range found.Tools {
		for _, warning := range tool.Warnings {
			ui.say("wasmtool: warning: " + tool.Name + ": " + warning)
		}
	}
	for _, failure := range found.Errors {
		ui.say("wasmtool: " + failure.Tool + ": " + failureText(failure))
		err = exitFailed
	}
	return err
}

func describeAll(ctx context.Context, reg *registry.Registry, tools []string) listing {
	if len(tools) == 0 {
		tools = reg.ToolsFor(ctx)
	}
	infos, failures := make([]registry.ToolInfo, len(tools)), make([]error, len(tools))
	var loading sync.WaitGroup
	for i, name := range tools {
		loading.Go(func() { infos[i], failures[i] = reg.Describe(ctx, name) })
	}
	loading.Wait()
	found := listing{Tools: []registry.ToolInfo{}}
	for i, err := range failures {
		if err != nil {
			found.Errors = append(found.Errors, asFailure(err))
		} else {
			found.Tools = append(found.Tools, infos[i])
		}
	}
	return found
}

type row struct{ uses, description string }

// printTable writes columns for a terminal, and tab-separated rows for a pipe.
func printTable(ui *console, tools []registry.ToolInfo) error {
	rows := tableRows(tools)
	if !ui.outIsTerminal {
		for _, r := range rows {
			ui.printf("%s\t%s\n", r.uses, r.description)
		}
		return ui.flush()
	}
	rows = append([]row{{"USES", "DESCRIPTION"}}, rows...)
	width := 0
	for _, r := range rows {
		width = max(width, min(utf8.RuneCountInString(r.uses), maxUsesColumn))
	}
	room := max(terminalWidth(os.Stdout)-width-2, 20)
	for _, r := range rows {
		ui.printf("%-*s  %s\n", width, r.uses, text.Clip(r.description, room))
	}
	return ui.flush()
}

func tableRows(tools []registry.ToolInfo) []row {
	var rows []row
	for _, tool := range tools {
		if tool.Type == "mock" {
			rows = append(rows, row{"tool." + tool.Name + ".*", "A mock, which answers any operation."})
		}
		for _, op := range tool.Operations {
			rows = append(rows, row{text.Printable(op.Uses), oneLine(op.Description)})
		}
	}
	return rows
}

func oneLine(s string) string { return text.Printable(strings.Join(strings.Fields(s), " ")) }
