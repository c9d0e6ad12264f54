package reload

import (
	"bytes"
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/registry"
)

// sharedSetup is one reading of the config, whose stores and connections serve
// every generation until the config changes.
type sharedSetup struct {
	*config.Setup
	settings stamps // the config, and the secrets and certificates that it names
	users    atomic.Int32
}

func (s *sharedSetup) release() {
	if s.users.Add(-1) == 0 {
		_ = s.Close() // every call that used it has its answer
	}
}

// version is the content of a file, as it was when it had this stamp.
type version[T any] struct {
	path    string
	stamp   stamp
	content T
}

// generation is a registry with all that it was made from.
type generation struct {
	setup    *sharedSetup
	modules  map[string]version[[]byte] // by tool; without content if the file could not be read
	catalog  version[catalog.Reader]    // without a path if it is a database
	registry *registry.Registry
	kept     []string // the tools that it shares with the one before
}

func (g *generation) stamps() stamps {
	all := maps.Clone(g.setup.settings)
	for _, module := range g.modules {
		all[module.path] = module.stamp
	}
	if g.catalog.path != "" {
		all[g.catalog.path] = g.catalog.stamp
	}
	return all
}

// options gives each module as bytes, so that a later write to its file cannot
// reach a tool that has yet to load.
func (g *generation) options() registry.Options {
	opts := g.setup.Options
	opts.Tools, opts.Catalog = maps.Clone(opts.Tools), g.catalog.content
	for name, module := range g.modules {
		if spec := opts.Tools[name]; module.content != nil {
			spec.Module, spec.ModuleFile = module.content, ""
			opts.Tools[name] = spec
		}
	}
	return opts
}

// open makes the registry, which close must follow.
func (g *generation) open(old *generation) (err error) {
	opts := g.options()
	if old.registry != nil && sameRuntime(&opts, &old.setup.Options) {
		g.kept = g.unchangedTools(old)
		g.registry, err = old.registry.Derive(opts, g.kept...)
	} else {
		g.registry, err = registry.New(opts)
	}
	if err == nil {
		g.setup.users.Add(1)
	}
	return err
}

func (g *generation) close() {
	_ = g.registry.Close() // every call has its answer
	g.setup.release()
}

func sameRuntime(a, b *registry.Options) bool {
	return a.Budget == b.Budget && reflect.TypeOf(a.Engine) == reflect.TypeOf(b.Engine)
}

func (g *generation) unchangedTools(old *generation) (names []string) {
	now, before := g.options(), old.options()
	if now.Limits != before.Limits {
		return nil
	}
	sameCatalog := now.Catalog == before.Catalog
	if names = []string{rule.NativeTool}; sameCatalog {
		names = append(names, rule.CatalogTool)
	}
	for name, spec := range now.Tools {
		// A folder's path may have come to mean another, so a new config opens it again.
		reopens := g.setup != old.setup && len(spec.Grants.Files) > 0 && !spec.Stateful
		// Host functions are equal only within one setup, so no tool outlives its own.
		if !reopens && reflect.DeepEqual(spec, before.Tools[name]) && (sameCatalog || spec.Grants.Catalog == nil) {
			names = append(names, name)
		}
	}
	return names
}

func (g *generation) sameAs(old *generation) bool {
	sameModule := func(a, b version[[]byte]) bool { return bytes.Equal(a.content, b.content) }
	return g.setup == old.setup && g.catalog.content == old.catalog.content && maps.EqualFunc(g.modules, old.modules, sameModule)
}

// brokenSince loads the tools that changed, and returns why those fail that work in old.
func (g *generation) brokenSince(ctx context.Context, old *generation) map[string]error {
	names := slices.DeleteFunc(g.registry.Tools(), func(name string) bool { return slices.Contains(g.kept, name) })
	failures := make([]error, len(names))
	var loading sync.WaitGroup
	for i, name := range names {
		loading.Go(func() { _, failures[i] = g.registry.Describe(ctx, name) })
	}
	loading.Wait()
	broken := map[string]error{}
	for i, name := range names {
		if failures[i] != nil && slices.Contains(old.registry.Tools(), name) {
			if _, err := old.registry.Describe(ctx, name); err == nil {
				broken[name] = failures[i]
			}
		}
	}
	return broken
}
