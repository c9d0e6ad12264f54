package reload

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/internal/modulefile"
)

// loader is one attempt to make a generation from the files as they are now. It
// is used once, by one goroutine, and leaves the old generation as it is.
type loader struct {
	source   Source
	old      *generation                           // empty for the first load
	before   fileVersions                          // the watched files, as they were when the attempt began
	catalogs map[string]loadedFile[catalog.Reader] // by path, so that none is read twice
	refused  []error                               // why each refused change was refused
}

func newLoader(source Source, old *generation, before fileVersions) *loader {
	return &loader{source: source, old: old, before: before, catalogs: map[string]loadedFile[catalog.Reader]{}}
}

// first returns the first generation. Unlike a later one it compiles nothing,
// since there is no better version of a broken module to fall back on.
func (l *loader) first(ctx context.Context) (*generation, error) {
	setup, err := l.build(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = setup.release() }() // it closes only if no call has used it
	if len(setup.LoginFaults) > 0 {
		return nil, fmt.Errorf("config %s: %w", setup.ConfigFile, setup.LoginFaults[0])
	}
	first, err := l.read(ctx, setup)
	if err != nil {
		return nil, err
	}
	return first, first.open(l.old)
}

// next returns the next generation, or nil. A config that is refused does not
// hold up a new module or catalog, nor the other way round.
func (l *loader) next(ctx context.Context) *generation {
	if configFiles := l.old.setup.configFiles; !configFiles.restat().equal(configFiles) {
		l.old.setup.RereadTokens()
		next, err := l.reconfigure(ctx)
		if err == nil {
			l.refused = append(l.refused, next.setup.LoginFaults...)
			return next
		}
		l.refused = append(append(l.refused, err), l.old.setup.LoginFaults...)
	}
	next, err := l.prepare(ctx, l.old.setup)
	if err != nil {
		l.refused = append(l.refused, err)
	}
	return next
}

// reconfigure returns a generation made from a new reading of the config.
func (l *loader) reconfigure(ctx context.Context) (*generation, error) {
	// An empty config is valid, but is also what a writer leaves for a moment.
	if path := l.old.setup.ConfigFile; path != "" {
		if err := l.before[path].checkReadable(); err != nil {
			return nil, fmt.Errorf("config %s: %w", path, err)
		}
	}
	setup, err := l.build(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = setup.release() }() // it closes only if no call has used it
	for path, before := range l.before {
		if after, isConfigFile := setup.configFiles[path]; isConfigFile && !after.equal(before) {
			return nil, fmt.Errorf("%s: %w", path, errChangedWhileRead)
		}
	}
	return l.prepare(ctx, setup)
}

// build reads the config. The caller must release the setup.
func (l *loader) build(ctx context.Context) (*sharedSetup, error) {
	wiring := l.source.Wiring
	wiring.Catalog = func(ctx context.Context, source string) (catalog.Reader, error) {
		if config.IsDatabaseURL(source) {
			return l.source.Wiring.Catalog(ctx, source)
		}
		file, err := l.readCatalog(ctx, source)
		return file.content, err
	}
	began := time.Now()
	built, err := config.Build(ctx, l.source.Flags, wiring)
	if err != nil {
		return nil, err
	}
	setup := &sharedSetup{Setup: built, configFiles: fileVersions{}}
	setup.refs.Store(1)
	if err = l.adjust(built); err == nil {
		err = built.CheckRoles()
	}
	if err != nil {
		_ = setup.release() // nothing has used it
		return nil, err
	}
	if l.old.setup != nil {
		built.KeepLogin(l.old.setup.Setup)
	}
	if built.CatalogFile != "" {
		built.Options.Catalog = nil // each generation holds its own, so a replaced one can be freed
	}
	for _, path := range built.Files() {
		now := statFile(path)
		if _, known := l.before[path]; !known && now.checkReadable() == nil && now.info.ModTime().After(began) {
			now = fileVersion{} // it may have changed since it was read, so read it again
		}
		setup.configFiles[path] = now
	}
	delete(setup.configFiles, built.CatalogFile)
	for _, spec := range built.Options.Tools {
		for _, path := range modulefile.Files(spec.ModuleFile) {
			delete(setup.configFiles, path)
		}
	}
	return setup, nil
}

// adjust lets the program change a new setup, and checks the result as it
// checked the config.
func (l *loader) adjust(setup *config.Setup) error {
	if l.source.Adjust == nil {
		return nil
	}
	loaded := setup.Options.Catalog
	if err := l.source.Adjust(setup); err != nil {
		return err
	}
	// The file's next version would silently take the replacement's place.
	if setup.CatalogFile != "" && setup.Options.Catalog != loaded {
		return fmt.Errorf("the catalog %s is named by the config, so Adjust may not replace it; remove catalog from the config to supply your own", setup.CatalogFile)
	}
	return setup.CheckGrants()
}

// prepare returns a generation whose changed tools have been loaded, and in which
// no broken file has taken the place of a good one.
func (l *loader) prepare(ctx context.Context, setup *sharedSetup) (*generation, error) {
	next, err := l.read(ctx, setup)
	if err != nil {
		return nil, err
	}
	for {
		if err := next.open(l.old); err != nil {
			return nil, err
		}
		again, err := l.fallBack(next, next.brokenSince(ctx, l.old))
		if !again && err == nil {
			return next, nil
		}
		// Closed only at the end, so that its good modules are not compiled again.
		failed := *next
		defer func() { _ = failed.close() }()
		if err != nil {
			return nil, err
		}
	}
}

// fallBack puts the last good modules back, under their new grants. It fails if
// the config asks for another file or digest, and so cannot be met.
func (l *loader) fallBack(next *generation, broken map[string]error) (changed bool, _ error) {
	for _, name := range slices.Sorted(maps.Keys(broken)) {
		now, good := next.modules[name], l.old.modules[name]
		problem := fmt.Errorf("tool %q: %w", name, broken[name])
		switch spec := next.setup.Options.Tools[name]; {
		case spec.Supplier != nil:
			if spec.ModuleFile != l.old.setup.Options.Tools[name].ModuleFile {
				return false, problem
			}
		case good.path != now.path:
			return false, problem
		case good.content != nil && !good.content.equal(now.content):
			l.refused = append(l.refused, problem)
			next.modules[name], changed = good, true
		case !now.content.matches(spec.SHA256):
			return false, problem
		}
		// Otherwise the tool stays broken: a module must not be able to keep a
		// grant by refusing to start without it.
	}
	return changed, nil
}
