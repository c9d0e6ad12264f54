package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/internal/cli/scaffold"
	"github.com/wasmtool/wasmtool/internal/cli/toolchain"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/registry"
)

// buildLimits are wide, so that a tool meant for a host with raised limits builds.
var buildLimits = registry.Limits{Timeout: time.Minute, Memory: 1 << 30, Module: 256 << 20}

type buildCommand struct {
	ui               *console
	output, language string
	strip            bool
}

func newBuildCommand(ui *console) *cobra.Command {
	c := &buildCommand{ui: ui}
	cmd := &cobra.Command{
		Use:   "build [DIR]",
		Short: "Compile a tool's project to a module",
		Long: `Compile a tool's project to a module, load that, and list its operations.

Building runs the project's code, such as its build scripts and those of its
dependencies, outside the sandbox, as any compiler does. Build only what you trust.

A build that fails leaves an earlier module as it was.`,
		Example:           "  wasmtool build\n  wasmtool build hello -o hello.wasm",
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return usageError(cmd, "", "build takes one folder, but got %d; name the module with -o", len(args))
			}
			return c.run(cmd.Context(), cmp.Or(append(args, ".")...))
		},
	}
	cmd.Flags().StringVarP(&c.output, "output", "o", "", "write the module to `FILE` (default DIR/NAME.wasm, after DIR's name)")
	cmd.Flags().BoolVar(&c.strip, "strip", false, "drop the function names, which a trap's backtrace shows")
	addLanguageFlag(cmd, &c.language, "", "build as this `LANGUAGE`, if DIR has several: ")
	return cmd
}

func (c *buildCommand) run(ctx context.Context, dir string) error {
	language, err := c.languageOf(dir)
	if err != nil {
		return err
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	name := toolchain.ToolName(absolute)
	output := cmp.Or(c.output, filepath.Join(dir, name+".wasm"))
	if err := toolchain.CheckOutput(output); err != nil {
		return err
	}
	c.mentionSDK(dir)
	module, err := toolchain.Build(ctx, toolchain.Options{Dir: dir, Language: language, Strip: c.strip, Log: c.ui.err})
	if ctx.Err() != nil {
		return interrupted()
	}
	if _, failed := errors.AsType[*toolchain.FailedError](err); failed {
		c.ui.say(fmt.Sprintf("wasmtool: %v, so %s was not written", err, output))
		return exitFailed
	}
	if err != nil {
		return err
	}
	info, err := c.load(ctx, name, module)
	if err != nil {
		return fmt.Errorf("the module does not load, so %s was not written: %w", output, err)
	}
	if err := toolchain.Save(output, module); err != nil {
		return fmt.Errorf("writing %s: %w", output, err)
	}
	return c.report(output, len(module), info)
}

func (c *buildCommand) languageOf(dir string) (toolchain.Language, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("there is no folder %s; name the project's folder, or write one with wasmtool new", dir)
	}
	if c.language != "" {
		return toolchain.ParseLanguage(c.language)
	}
	return toolchain.Detect(dir)
}

// mentionSDK never stops a build: a project need not have a copy of the SDK.
func (c *buildCommand) mentionSDK(dir string) {
	if sdk, err := scaffold.ReadSDK(dir); err == nil && !sdk.IsCurrent() {
		c.ui.say(fmt.Sprintf("wasmtool: note: the project's SDK is %s and this command's is %s; %s", sdk.Version(), sdk.CommandVersion(), sdkAdvice(sdk, dir)))
	}
}

// load also fills the compile cache, so the first call is quick.
func (c *buildCommand) load(ctx context.Context, name string, module []byte) (registry.ToolInfo, error) {
	c.ui.showStatus("loading the module")
	defer c.ui.hideStatus()
	return interruptible(ctx, func() (registry.ToolInfo, error) {
		reg, err := registry.New(registry.Options{Engine: defaultEngine, Tools: map[string]registry.ToolSpec{name: {Module: module, Limits: buildLimits}}})
		if err != nil {
			return registry.ToolInfo{}, err
		}
		defer func() { _ = reg.Close() }()
		return reg.Describe(ctx, name)
	})
}

func (c *buildCommand) report(output string, size int, info registry.ToolInfo) error {
	c.ui.printf("%s: %s\n", text.Printable(output), text.Size(int64(size)))
	for _, operation := range info.Operations {
		line := text.Printable(operation.Name)
		if description := oneLine(operation.Description); description != "" {
			line += ": " + description
		}
		c.ui.printf("  %s\n", line)
	}
	err := c.ui.flush()
	for _, warning := range info.Warnings {
		c.ui.say("wasmtool: warning: " + warning)
	}
	return err
}
