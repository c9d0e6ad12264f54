package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/internal/config/reload"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/registry"
)

// maxShownName is how many bytes of a name an error repeats.
const maxShownName = 256

// callCommand is one run of wasmtool call.
type callCommand struct {
	ui        *console
	flags     config.Flags
	audit     auditFlags
	caller    callerFlag
	spans     registry.Step
	arguments []string
	get       string
	batch     bool
	host      *host
	slips     []string // notes on arguments that look misspelt
}

func newCallCommand(ui *console) *cobra.Command {
	c := &callCommand{ui: ui}
	cmd := &cobra.Command{
		Use:   "call USES [JSON | @FILE | -]",
		Short: "Call one operation of a tool, or a batch of them",
		Long: `Call one operation of a tool, or a batch of them.

USES is tool.<name>.<operation>; "wasmtool list" shows them all. The input is a
JSON object, given in place, in a file or on standard input. None means {}.

Standard output is {"output": ..., "meta": ...} or {"error": ...}. The exit status
is 1 if a call failed, and 2 if the command line, config or catalog is unusable.`,
		Example: `  wasmtool call tool.native.echo '{"hello":"world"}'
  wasmtool call tool.catalog.pattern_search --catalog patterns.json \
      --arg query=refused --arg limit=3 --get 'data.patterns.#.template'
  wasmtool call tool.notes.search @query.json --module notes=notes.wasm --allow fs=docs:/docs
  wasmtool call --batch < requests.jsonl`,
		Args:              c.checkUsage,
		ValidArgsFunction: completeUses(&c.flags),
		RunE:              func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&c.arguments, "arg", nil, "set one argument, typed by the schema: `KEY=VALUE` (repeatable)")
	flags.StringVar(&c.get, "get", "", "print only this gjson `PATH` of the output, a string without quotes")
	flags.BoolVar(&c.batch, "batch", false, `read lines of {"uses", "with"} from standard input, and answer each`)
	addHostFlags(cmd, &c.flags)
	c.caller.addTo(cmd)
	addAuditFlags(cmd, &c.audit)
	completeFlag(cmd, "arg", completeArgument(&c.flags))
	completeFlag(cmd, "get", cobra.NoFileCompletions)
	return cmd
}

func (c *callCommand) checkUsage(cmd *cobra.Command, args []string) error {
	switch {
	case cmd.Flags().Changed("get") && c.get == "":
		return usageError(cmd, "", "--get needs a path, such as data.count")
	case c.batch && len(c.arguments) > 0:
		return usageError(cmd, `; put the arguments in each line's "with"`, "--arg does not go with --batch")
	case c.batch && len(args) > 0 && (len(args) > 1 || args[0] != "-"):
		return usageError(cmd, "; write wasmtool call --batch < FILE", "--batch takes no argument, but got %q", args[0])
	case c.batch:
		return nil
	case len(args) == 0:
		return usageError(cmd, "", "call needs an operation, such as tool.native.echo")
	case len(args) > 2:
		return usageError(cmd, "; put the JSON in single quotes, or use --arg KEY=VALUE", "call takes one input, but %q follows it", args[2])
	}
	return checkArguments(c.arguments)
}

func (c *callCommand) run(ctx context.Context, args []string) (err error) {
	var flush func()
	if c.spans, flush = exportSpans(ctx, c.ui); c.spans != nil {
		ctx = withInheritedTrace(ctx)
		defer flush()
	}
	if c.host, err = openHost(ctx, reload.Source{Flags: c.flags, Wiring: newWiring(c.ui), Adjust: c.startAudit}); err != nil {
		c.ui.hideStatus()
		if ctx.Err() != nil {
			return c.report(registry.Result{}, err)
		}
		return err
	}
	defer c.audit.close()
	defer c.host.release(ctx)
	if ctx, err = c.caller.apply(ctx, c.host.owner); err != nil {
		return err
	}
	ctx = withTerminalApprover(ctx, c.ui)
	if c.batch {
		return c.runBatch(ctx)
	}
	result, err := c.callOnce(ctx, args[0], args[1:])
	if err != nil && !errors.As(err, new(*registry.Error)) {
		return err
	}
	if err == nil || !strings.Contains(err.Error(), "did you mean") {
		for _, note := range c.slips {
			c.ui.say("wasmtool: " + note)
		}
	}
	if err = c.report(result, err); err == nil && c.audit.lost() {
		return exitFailed
	}
	return err
}

func (c *callCommand) startAudit(s *config.Setup) error {
	s.Options.Trace = c.spans
	return c.audit.apply(c.ui, &s.Options, s.Files()...)
}

func (c *callCommand) callOnce(ctx context.Context, uses string, input []string) (registry.Result, error) {
	tool, operation, err := registry.ParseUses(uses)
	if err != nil {
		return registry.Result{}, c.explainUses(ctx, uses, err)
	}
	with, err := c.readInput(ctx, tool, input)
	if err == nil && len(c.arguments) > 0 {
		with, err = c.addArguments(ctx, tool, operation, with)
	}
	if err != nil {
		if failure, ok := errors.AsType[*registry.Error](err); ok {
			failure.Tool, failure.Operation = text.Clip(tool, maxShownName), text.Clip(operation, maxShownName)
		}
		return registry.Result{}, err
	}
	return c.do(ctx, uses, with)
}

func (c *callCommand) do(ctx context.Context, uses string, with []byte) (registry.Result, error) {
	tool, _, _ := registry.ParseUses(uses) // Do reports the error
	defer c.ui.hideStatus()
	watcher := &callWatcher{ui: c.ui, tool: tool, traced: c.audit.trace}
	result, err := c.host.Do(ctx, registry.Request{Uses: uses, With: with, OnEvent: watcher.hear})
	watcher.end(err)
	return result, err
}
