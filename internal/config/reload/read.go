package reload

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/modulefile"
	"github.com/wasmtool/wasmtool/registry"
)

// read returns a generation of the files as they are, without its registry.
func (l *loader) read(ctx context.Context, setup *sharedSetup) (_ *generation, err error) {
	next := &generation{setup: setup}
	if next.catalog.content = setup.Options.Catalog; setup.CatalogFile != "" {
		if next.catalog, err = l.readCatalog(ctx, setup.CatalogFile); err != nil {
			return nil, err
		}
	}
	if !l.source.LazyModules {
		opts := next.options() // with the catalog, which a role or a grant may name
		next.modules, err = l.readModules(&opts)
	}
	return next, err
}

// readModules reads the module file of each tool that has one. A fetched module is
// neither read nor watched: it changes only with the config or the lock.
func (l *loader) readModules(opts *registry.Options) (map[string]loadedFile[*keptModule], error) {
	// A registry checks that no tool can write to a module file. The one that
	// serves gets bytes in place of paths, so a throwaway one does that check.
	checked, err := registry.New(*opts)
	if err != nil {
		return nil, err
	}
	_ = checked.Close() // it has loaded nothing

	type source struct {
		path  string
		limit int64
	}
	modules, read := map[string]loadedFile[*keptModule]{}, map[source]loadedFile[*keptModule]{} // tools may share a file
	for name, spec := range opts.Tools {
		if spec.ModuleFile == "" || spec.Supplier != nil {
			continue
		}
		from := source{spec.ModuleFile, registry.Limits{Module: cmp.Or(spec.Limits.Module, opts.Limits.Module)}.WithDefaults().Module}
		if _, done := read[from]; !done {
			read[from] = readModule(from.path, from.limit, l.old.modules[name])
		}
		modules[name] = read[from]
	}
	return modules, nil
}

// readModule leaves the content out if it cannot be read. The registry then
// tries the file itself, and says what is wrong.
func readModule(path string, limit int64, last loadedFile[*keptModule]) loadedFile[*keptModule] {
	module := loadedFile[*keptModule]{path: path, version: statFile(path), parts: fileVersions{}}
	for _, part := range modulefile.Files(path)[1:] {
		module.parts[part] = statFile(part)
	}
	if last.content != nil && last.path == path && last.version.equal(module.version) && maps.EqualFunc(last.parts, module.parts, fileVersion.equal) {
		return last
	}
	binary, _ := modulefile.Read(path, limit)
	if module.content = keepModule(binary); module.content.equal(last.content) {
		module.content = last.content // one copy is enough
	}
	return module
}

// readCatalog reads a file only if it changed, and falls back on its last good version.
func (l *loader) readCatalog(ctx context.Context, path string) (file loadedFile[catalog.Reader], err error) {
	if file, read := l.catalogs[path]; read {
		return file, nil
	}
	file = loadedFile[catalog.Reader]{path: path, version: statFile(path)}
	if last := l.old.catalog; last.path != path {
		file.content, err = l.source.Wiring.Catalog(ctx, path)
	} else if last.version.equal(file.version) {
		file = last
	} else if file.content, err = l.rereadCatalog(ctx, file); err != nil {
		l.refused = append(l.refused, err)
		file, err = last, nil
	}
	if err == nil {
		l.catalogs[path] = file
	}
	return file, err
}

// rereadCatalog reads a catalog that changed, and refuses one that is still being written.
func (l *loader) rereadCatalog(ctx context.Context, file loadedFile[catalog.Reader]) (catalog.Reader, error) {
	if err := file.version.checkReadable(); err != nil {
		return nil, fmt.Errorf("catalog %s: %w", file.path, err)
	}
	reader, err := l.source.Wiring.Catalog(ctx, file.path)
	// After a rename the file that was open is still whole.
	if after := statFile(file.path); err == nil && os.SameFile(after.info, file.version.info) && !after.equal(file.version) {
		return nil, fmt.Errorf("catalog %s: %w", file.path, errChangedWhileRead)
	}
	return reader, err
}
