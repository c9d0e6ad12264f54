// Package config runs the tools of a wasmtool.yaml in your own program, as the
// wasmtool command does.
//
// [Open] reads the file and returns a [Host]. The host owns a
// [registry.Registry] and all that stands behind the tools' grants: the catalog,
// the key-value store and HTTP connections.
//
//	host, err := config.Open(ctx, "wasmtool.yaml", config.Options{})
//	if err != nil { ... }
//	defer host.Close()
//	host.Watch(ctx, nil) // optional: follow changes to the files
//	res, err := host.Call(ctx, registry.ToolCallRequest{Uses: "tool.notes.search"})
//
// # Checks
//
// Open refuses a grant through which a tool could read a secret or the key-value
// store, or change the config, its lock, a module, the catalog or a certificate.
// Every reload is checked likewise, and so is whatever [Options.Adjust] adds.
//
// # Reloading
//
// A registry never changes. After [Host.Watch], a change to a file makes a new
// registry, which is loaded before it takes over. Calls in flight finish on the
// old one, and the host then closes it. A broken file is reported, and its last
// good version stays in use.
//
// # Dependencies
//
// This package needs no cgo, no database driver and no registry client. For a config
// that says engine: wasmtime, has its catalog or state in PostgreSQL, has oidc, or has
// modules that are yet to be fetched, supply that part in [Options].
package config

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"

	"github.com/wasmtool/wasmtool/catalog"
	internal "github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/internal/config/reload"
	"github.com/wasmtool/wasmtool/registry"
)

// Options holds what a config file cannot say. The zero value suits any config
// that uses the default engine and no database. Later releases may add fields.
type Options struct {
	// Adjust may change the registry's options, for instance to add an audit
	// logger, steps, host functions or further tools. It is called by Open, and
	// again whenever a reload reads the config, each time with new options whose
	// Tools map is not nil. Calls to it never overlap. An error fails Open, or
	// refuses that reload.
	//
	// It may not replace a catalog that the config reads from a file.
	Adjust func(*registry.Options) error

	// Engines holds the engines that the config's engine key may name, beside the
	// built-in "wazero": {"wasmtime": wasmtime.Engine()}.
	Engines map[string]registry.Engine

	// DatabaseCatalog opens a catalog that the config gives as a postgres:// URL,
	// usually by calling Open of package catalog/postgres. It is called whenever
	// the config is read. If the reader is an [io.Closer], the host closes it
	// when no registry uses it any more.
	DatabaseCatalog func(ctx context.Context, url string) (catalog.Reader, error)

	// DatabaseState opens the database of the config's state key, usually by calling
	// Open of package state/postgres. It is called whenever the config is read, and
	// the host closes the result when no registry uses it any more.
	DatabaseState func(ctx context.Context, url string) (State, error)

	// Fetcher downloads the oci:// and https:// modules that are not yet on this
	// machine, each at its first use: &remote.Fetcher{}, of package config/remote.
	// Without one, only those that were fetched before run.
	Fetcher Fetcher

	// Verifier checks the JWTs of the provider under the config's oidc key:
	// &oidc.Verifier{}, of package config/oidc.
	Verifier Verifier

	// Interpreter is the JavaScript interpreter for tools of type code, as package
	// codemode describes it. Without it, the local copy that the config or
	// $WASMTOOL_QUICKJS names is used. Failing that, it is fetched from npm's registry
	// and kept in the cache, with a line to [log/slog.Default].
	Interpreter []byte

	// OnReload hears what [Host.Watch] does: nil after a new registry has taken
	// over, and the reason, once, for each change that is refused. Calls to it
	// never overlap. If it is nil, both are logged to [log/slog.Default].
	OnReload func(error)
}

// Fetcher downloads modules. It is used from several goroutines at once.
type Fetcher interface {
	// Fetch returns the module at source, and refuses one of more than limit bytes.
	// Source is an https:// URL, or an oci:// reference with the locked digest. The
	// host checks the result against the module's SHA-256 in the lock or the config.
	Fetch(ctx context.Context, source string, limit int64) ([]byte, error)
}

// Verifier checks JWTs. It is used from several goroutines at once.
type Verifier interface {
	// Verify returns the claims of a token that the issuer signed for the audience, and
	// that has not expired. Its errors are those of [registry.Login.Authenticate].
	Verify(ctx context.Context, issuer, audience, token string) (claims json.RawMessage, err error)
}

// Open reads the config at path, with the modules and the catalog that it names.
// Relative paths in the file start from its directory. Nothing is compiled yet,
// and a module that will not load fails only its own calls.
//
// The context bounds the opening alone. The caller must close the host.
func Open(ctx context.Context, path string, opts Options) (*Host, error) {
	if path == "" {
		return nil, errors.New("config: the path is empty; name a file, such as wasmtool.yaml")
	}
	opts.Engines = maps.Clone(opts.Engines)
	host, err := reload.Open(ctx, reload.Source{
		Flags: internal.Flags{Config: path},
		Wiring: internal.Wiring{
			Engine: opts.engine, Catalog: opts.openCatalog, State: opts.openState, Fetcher: opts.Fetcher,
			Login: true, Verifier: opts.Verifier,
			Interpreter: opts.Interpreter, AnnounceDownload: func(message string) { slog.Info(message) },
		},
		Adjust: opts.adjust,
	})
	if err != nil {
		return nil, err
	}
	return &Host{host: host, onReload: opts.OnReload}, nil
}

func (o *Options) adjust(setup *internal.Setup) error {
	if o.Adjust == nil {
		return nil
	}
	return o.Adjust(&setup.Options)
}

func (o *Options) engine(name string) (registry.Engine, error) {
	engine := o.Engines[name]
	if engine == nil && name != internal.Engines[0] {
		return nil, fmt.Errorf("the config asks for the engine %s, which this program does not supply; remove the engine key, or set config.Options.Engines[%[1]q] to the Engine() of package runtime/%[1]s", name)
	}
	return engine, nil
}

func (o *Options) openCatalog(ctx context.Context, source string) (catalog.Reader, error) {
	switch {
	case !internal.IsDatabaseURL(source):
		return catalog.Load(ctx, source)
	case o.DatabaseCatalog == nil: // the URL is not shown, since it may hold a password
		return nil, errors.New("the config's catalog is in PostgreSQL, which this program cannot open; name a catalog file, or set config.Options.DatabaseCatalog to a function that calls Open of package catalog/postgres")
	}
	return o.DatabaseCatalog(ctx, source)
}
