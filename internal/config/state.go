package config

import (
	"context"
	"errors"
	"io"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/capability/kv"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
	"github.com/wasmtool/wasmtool/registry"
)

// keyStore is the key-value store, in a file or in a database.
type keyStore interface {
	Functions(kv.Options) capability.Set
	io.Closer
}

// State is the key-value store and callers' spend, in a database that replicas share.
type State interface {
	keyStore
	registry.Ledger
}

// stateURL never repeats the value, which may hold a password.
var stateURL = yamlnode.Scalar(func(s string) (string, error) {
	if !IsDatabaseURL(s) {
		return "", errors.New("it is not a URL that begins with postgres:// or postgresql://; to keep the store in a file, remove state, and set its folder with $" + EnvState)
	}
	return s, nil
})

// openState connects to the config's database, if it has one.
func (s *Setup) openState(ctx context.Context, c *Config, wiring Wiring) error {
	if c.State == "" {
		return nil
	}
	state, err := wiring.State(ctx, c.State)
	if err != nil {
		return err
	}
	s.store, s.Options.Ledger = state, state
	s.closers = append(s.closers, state)
	return nil
}
