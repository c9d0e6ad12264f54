package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wasmtool/wasmtool/internal/suggest"
	"github.com/wasmtool/wasmtool/registry"
)

func newRootCommand(ui *console) *cobra.Command {
	cobra.EnableCommandSorting = false
	cobra.MousetrapHelpText = "" // the check behind it slows every start on Windows
	root := &cobra.Command{
		Use:   "wasmtool",
		Short: "Run an AI agent's tools as sandboxed WebAssembly modules",
		Long: `Run an AI agent's tools as sandboxed WebAssembly modules.

A tool reaches only what you grant it, runs under limits on time and memory,
and starts every call from the same clean state.`,
		Example: `  wasmtool call tool.native.echo '{"hello":"world"}'
  wasmtool call tool.catalog.pattern_search --arg query=refused --catalog patterns.json
  wasmtool list --module weather=weather.wasm`,
		Version:       versionText(),
		Args:          noArguments,
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(explainFlagError)
	root.SetHelpCommand(newHelpCommand())
	addGroup(root, "Running tools:", newCallCommand(ui), newListCommand(ui), newServeCommand(ui))
	addGroup(root, "Writing and vetting tools:", newNewCommand(ui), newBuildCommand(ui), newTestCommand(ui), newInspectCommand(ui), newSDKCommand(ui))
	addGroup(root, "Sharing tools:", newPushCommand(ui), newAddCommand(ui), newUpdateCommand(ui), newPullCommand(ui))
	root.AddCommand(newCacheCommand(ui), newStateCommand(ui), newVersionCommand(ui), newCompletionCommand())
	return root
}

// addGroup adds commands that the help lists under one title.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// usageError is a fault in the command line. It ends with the hint if there is
// one, and else points to the help.
func usageError(cmd *cobra.Command, hint, format string, args ...any) error {
	if hint == "" {
		hint = fmt.Sprintf("; see %s --help", cmd.CommandPath())
	}
	return errors.New(fmt.Sprintf(format, args...) + hint)
}

// noArguments refuses a word after a command that takes only flags or subcommands.
func noArguments(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case cmd.HasSubCommands():
		return unknownCommand(cmd, args[0])
	}
	return usageError(cmd, "", "%s takes no argument, but got %q", cmd.Name(), args[0])
}

func unknownCommand(parent *cobra.Command, word string) error {
	hint := suggest.Hint(word, commandNames(parent))
	if _, _, err := registry.ParseUses(word); err == nil {
		hint = fmt.Sprintf("; did you mean %q?", "wasmtool call "+word)
	}
	return usageError(parent, hint, "unknown command %q", word)
}

func explainFlagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return usageError(cmd, "", "%v", err)
	}
	// With a mistyped command, its flags are unknown too; the command is the cause.
	if words := cmd.Flags().Args(); cmd.HasSubCommands() && len(words) > 0 {
		return unknownCommand(cmd, words[0])
	}
	typed := "--" + unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		typed = "-" + letters
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return usageError(cmd, suggest.Hint(typed, names), "unknown flag %s", typed)
}
