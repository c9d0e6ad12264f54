package main

import (
	"context"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/catalog/postgres"
	"github.com/wasmtool/wasmtool/internal/config"
	statedb "github.com/wasmtool/wasmtool/state/postgres"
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
	database.OnOutage(announceOutages(ui, "the PostgreSQL catalog"))
	return database, nil
}

// openState is openDatabase for the key-value store and spend.
func openState(ctx context.Context, ui *console, url string) (config.State, error) {
	ui.showStatus("connecting to PostgreSQL")
	defer ui.hideStatus()
	state, err := statedb.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	state.OnOutage(announceOutages(ui, "the PostgreSQL state"))
	return state, nil
}

func announceOutages(ui *console, name string) func(error) {
	return func(reason error) {
		if reason != nil {
			ui.say("wasmtool: warning: " + reason.Error())
		} else {
			ui.say("wasmtool: " + name + " answers again")
		}
	}
}
