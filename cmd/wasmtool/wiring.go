package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/registry"
)

// newWiring returns this build's engines, catalogs, state and fetcher.
func newWiring(ui *console) config.Wiring {
	return config.Wiring{
		Engine:           selectEngine,
		Fetcher:          &fetcher{ui},
		AnnounceDownload: func(message string) { ui.say("wasmtool: " + message) },
		State:            func(ctx context.Context, url string) (config.State, error) { return openState(ctx, ui, url) },
		Catalog: func(ctx context.Context, source string) (catalog.Reader, error) {
			if config.IsDatabaseURL(source) {
				return openDatabase(ctx, ui, source)
			}
			return loadCatalog(ctx, ui, source)
		},
	}
}

func selectEngine(name string) (registry.Engine, error) {
	if name == "wasmtime" {
		return wasmtimeEngine()
	}
	return defaultEngine, nil
}

func loadCatalog(ctx context.Context, ui *console, path string) (catalog.Reader, error) {
	label := "loading " + filepath.Base(path)
	ui.showStatus(label)
	defer ui.hideStatus()
	index, err := catalog.Load(ctx, path, catalog.WithProgress(func(read, total int64) {
		if total > 0 {
			ui.showStatus(fmt.Sprintf("%s: %d%%", label, 100*read/total))
		}
	}))
	if err != nil {
		return nil, err
	}
	return index, nil
}
