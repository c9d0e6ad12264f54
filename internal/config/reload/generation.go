package reload

import (
	"cmp"
	"context"
	"errors"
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

// sharedSetup is one reading of the config, with the key-value store and the
// connections that it opened. A new module or catalog does not need a new setup,
// so several generations may share one. The last to release it closes it.
type sharedSetup struct {
	*config.Setup
	configFiles fileVersions // the config, and the secrets and certificates that it names
	refs        atomic.Int32
}

func (s *sharedSetup) release() error {
	if s.refs.Add(-1) > 0 {
		return nil
	}
	return s.Close()
}

// loadedFile is what was read from a file, and the version that it was read from.
type loadedFile[T any] struct {
	path    string
	version fileVersion
	parts   fileVersions // of the other files that a manifest names
	content T
}

// generation is one registry with all that it was made from. Keeping the modules
// and the catalog lets the next generation reuse those that did not change, and
// fall back on those that were replaced by broken files.
type generation struct {
	setup    *sharedSetup
	modules  map[string]loadedFile[*keptModule] // by tool; without content if the file could not be read
	catalog  loadedFile[catalog.Reader]         // without a path unless it came from a file
	registry *registry.Registry
	usage    *registry.Usage // callers' rates and spend, which outlast every reload
	kept     []string        // the tools that it shares with the generation before, sorted
}

// versions returns every file that the generation was made from.
func (g *generation) versions() fileVersions {
	all := maps.Clone(g.setup.configFiles)
	for _, module := range g.modules {
		all[module.path] = module.version
		maps.Copy(all, module.parts)
	}
	if g.catalog.path != "" {
		all[g.catalog.path] = g.catalog.version
	}
	return all
}

// options returns the registry's options, in which each module that has been read is empty.
func (g *generation) options() registry.Options {
	opts := g.setup.Options
	opts.Tools, opts.Catalog = maps.Clone(opts.Tools), g.catalog.content
	for name, module := range g.modules {
		if spec := opts.Tools[name]; module.content != nil {
			spec.Module, spec.ModuleFile = []byte{}, ""
			opts.Tools[name] = spec
		}
	}
	return opts
}

// addModules gives each tool that is not kept its module as bytes, so that a later
// write to the file cannot reach a tool that has yet to load.
func (g *generation) addModules(tools map[string]registry.ToolSpec) {
	for name, module := range g.modules {
		if _, isKept := slices.BinarySearch(g.kept, name); !isKept && module.content != nil {
			spec := tools[name]
			spec.Module = module.content.binary()
			tools[name] = spec
		}
	}
}

// open makes the registry, derived from old's where it can be. If it succeeds,
// the caller must call close.
func (g *generation) open(old *generation) (err error) {
	opts := g.options()
	g.usage = cmp.Or(opts.Usage, old.usage, new(registry.Usage))
	opts.Usage = g.usage
	if old.registry != nil && sameRuntime(&opts, &old.setup.Options) {
		g.kept = g.unchangedTools(old)
		g.addModules(opts.Tools)
		g.registry, err = old.registry.Derive(opts, g.kept...)
	} else {
		g.addModules(opts.Tools)
		g.registry, err = registry.New(opts)
	}
	if err == nil {
		g.setup.refs.Add(1)
	}
	return err
}

// close waits for the calls in flight, and only then releases what they may use.
func (g *generation) close() error {
	return errors.Join(g.registry.Close(), g.setup.release())
}

// sameRuntime reports whether two registries can share a budget and compiled code.
func sameRuntime(a, b *registry.Options) bool {
	return a.Budget == b.Budget && reflect.TypeOf(a.Engine) == reflect.TypeOf(b.Engine)
}

// sameCatalog reports whether both generations read the very same catalog.
func (g *generation) sameCatalog(old *generation) bool {
	if g.setup == old.setup && g.catalog.path == "" {
		return true
	}
	// An embedder's own reader may be of a type on which == panics.
	reader := g.catalog.content
	return (reader == nil || reflect.ValueOf(reader).Comparable()) && reader == old.catalog.content
}

// unchangedTools lists the tools that can carry on from old, with their warm
// instances and, if they are stateful, their state.
func (g *generation) unchangedTools(old *generation) (names []string) {
	now, before := g.options(), old.options()
	if now.Limits != before.Limits {
		return nil
	}
	sameCatalog := g.sameCatalog(old)
	for _, name := range []string{rule.NativeTool, rule.CatalogTool} {
		if reflect.DeepEqual(now.Tools[name], before.Tools[name]) && (sameCatalog || name != rule.CatalogTool) {
			names = append(names, name)
		}
	}
	for name, spec := range now.Tools {
		if rule.IsBuiltIn(name) {
			continue
		}
		// A granted path may lead to another directory by now, so a new config opens it again.
		reopens := g.setup != old.setup && len(spec.Grants.Files) > 0 && !spec.Stateful
		// Host functions compare equal only within one setup, so a tool is never
		// kept past the store and the connections that its functions use.
		if !reopens && reflect.DeepEqual(spec, before.Tools[name]) && g.sameModule(old, name) && (sameCatalog || spec.Grants.Catalog == nil) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (g *generation) sameModule(old *generation, tool string) bool {
	return g.modules[tool].content.equal(old.modules[tool].content)
}

// sameAs reports whether serving g in place of old would change nothing.
func (g *generation) sameAs(old *generation) bool {
	sameModule := func(a, b loadedFile[*keptModule]) bool { return a.content.equal(b.content) }
	return g.setup == old.setup && g.sameCatalog(old) && maps.EqualFunc(g.modules, old.modules, sameModule)
}

// brokenSince loads the tools that changed. It returns, by name, the errors of
// those that work in old and no longer do.
func (g *generation) brokenSince(ctx context.Context, old *generation) map[string]error {
	names := slices.DeleteFunc(g.toolNames(), func(name string) bool {
		_, isKept := slices.BinarySearch(g.kept, name)
		return isKept
	})
	failures := make([]error, len(names))
	var loading sync.WaitGroup
	for i, name := range names {
		loading.Go(func() { _, failures[i] = g.registry.Describe(ctx, name) })
	}
	loading.Wait()
	broken, before := map[string]error{}, old.toolNames()
	for i, name := range names {
		if _, existed := slices.BinarySearch(before, name); existed && failures[i] != nil {
			if _, err := old.registry.Describe(ctx, name); err == nil {
				broken[name] = failures[i]
			}
		}
	}
	return broken
}
