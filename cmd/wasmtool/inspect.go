package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/internal/cli/inspect"
	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/internal/origin"
	"github.com/wasmtool/wasmtool/internal/suggest"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/registry"
)

// maxInspected is the most that limits.module can be raised to, so inspect takes
// every module that a config could.
const maxInspected = 1 << 30

type inspectCommand struct {
	ui             *console
	asJSON         bool
	engine, memory string
}

func newInspectCommand(ui *console) *cobra.Command {
	c := &inspectCommand{ui: ui}
	cmd := &cobra.Command{
		Use:   "inspect FILE|SOURCE",
		Short: "Show what a module offers and all that it could reach",
		Long: `Show what a module offers and all that it could reach, with a config for it.

It takes a file, an oci:// reference or an https:// URL.
The module is started in the sandbox with nothing granted, and none of its
operations is called. If it does not load, the exit status is 1.`,
		Example: `  wasmtool inspect weather.wasm
  wasmtool inspect weather.wasm --json`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usageError(cmd, "", "inspect takes one module, but got %d", len(args))
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions([]string{"wasm"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args[0]) },
	}
	cmd.Flags().BoolVar(&c.asJSON, "json", false, "print JSON")
	cmd.Flags().StringVar(&c.memory, "memory", "", "let the module start with memory of this `SIZE` (default 128MiB)")
	completeFlag(cmd, "memory", cobra.NoFileCompletions)
	addEngineFlag(cmd, &c.engine)
	return cmd
}

func (c *inspectCommand) run(ctx context.Context, path string) (err error) {
	limits := registry.Limits{Module: maxInspected}
	if c.memory != "" {
		if limits.Memory, err = text.ParseSize(c.memory); err != nil || limits.Memory <= 0 {
			return fmt.Errorf("--memory: %q is not a size; write a number with a unit, such as 256MiB", c.memory)
		}
	}
	base, err := newBareRegistry(c.engine)
	if err != nil {
		return err
	}
	c.ui.showStatus("loading " + path)
	report, err := interruptible(ctx, func() (*inspect.Report, error) {
		defer func() { _ = base.Close() }()
		if !origin.IsRemote(path) {
			return inspect.File(ctx, base, path, limits), nil
		}
		module, err := (&fetcher{c.ui}).client().Fetch(ctx, path, limits.Module)
		if err != nil {
			return nil, err
		}
		return inspect.Fetched(ctx, base, path, "mytool", registry.ToolSpec{Module: module, Limits: limits}, registry.Limits{}), nil
	})
	c.ui.hideStatus()
	if err != nil {
		return err
	}
	if c.asJSON {
		err = c.ui.printValue(report)
	} else {
		c.ui.printf("%s", report.Text())
		err = c.ui.flush()
	}
	if report.Error != nil {
		return report.Error
	}
	return err
}

func addEngineFlag(cmd *cobra.Command, engine *string) {
	cmd.Flags().StringVar(engine, "engine", "", "run the module on this `ENGINE`: wazero (default) or wasmtime")
	completeFlag(cmd, "engine", cobra.FixedCompletions(config.Engines, cobra.ShellCompDirectiveNoFileComp))
}

// newBareRegistry is for the commands that grant nothing, and so read no config.
func newBareRegistry(engineName string) (*registry.Registry, error) {
	if engineName != "" && !slices.Contains(config.Engines, engineName) {
		hint := suggest.HintOrList(engineName, config.Engines)
		return nil, fmt.Errorf("--engine: %q is unknown%s", engineName, hint)
	}
	engine, err := selectEngine(engineName)
	if err != nil {
		return nil, err
	}
	return registry.New(registry.Options{Engine: engine})
}
