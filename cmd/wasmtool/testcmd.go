package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/internal/cli/casefile"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/registry"
)

const defaultCaseFile = "cases.yaml"

type testCommand struct {
	ui              *console
	pattern, engine string
	verbose         bool
	passed, failed  int
	coldStarts      casefile.ColdStartFinder
}

// suite is a case file, with only the cases that are to run.
type suite struct {
	*casefile.File
	path     string
	selected []casefile.Case
}

func newTestCommand(ui *console) *cobra.Command {
	c := &testCommand{ui: ui}
	cmd := &cobra.Command{
		Use:   "test [CASES.yaml | DIR]... [MODULE.wasm]",
		Short: "Run a file of test cases against a module",
		Long: `Run a file of test cases against a module, in the sandbox.

The case file is ` + defaultCaseFile + `, here or in DIR, unless you name others. The module
is the one that the file names unless you name another. Nothing real is granted:
host functions answer from the file.

  module: weather.wasm
  cases:
    - operation: forecast
      input: {city: Oslo}
      host:
        - function: http.request
          output: {status: 200, body: '{"celsius": 4}'}
      output: {celsius: 4}
    - operation: forecast
      error: invalid_input

The exit status is 1 if a case fails, and 2 if a case file is unusable.`,
		Example: `  wasmtool test cases.yaml weather.wasm
  wasmtool test --run forecast --verbose`,
		ValidArgsFunction: cobra.FixedCompletions([]string{"yaml", "yml", "wasm"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              c.run,
	}
	cmd.Flags().StringVar(&c.pattern, "run", "", "run only the cases whose names match this `REGEXP`")
	cmd.Flags().BoolVarP(&c.verbose, "verbose", "v", false, "show the logs of cases that pass, too")
	completeFlag(cmd, "run", cobra.NoFileCompletions)
	addEngineFlag(cmd, &c.engine)
	return cmd
}

func (c *testCommand) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	suites, err := interruptible(ctx, func() ([]suite, error) { return c.readSuites(cmd, args) })
	if err != nil {
		return err
	}
	base, err := newBareRegistry(c.engine)
	if err != nil {
		return err
	}
	for _, s := range suites {
		if err := c.runSuite(ctx, base, s); err != nil {
			return err
		}
	}
	_ = base.Close() // every result is out already
	c.ui.printf("%d passed, %d failed\n", c.passed, c.failed)
	if err := c.ui.flush(); err != nil || c.failed == 0 {
		return err
	}
	return exitFailed
}

// readSuites reads every file before any case runs.
func (c *testCommand) readSuites(cmd *cobra.Command, args []string) (suites []suite, err error) {
	pattern, err := regexp.Compile(c.pattern)
	if err != nil {
		return nil, fmt.Errorf("--run: %w", err)
	}
	var module string
	var paths []string
	for _, arg := range args {
		switch {
		case !strings.EqualFold(filepath.Ext(arg), ".wasm"):
			paths = append(paths, arg)
		case module != "":
			return nil, usageError(cmd, "", "test takes one module, but got %q and %q", module, arg)
		default:
			module = arg
		}
	}
	if len(paths) == 0 {
		paths = []string{defaultCaseFile}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			path = filepath.Join(path, defaultCaseFile)
		}
		file, err := casefile.Load(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, usageError(cmd, "", "there is no case file %s; write one, or name another", path)
		}
		if err != nil {
			return nil, err
		}
		if file.Module = cmp.Or(module, file.Module); file.Module == "" {
			return nil, fmt.Errorf("%s names no module; add module: FILE to it, or name a .wasm file on the command line", path)
		}
		selected := slices.DeleteFunc(slices.Clone(file.Cases), func(one casefile.Case) bool { return !pattern.MatchString(one.Name) })
		if len(selected) > 0 {
			suites = append(suites, suite{File: file, path: path, selected: selected})
		}
	}
	if len(suites) == 0 {
		return nil, fmt.Errorf("--run %q matches the name of no case", c.pattern)
	}
	return suites, nil
}

func (c *testCommand) runSuite(ctx context.Context, base *registry.Registry, s suite) error {
	c.ui.showStatus("loading " + s.Module)
	runner, err := interruptible(ctx, func() (*casefile.Runner, error) { return s.Start(ctx, base) })
	c.ui.hideStatus()
	switch {
	case ctx.Err() != nil:
		return interrupted()
	case err != nil:
		c.failed += len(s.selected)
		hint := ""
		if _, err := os.Stat(s.Module); errors.Is(err, fs.ErrNotExist) {
			hint = "; run wasmtool build, or name another .wasm file"
		}
		c.ui.say("wasmtool: " + s.path + ": " + err.Error() + hint)
		return nil
	}
	defer runner.Close()
	for _, one := range s.selected {
		outcome := runner.Run(ctx, one)
		if ctx.Err() != nil {
			return interrupted()
		}
		c.print(s.path, one, outcome)
		if err := c.ui.flush(); err != nil {
			return err
		}
		c.coldStarts.Note(runner, one, outcome)
	}
	c.adviseWarmUp(s.path, c.coldStarts.Find(ctx, runner))
	return nil
}

// adviseWarmUp writes to standard error, since it is no verdict.
func (c *testCommand) adviseWarmUp(path string, found []casefile.ColdStart) {
	for _, cold := range found {
		c.ui.say(fmt.Sprintf("wasmtool: %s: %q takes %d fuel, but only %d in an instance that has run before", path, cold.Case, cold.Fuel, cold.WarmFuel))
	}
	if len(found) > 0 {
		c.ui.say(`wasmtool: every call starts afresh, so what the tool sets up on first use is set up in each one.
Run that code once on a sample, in a warm-up hook: tool.WarmUp in Go, Tool::warm_up in Rust,
wt_warm_up in C, warmUp in AssemblyScript and TypeScript, warm_up in Python. In any other module, run it at start-up.
If there is a hook already, its sample lacks something that these cases use.`)
	}
}

func (c *testCommand) print(path string, one casefile.Case, outcome casefile.Outcome) {
	if len(outcome.Differences) == 0 {
		c.passed++
		c.ui.printf("ok    %s (fuel %d)\n", text.Printable(one.Name), outcome.Fuel)
	} else {
		c.failed++
		c.ui.printf("FAIL  %s (%s:%d)\n", text.Printable(one.Name), text.Printable(path), one.Line)
	}
	for _, difference := range outcome.Differences {
		c.ui.printf("      %s\n", text.Printable(difference.Where))
		c.printMarked("- want ", difference.Want)
		c.printMarked("+ got  ", difference.Got)
	}
	if c.verbose || len(outcome.Differences) > 0 {
		for _, line := range outcome.Logs {
			c.printMarked("| ", line)
		}
	}
}

// printMarked marks every line, so that a tool's text cannot pass for a verdict.
func (c *testCommand) printMarked(mark, lines string) {
	for line := range strings.Lines(text.PrintableLines(lines)) {
		c.ui.printf("        %s%s\n", mark, strings.TrimSuffix(line, "\n"))
		mark = fmt.Sprintf("%-*.1s", len(mark), mark)
	}
}
