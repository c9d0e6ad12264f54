package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/internal/config"
)

func newPullCommand(ui *console) *cobra.Command {
	var flags config.Flags
	cmd := &cobra.Command{
		Use:   "pull",
		Short: "Fetch all that a config needs, so that it runs with no network",
		Long: `Fetch all that a config needs, so that it runs with no network.

Each module is fetched by its locked digest, unless it is already here. Nothing
is run, and neither the config nor the lock is changed.`,
		Example:           "  wasmtool pull --config wasmtool.yaml",
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return pull(cmd, ui, &flags) },
	}
	addConfigFlag(cmd, &flags, "fetch the modules of the config in `FILE`")
	return cmd
}

func pull(cmd *cobra.Command, ui *console, flags *config.Flags) (status error) {
	project, err := openProject(cmd, flags, false)
	if err != nil {
		return err
	}
	c := project.Config
	if err := c.ResolveRemote(project.ConfigFile, &fetcher{ui}); err != nil {
		return err
	}
	names := c.RemoteTools()
	if needed, err := c.FetchInterpreter(cmd.Context(), newWiring(ui)); err != nil {
		ui.say("wasmtool: " + err.Error())
		status = exitFailed
	} else if needed {
		ui.printf("code mode's interpreter is here\n")
	} else if len(names) == 0 {
		ui.printf("the config needs nothing fetched\n")
	}
	for _, name := range names {
		if err := c.Tools[name].Supplier.Supply(cmd.Context()); cmd.Context().Err() != nil {
			return interrupted()
		} else if err != nil {
			ui.say(fmt.Sprintf("wasmtool: tool %q: %v", name, err))
			status = exitFailed
			continue
		}
		ui.printf("%s: %s is here\n", name, c.Tools[name].Source)
		if err := ui.flush(); err != nil {
			return err
		}
	}
	return cmp.Or(ui.flush(), status)
}
