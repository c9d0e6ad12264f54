package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/internal/modulefile"
	"github.com/wasmtool/wasmtool/internal/origin"
	"github.com/wasmtool/wasmtool/internal/remote"
)

func newPushCommand(ui *console) *cobra.Command {
	return &cobra.Command{
		Use:   "push FILE oci://HOST/REPO:TAG",
		Short: "Upload a module to an OCI registry",
		Long: `Upload a module or a component to an OCI registry, and print its reference
with the digest. The login is the one that docker login saved.`,
		Example: "  wasmtool push weather.wasm oci://registry.example.com/acme/weather:1.2",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return usageError(cmd, "", "push takes two arguments, a module and where to put it, but got %d", len(args))
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions([]string{"wasm"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              func(cmd *cobra.Command, args []string) error { return push(cmd.Context(), ui, args[0], args[1]) },
	}
}

func push(ctx context.Context, ui *console, path, reference string) error {
	target, err := origin.Parse(reference)
	if !origin.IsRemote(reference) {
		return remote.ErrNoTag
	} else if err != nil {
		return fmt.Errorf("where to push: %w", err)
	}
	binary, err := modulefile.Read(path, maxInspected)
	if err != nil {
		return err
	}
	ui.showStatus("pushing " + path)
	digest, err := new(remote.Client).Push(ctx, binary, target)
	ui.hideStatus()
	if err != nil {
		return err
	}
	ui.printf("%s\n", target.At(digest).Text())
	return ui.flush()
}
