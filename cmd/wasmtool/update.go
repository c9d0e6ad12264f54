package main

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/internal/cli/install"
	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/internal/config/lockfile"
	"github.com/wasmtool/wasmtool/internal/suggest"
	"github.com/wasmtool/wasmtool/internal/text"
)

type updateCommand struct {
	ui    *console
	flags config.Flags
	yes   bool
}

func newUpdateCommand(ui *console) *cobra.Command {
	c := &updateCommand{ui: ui}
	cmd := &cobra.Command{
		Use:   "update [NAME...]",
		Short: "Show what has changed in remote tools, and lock it if you accept",
		Long: `Show what has changed in a config's remote tools, and lock it if you accept.

It fetches what each source holds now, checks its signature, and shows the
difference in operations, descriptions and reach. Then it asks. Without a
terminal it needs --yes, and otherwise changes nothing and exits with status 1.`,
		Example:           "  wasmtool update --config wasmtool.yaml\n  wasmtool update weather --config wasmtool.yaml --yes",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              c.run,
	}
	addConfigFlag(cmd, &c.flags, "update the lock of the config in `FILE`")
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "accept the changes without asking")
	return cmd
}

func (c *updateCommand) run(cmd *cobra.Command, names []string) error {
	project, err := openProject(cmd, &c.flags, false)
	if err != nil {
		return err
	}
	wanted, dropped, err := c.choose(project, names)
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	changed, err := c.showChanges(ctx, project, wanted)
	if err != nil {
		return err
	}
	for _, name := range dropped {
		c.ui.printf("%s leaves the lock\n", text.Printable(name))
	}
	if err := c.ui.flush(); err != nil || len(changed)+len(dropped) == 0 {
		return err
	}
	if err := c.confirm(ctx); err != nil {
		return err
	}
	if err := project.Accept(ctx, changed, dropped); err != nil {
		return err
	}
	c.ui.printf("Updated %s.\n", text.Printable(lockfile.Path(project.ConfigFile)))
	return c.ui.flush()
}

// choose returns the tools to fetch, and those to take out of the lock. An entry that
// the config does not use goes only when it is named, since another config may use it.
func (c *updateCommand) choose(project *install.Project, names []string) (wanted, dropped []string, _ error) {
	remote := project.Config.RemoteTools()
	if len(names) == 0 {
		if len(remote) == 0 {
			c.ui.printf("%s has no remote tool\n", text.Printable(project.ConfigFile))
		}
		for _, name := range slices.Sorted(maps.Keys(project.Lock)) {
			if !slices.Contains(remote, name) {
				c.ui.printf("%s is locked, but this config does not use it; wasmtool update %[1]s removes it\n", text.Printable(name))
			}
		}
		return remote, nil, nil
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if slices.Contains(remote, name) {
			wanted = append(wanted, name)
		} else if _, locked := project.Lock[name]; locked {
			dropped = append(dropped, name)
		} else {
			return nil, nil, fmt.Errorf("%s has no remote tool named %q%s", project.ConfigFile, name, suggest.Hint(name, remote))
		}
	}
	return wanted, dropped, nil
}

// showChanges prints how each tool stands, and returns those that have changed. If any
// cannot be vetted it fails, once all have been tried.
func (c *updateCommand) showChanges(ctx context.Context, project *install.Project, names []string) (changed []*install.Candidate, _ error) {
	failed := false
	for _, name := range names {
		candidate, err := vetModule(ctx, c.ui, project, name, func(v install.Vetter) (*install.Candidate, error) { return project.Latest(ctx, v, name) })
		if ctx.Err() != nil {
			return nil, interrupted()
		} else if err != nil {
			c.ui.say(fmt.Sprintf("wasmtool: tool %q: %v", name, err))
			failed = true
		} else if difference := project.Difference(candidate); difference == "" {
			c.ui.printf("%s is up to date\n", name)
		} else {
			c.ui.printf("%s changes:\n%s", name, difference)
			changed = append(changed, candidate)
		}
		if err := c.ui.flush(); err != nil {
			return nil, err
		}
	}
	if failed && len(changed) > 0 {
		c.ui.say("wasmtool: nothing was changed; to update the other tools, name them")
	}
	if failed {
		return nil, exitFailed
	}
	return changed, nil
}

func (c *updateCommand) confirm(ctx context.Context) error {
	if c.yes {
		return nil
	}
	if !c.ui.inIsTerminal {
		c.ui.say("wasmtool: nothing was changed; there is no terminal to ask on, so accept this with --yes")
		return exitFailed
	}
	_, _ = fmt.Fprint(c.ui.err, "Accept these changes? [y/N] ")
	answer, _ := interruptible(ctx, func() (string, error) { return bufio.NewReader(c.ui.in).ReadString('\n') }) // no answer is a no
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		c.ui.say("wasmtool: nothing was changed")
		return exitFailed
	}
	return nil
}
