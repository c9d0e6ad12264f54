package main

import (
	"context"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/catalog/postgres"
)

// openDatabase says on standard error why reads fail, which a caller is not
// told, and when they work again.
func openDatabase(ctx context.Context, ui *console, url string) (catalog.Reader, error) {
	ui.showStatus("connecting to PostgreSQL")
	defer ui.hideStatus()
	database, err := postgres.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	database.OnOutage(func(reason error) {
		if reason != nil {
			ui.say("wasmtool: warning: " + reason.Error())
		} else {
			ui.say("wasmtool: the PostgreSQL catalog answers again")
		}
	})
	return database, nil
}
