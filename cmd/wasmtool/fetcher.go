package main

import (
	"context"
	"fmt"

	"github.com/wasmtool/wasmtool/internal/remote"
	"github.com/wasmtool/wasmtool/internal/text"
)

// fetcher downloads modules, and shows its progress on a terminal.
type fetcher struct{ ui *console }

func (f *fetcher) Fetch(ctx context.Context, source string, limit int64) ([]byte, error) {
	f.ui.showStatus("fetching a module")
	defer f.ui.hideStatus()
	return f.client().Fetch(ctx, source, limit)
}

func (f *fetcher) client() *remote.Client {
	return &remote.Client{Progress: func(source string, done, total int64) {
		amount := text.Size(done)
		if total > 0 {
			amount = fmt.Sprintf("%d%% of %s", 100*done/total, text.Size(total))
		}
		f.ui.showStatus("fetching " + amount + " from " + source)
	}}
}
