package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/internal/config/modulestore"
	"github.com/wasmtool/wasmtool/internal/sandbox/cache"
	"github.com/wasmtool/wasmtool/internal/text"
)

func newCacheCommand(ui *console) *cobra.Command {
	var asJSON bool
	command := func(use, short string, run func(ui *console, usage cacheUsage, asJSON bool) error) *cobra.Command {
		return &cobra.Command{
			Use:               use,
			Short:             short,
			Args:              noArguments,
			ValidArgsFunction: cobra.NoFileCompletions,
			RunE: func(*cobra.Command, []string) error {
				usage, err := measureCache()
				if err != nil {
					return err
				}
				return run(ui, usage, asJSON)
			},
		}
	}
	cmd := command("cache", "Show or clear the cache of compiled code and fetched modules", showCache)
	cmd.Long = `Show or clear the cache of compiled code and fetched modules.

It lies in $WASMTOOL_CACHE, or else in your cache folder. After it is cleared, a
module is compiled again when it is next used, and a remote one is fetched again.`
	cmd.Example = "  wasmtool cache\n  wasmtool cache size --json\n  wasmtool cache clear"
	cmd.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(
		command("size", "Show where the cache is and how much it holds", showCache),
		command("clear", "Remove all compiled code and fetched modules, and report what that was", clearCache),
	)
	return cmd
}

type cacheUsage struct {
	Dir      string `json:"dir"`
	Entries  int    `json:"entries"`
	Bytes    int64  `json:"bytes"`
	MaxBytes int64  `json:"maxBytes"`
	// Fetched lists what came over the network. The figures above do not count it.
	Fetched []modulestore.Note `json:"fetched,omitempty"`
	store   modulestore.Store
}

func measureCache() (usage cacheUsage, err error) {
	usage.MaxBytes = cache.MaxBytes
	if usage.Dir, err = cache.DefaultDir(); err != nil {
		return usage, fmt.Errorf("there is no cache folder (%w); set WASMTOOL_CACHE to have one", err)
	}
	usage.store = modulestore.In(usage.Dir)
	if usage.Entries, usage.Bytes, err = cache.Usage(usage.Dir); err == nil {
		usage.Fetched, err = usage.store.List()
	}
	if err != nil {
		return usage, fmt.Errorf("reading the cache %s: %w", usage.Dir, err)
	}
	return usage, nil
}

func (u cacheUsage) String() string {
	noun := "entries"
	if u.Entries == 1 {
		noun = "entry"
	}
	return fmt.Sprintf("%s in %d %s", text.Size(u.Bytes), u.Entries, noun)
}

func (u cacheUsage) printFetched(ui *console, heading string) {
	if len(u.Fetched) > 0 {
		ui.printf("%s\n", heading)
	}
	for _, module := range u.Fetched {
		ui.printf("  %10s  %s\n", text.Size(module.Bytes), text.Printable(module.Source))
	}
}

func showCache(ui *console, usage cacheUsage, asJSON bool) error {
	if asJSON {
		return ui.printValue(usage)
	}
	ui.printf("%s: %s (at most %s)\n", text.Printable(usage.Dir), usage, text.Size(usage.MaxBytes))
	usage.printFetched(ui, "It also holds these fetched modules:")
	return ui.flush()
}

func clearCache(ui *console, usage cacheUsage, asJSON bool) error {
	if err := errors.Join(cache.Clear(usage.Dir), usage.store.Clear()); err != nil {
		return fmt.Errorf("clearing the cache: %w", err)
	}
	if asJSON {
		return ui.printValue(usage)
	}
	ui.printf("%s: removed %s\n", text.Printable(usage.Dir), usage)
	usage.printFetched(ui, "These will be fetched again, at first use or by wasmtool pull:")
	return ui.flush()
}
