package config

import (
	"context"
	"errors"
	"io"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/capability/kv"
	internal "github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/registry"
)

// State is the key-value store and callers' spend, in a database that replicas
// share. Open of package state/postgres returns one.
type State interface {
	// Functions returns the host functions for one tool's kv grant.
	Functions(kv.Options) capability.Set
	registry.Ledger
	io.Closer
}

func (o *Options) openState(ctx context.Context, url string) (internal.State, error) {
	if o.DatabaseState == nil {
		return nil, errors.New("the config's state is in PostgreSQL, which this program cannot open; remove the state key, or set config.Options.DatabaseState to a function that calls Open of package state/postgres")
	}
	return o.DatabaseState(ctx, url)
}
