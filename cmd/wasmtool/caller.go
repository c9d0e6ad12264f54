package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/internal/config/reload"
)

// callerFlag is the name of the configured caller that a command acts as, or "".
type callerFlag string

func (f *callerFlag) addTo(cmd *cobra.Command) {
	cmd.Flags().Var(setting{(*string)(f)}, "caller", "act as the caller with this `NAME` in the config")
	completeFlag(cmd, "caller", cobra.NoFileCompletions)
}

// apply returns the context in which to call and list.
func (f callerFlag) apply(ctx context.Context, host *reload.Host) (context.Context, error) {
	if f == "" {
		return ctx, nil
	}
	ctx, err := host.AsCaller(ctx, string(f))
	if err != nil {
		return nil, fmt.Errorf("--caller: %w", err)
	}
	return ctx, nil
}
