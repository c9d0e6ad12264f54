package main

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/capability/kv"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/internal/config/reload"
	"github.com/wasmtool/wasmtool/internal/suggest"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/registry"
)

// completionTime is how long a press of Tab may wait for a module.
const completionTime = 3 * time.Second

func newCompletionCommand() *cobra.Command {
	generators := map[string]func(*cobra.Command, io.Writer) error{
		"bash":       func(root *cobra.Command, w io.Writer) error { return root.GenBashCompletionV2(w, true) },
		"fish":       func(root *cobra.Command, w io.Writer) error { return root.GenFishCompletion(w, true) },
		"powershell": (*cobra.Command).GenPowerShellCompletionWithDesc,
		"zsh":        (*cobra.Command).GenZshCompletion,
	}
	shells := slices.Sorted(maps.Keys(generators))
	return &cobra.Command{
		Use:   "completion " + strings.Join(shells, "|"),
		Short: "Print a script that completes commands, tools and arguments",
		Example: `  source <(wasmtool completion bash)
  source <(wasmtool completion zsh)
  wasmtool completion fish | source
  wasmtool completion powershell | Out-String | Invoke-Expression`,
		ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			shell := strings.Join(args, " ")
			if generate := generators[shell]; generate != nil {
				return generate(cmd.Root(), cmd.OutOrStdout())
			}
			return usageError(cmd, suggest.Hint(shell, shells), "completion needs one of %s", strings.Join(shells, ", "))
		},
	}
}

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err) // there is no such flag
	}
}

// unreadCatalog makes the catalog's tool exist without the wait for its file.
// Describing a tool never reads the catalog.
type unreadCatalog struct{ catalog.Reader }

// unusedState spares a completion, which calls no tool, a connection to the database.
type unusedState struct{ registry.Ledger }

func (unusedState) Functions(kv.Options) capability.Set { return nil }
func (unusedState) Close() error                        { return nil }

// candidates runs find on the registry that the flags typed so far describe,
// and keeps what begins with the word being typed.
func candidates(cmd *cobra.Command, flags *config.Flags, typed string, find func(context.Context, *registry.Registry) []string) []string {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTime)
	defer cancel()
	once := *flags
	once.Modules, once.Allow = slices.Compact(slices.Sorted(slices.Values(flags.Modules))), nil // cobra parses the flags twice
	h, err := openHost(ctx, reload.Source{Flags: once, Wiring: config.Wiring{
		Engine:  selectEngine,
		Catalog: func(context.Context, string) (catalog.Reader, error) { return unreadCatalog{}, nil },
		State:   func(context.Context, string) (config.State, error) { return unusedState{}, nil },
	}})
	if err != nil {
		return nil
	}
	defer h.release(ctx)
	return slices.DeleteFunc(find(ctx, h.Registry), func(candidate string) bool {
		word, _, _ := strings.Cut(candidate, "\t")
		return !strings.HasPrefix(word, typed) || strings.ContainsFunc(word, meansSomethingToShells)
	})
}

// meansSomethingToShells keeps a module's choice of names off the command line.
func meansSomethingToShells(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-=/", r)
}

func completeTools(flags *config.Flags) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return candidates(cmd, flags, typed, func(_ context.Context, reg *registry.Registry) []string { return reg.Tools() }), cobra.ShellCompDirectiveNoFileComp
	}
}

// completeUses offers tools until one is typed out, so that it loads one module at most.
func completeUses(flags *config.Flags) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		parts := strings.SplitN(typed, ".", 3)
		if len(parts) < 3 {
			return candidates(cmd, flags, typed, toolPrefixes), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
		}
		return candidates(cmd, flags, typed, func(ctx context.Context, reg *registry.Registry) (found []string) {
			info, _ := reg.Describe(ctx, parts[1]) // what does not load offers nothing
			for _, op := range info.Operations {
				found = append(found, text.Printable(op.Uses)+"\t"+text.Clip(oneLine(op.Description), 80))
			}
			return found
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

func toolPrefixes(_ context.Context, reg *registry.Registry) (found []string) {
	for _, name := range reg.Tools() {
		found = append(found, "tool."+name+".")
	}
	return found
}

func completeArgument(flags *config.Flags) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return candidates(cmd, flags, typed, func(ctx context.Context, reg *registry.Registry) (found []string) {
			tool, operation, _ := registry.ParseUses(args[0])
			if input, _ := inputSchema(ctx, reg, tool, operation); input != nil {
				for _, name := range input.Properties() {
					found = append(found, text.Printable(name)+"=")
				}
			}
			return found
		}), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
}
