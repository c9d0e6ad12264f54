package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/state/postgres"
)

func newStateCommand(ui *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "state",
		Short:   "Move the key-value store into PostgreSQL",
		Example: "  wasmtool state copy --config wasmtool.yaml",
		Args:    noArguments,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newStateCopyCommand(ui))
	return cmd
}

func newStateCopyCommand(ui *console) *cobra.Command {
	var flags config.Flags
	var from, to string
	cmd := &cobra.Command{
		Use:   "copy",
		Short: "Copy the key-value store's file into PostgreSQL",
		Long: `Copy the key-value store's file into PostgreSQL.

Stop whatever writes to the file first. The file is left as it is, and nothing in
the database is overwritten, so it is safe to run this again.`,
		Example:           "  wasmtool state copy --config wasmtool.yaml\n  wasmtool state copy --from backup/kv.db --to postgres://wasmtool@127.0.0.1/tools",
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if to == "" && flags.ConfigFile() != "" {
				c, err := config.Load(flags.ConfigFile())
				if err != nil {
					return err
				}
				to = c.State
			}
			if to == "" {
				return usageError(cmd, "; add --to postgres://…, or --config with a file that has the key state", "there is no database to copy to")
			}
			if from == "" {
				if from, err = config.StorePath(); err != nil {
					return err
				}
			}
			return copyState(cmd.Context(), ui, from, to)
		},
	}
	addConfigFlag(cmd, &flags, "copy to the state of the config in `FILE`")
	cmd.Flags().Var(setting{&from}, "from", "copy the store in `FILE` (default kv.db in $"+config.EnvState+", or in your state folder)")
	cmd.Flags().Var(setting{&to}, "to", "copy to the database at `URL`, and not to the config's")
	return cmd
}

func copyState(ctx context.Context, ui *console, from, to string) (status error) {
	state, err := postgres.Open(ctx, to)
	if err != nil {
		return err
	}
	defer func() { _ = state.Close() }() // never fails
	ui.showStatus("copying " + text.Printable(from))
	copied, present, err := state.CopyFile(ctx, from)
	ui.hideStatus()
	if ctx.Err() != nil {
		return interrupted()
	}
	if err != nil {
		ui.say(fmt.Sprintf("wasmtool: %v", err))
		status = exitFailed
	}
	if err == nil || copied+present > 0 {
		ui.printf("%s: keys copied: %d; already in the database: %d\n", text.Printable(from), copied, present)
	}
	return cmp.Or(ui.flush(), status)
}
