package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/internal/config/reload"
	"github.com/wasmtool/wasmtool/registry"
)

// addHostFlags gives a command the flags that set up a registry.
func addHostFlags(cmd *cobra.Command, f *config.Flags) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(setting{&f.Catalog}, "catalog", "wire the pattern catalog in `FILE`, or at a postgres:// URL")
	flags.Var(setting{&f.Config}, "config", "read tools, grants and limits from `FILE` (default $"+config.EnvFile+")")
	flags.StringArrayVar(&f.Modules, "module", nil, "add a module as a tool: `NAME=FILE` (repeatable)")
	flags.StringArrayVar(&f.Allow, "allow", nil, "give one --module tool, or all, a `[NAME:]GRANT` (repeatable):\ncatalog, kv, tmp, http=HOST, fs=PATH:GUESTPATH[:rw], env=KEY=VALUE, env=KEY, tools=TOOL[.OPERATION]")
	flags.BoolVar(&f.Code, "code", false, "add the tool code, which runs a JavaScript script that may call all the others")
	flags.BoolVar(&f.CodeOnly, "code-only", false, "like --code, and offer no other tool")
	flags.BoolVar(&f.Offline, "offline", false, "fetch nothing: a remote module, or code mode, runs only if it was fetched before")
	flags.Var(setting{&f.Timeout}, "timeout", "limit each call to this `DURATION` (default 10s)")
	flags.Var(setting{&f.Memory}, "memory", "limit each call's memory to this `SIZE` (default 128MiB)")
	flags.Var(setting{&f.Fuel}, "fuel", "limit each call to `N` units of work (default unlimited)")
	flags.Var(setting{&f.Engine}, "engine", "run modules on this `ENGINE`: wazero (default) or wasmtime")
	completeFlag(cmd, "engine", cobra.FixedCompletions(config.Engines, cobra.ShellCompDirectiveNoFileComp))
	for _, name := range []string{"timeout", "memory", "fuel", "allow"} {
		completeFlag(cmd, name, cobra.NoFileCompletions)
	}
}

// setting is a flag that refuses an empty value. That is what an unset shell
// variable gives, and it would else mean another config, or no limit.
type setting struct{ value *string }

func (s setting) String() string { return *s.value }
func (s setting) Type() string   { return "string" }

func (s setting) Set(value string) error {
	if value == "" {
		return errors.New("it is empty; give it a value, or leave the flag out")
	}
	*s.value = value
	return nil
}

// host is the registry of a command that runs once and follows no changes.
type host struct {
	*registry.Registry
	owner *reload.Host
}

// openSource opens a config as the public package does, but with the command
// line laid over it, and gives up if the user interrupts.
func openSource(ctx context.Context, source reload.Source) (*reload.Host, error) {
	return interruptible(ctx, func() (*reload.Host, error) { return reload.Open(ctx, source) })
}

// openHost opens a source for one run, in which only the modules that are used are read.
func openHost(ctx context.Context, source reload.Source) (*host, error) {
	source.LazyModules = true
	owner, err := openSource(ctx, source)
	if err != nil {
		return nil, err
	}
	return &host{Registry: owner.Registry(), owner: owner}, nil
}

// release closes the registry and its grants, unless the user has asked to leave
// at once: a compile cannot be stopped, and Close would wait for it.
func (h *host) release(ctx context.Context) {
	if ctx.Err() == nil {
		_ = h.owner.Close() // every result is out already
	}
}

// inputLimits returns the limits that a tool's input is under.
func (h *host) inputLimits(tool string) registry.Limits {
	opts := h.owner.Options()
	own, shared := opts.Tools[tool].Limits, opts.Limits
	return registry.Limits{
		Input:      cmp.Or(own.Input, shared.Input),
		JSONDepth:  cmp.Or(own.JSONDepth, shared.JSONDepth),
		JSONValues: cmp.Or(own.JSONValues, shared.JSONValues),
	}.WithDefaults()
}
