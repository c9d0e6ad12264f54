package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/internal/cli/install"
	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/internal/config/lockfile"
	"github.com/wasmtool/wasmtool/internal/origin"
	"github.com/wasmtool/wasmtool/internal/text"
)

type addCommand struct {
	ui     *console
	flags  config.Flags
	signer origin.Signer
}

func newAddCommand(ui *console) *cobra.Command {
	c := &addCommand{ui: ui}
	cmd := &cobra.Command{
		Use:   "add NAME SOURCE",
		Short: "Add a tool from a registry or a URL to a config",
		Long: `Add a tool from a registry or a URL to a config, and lock it in wasmtool.lock.

It shows what the module offers and could reach, as inspect does. Nothing is
granted: the grants that the module could use are written as comments.`,
		Example: `  wasmtool add weather oci://registry.example.com/acme/weather:1.2 --config wasmtool.yaml --key cosign.pub
  wasmtool add weather https://example.com/weather.wasm --config wasmtool.yaml`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return usageError(cmd, "", "add takes two arguments, a name and a source, but got %d", len(args))
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0], args[1]) },
	}
	addConfigFlag(cmd, &c.flags, "add the tool to `FILE`, which is created if need be")
	cmd.Flags().Var(setting{&c.signer.KeyFile}, "key", "require a signature by the cosign public key in `FILE`")
	cmd.Flags().Var(setting{&c.signer.Issuer}, "issuer", "require a keyless signature from this issuer's `URL`")
	cmd.Flags().Var(setting{&c.signer.Identity}, "identity", "with --issuer, the exact `IDENTITY` that signed")
	return cmd
}

func (c *addCommand) run(cmd *cobra.Command, name, from string) error {
	source, err := origin.Parse(from)
	if err != nil {
		return fmt.Errorf("the source: %w", err)
	}
	project, err := openProject(cmd, &c.flags, true)
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	candidate, err := vetModule(ctx, c.ui, project, name, func(v install.Vetter) (*install.Candidate, error) {
		return project.NewTool(ctx, v, name, source, c.signer)
	})
	if err != nil {
		return err
	}
	report := *candidate.Report
	report.Config = "" // the entry takes its place
	c.ui.printf("%s\n", report.Text())
	if old, locked := project.Lock[name]; locked && old.Digest != candidate.Entry.Digest {
		c.ui.printf("This replaces another module named %s in the lock, for every config in that folder.\n", name)
	}
	if err := c.ui.flush(); err != nil {
		return err
	}
	if err := project.Add(ctx, candidate); err != nil {
		return err
	}
	signature := candidate.Entry.Signer.String()
	if c.signer == (origin.Signer{}) {
		signature += ": with no signer given, nothing shows who published it"
	}
	c.ui.printf("The module is %s.\nAdded %s to %s and %s, with nothing granted.\n",
		text.Printable(signature), name, text.Printable(project.ConfigFile), text.Printable(lockfile.Path(project.ConfigFile)))
	return c.ui.flush()
}

func addConfigFlag(cmd *cobra.Command, f *config.Flags, usage string) {
	cmd.Flags().SortFlags = false
	cmd.Flags().Var(setting{&f.Config}, "config", usage+" (default $"+config.EnvFile+")")
}

func openProject(cmd *cobra.Command, f *config.Flags, mayCreate bool) (*install.Project, error) {
	if f.ConfigFile() == "" {
		return nil, usageError(cmd, "; add --config wasmtool.yaml, or set $"+config.EnvFile, "%s needs a config", cmd.Name())
	}
	return install.Open(f.ConfigFile(), mayCreate)
}

// vetModule lends vet a client and a registry, and gives up if the user interrupts.
func vetModule(ctx context.Context, ui *console, project *install.Project, name string, vet func(install.Vetter) (*install.Candidate, error)) (*install.Candidate, error) {
	base, err := newBareRegistry(project.Config.Engine)
	if err != nil {
		return nil, err
	}
	ui.showStatus("fetching " + name)
	defer ui.hideStatus()
	return interruptible(ctx, func() (*install.Candidate, error) {
		defer func() { _ = base.Close() }()
		return vet(install.Vetter{Client: (&fetcher{ui}).client(), Base: base})
	})
}
