package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/internal/cli/scaffold"
	"github.com/wasmtool/wasmtool/internal/text"
)

func newSDKCommand(ui *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sdk [DIR]",
		Short: "Show or update a project's copy of the SDK",
		Long: `Show the version of a project's copy of the SDK, and of the SDK in this command.

A version is a revision and a digest of the files, as in 1+3fa9c2d1.`,
		Example:           "  wasmtool sdk\n  wasmtool sdk update hello",
		Args:              oneProject,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := cmp.Or(append(args, ".")...)
			if _, err := os.Stat(dir); err != nil {
				return unknownCommand(cmd, dir)
			}
			return showSDK(ui, dir)
		},
	}
	var force bool
	update := &cobra.Command{
		Use:   "update [DIR]",
		Short: "Replace the copy with the SDK in this command",
		Long: `Replace a project's copy of the SDK with the SDK in this command.

Files that you added to the copy stay. If the update would overwrite a file that
you changed, it writes nothing, unless you give --force. In a Go project it also
sets the SDK's version in go.mod.`,
		Example:           "  wasmtool sdk update\n  wasmtool sdk update hello --force",
		Args:              oneProject,
		ValidArgsFunction: cmd.ValidArgsFunction,
		RunE: func(cmd *cobra.Command, args []string) error {
			return updateSDK(cmd.Context(), ui, cmp.Or(append(args, ".")...), force)
		},
	}
	update.Flags().BoolVar(&force, "force", false, "replace a newer SDK, and changed files, keeping each as FILE.orig")
	cmd.AddCommand(update)
	return cmd
}

func oneProject(cmd *cobra.Command, args []string) error {
	if len(args) > 1 {
		if cmd.HasSubCommands() {
			return unknownCommand(cmd, args[0])
		}
		return usageError(cmd, "", "%s takes one folder, but got %d", cmd.Name(), len(args))
	}
	return nil
}

func showSDK(ui *console, dir string) error {
	sdk, err := scaffold.ReadSDK(dir)
	if err != nil {
		return err
	}
	ui.printf("project: %s\ncommand: %s\n", sdk.Version(), sdk.CommandVersion())
	if !sdk.IsCurrent() {
		ui.printf("They differ; %s\n", sdkAdvice(sdk, dir))
	}
	return ui.flush()
}

// sdkAdvice says what to do about a copy that differs from the command's SDK.
func sdkAdvice(sdk *scaffold.SDKCopy, dir string) string {
	if sdk.IsNewer() {
		return "upgrade wasmtool to match"
	}
	return "to match, run: wasmtool sdk update " + shellPath(dir)
}

func updateSDK(ctx context.Context, ui *console, dir string, force bool) error {
	sdk, err := scaffold.ReadSDK(dir)
	if err != nil {
		return err
	}
	kept, err := sdk.Update(ctx, force)
	for _, file := range kept {
		ui.say("wasmtool: your changed file is now " + text.Printable(file))
	}
	switch {
	case err != nil:
		return err
	case sdk.IsCurrent():
		ui.printf("The SDK is up to date, at %s.\n", sdk.Version())
	default:
		ui.printf("Updated the SDK from %s to %s.\n", sdk.Version(), sdk.CommandVersion())
	}
	return ui.flush()
}
