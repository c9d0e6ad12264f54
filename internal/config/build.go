package config

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/wasmtool/wasmtool/capability/kv"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/config/lockfile"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
	"github.com/wasmtool/wasmtool/registry"
)

// EnvFile is the variable that names the config when no flag does. A config is
// never looked for: a folder that someone else wrote must not grant itself access.
const EnvFile = "WASMTOOL_CONFIG"

// Wiring supplies the parts that depend on how the program was built, and that
// would bring cgo or a database driver into this package.
type Wiring struct {
	// Engine returns the engine that has one of the names in [Engines].
	Engine func(name string) (registry.Engine, error)
	// Catalog opens a file, or a URL for which [IsDatabaseURL] holds.
	Catalog func(ctx context.Context, source string) (catalog.Reader, error)
	// State opens the database of the config's state key.
	State func(ctx context.Context, url string) (State, error)
	// Fetcher downloads remote modules. Without one, only those that are stored run.
	Fetcher Fetcher
	// Login is for a program that may serve HTTP. Without it no caller's token is read.
	Login bool
	// Verifier checks the tokens of the config's oidc provider.
	Verifier Verifier
	// Interpreter is code mode's, if the program has it.
	Interpreter []byte
	// AnnounceDownload hears that the interpreter is being fetched. Without it, that is not done.
	AnnounceDownload func(message string)
}

// Setup is the options for a registry, with the files that they came from and
// the resources behind their grants. Its owner closes it after the last registry
// that was made from it.
type Setup struct {
	Options     registry.Options
	ConfigFile  string            // "" if there is none
	CatalogFile string            // likewise, and for a database
	Callers     map[string]Caller // nil if the config has no such key
	// LoginFaults says who cannot log in. A reload reports them and goes ahead.
	LoginFaults []error

	tools     map[string]Tool // as the config and the flags gave them
	files     []hostFile      // those that a reload watches
	protected protected
	tokens    *callerTokens // nil without a login
	roleTools []yamlnode.Node
	store     keyStore
	closers   []io.Closer
}

// Build reads the config, lays the flags over it and opens the catalog. It
// changes nothing that it is given, so calling it again is a reload.
func Build(ctx context.Context, flags Flags, wiring Wiring) (*Setup, error) {
	s := &Setup{ConfigFile: flags.ConfigFile()}
	c := &Config{Tools: map[string]Tool{}}
	var err error
	if s.ConfigFile != "" {
		if c, err = Load(s.ConfigFile); err != nil {
			return nil, err
		}
	}
	// The files and secrets of a tool that a flag replaces stay protected, since
	// the next run may use them.
	replaceable, secrets := c.files(), c.secrets()
	if err := flags.apply(c); err != nil {
		return nil, err
	}
	if err := c.checkSharing(); err != nil {
		return nil, fmt.Errorf("config %s: %w", s.ConfigFile, err)
	}
	s.Callers, s.roleTools = c.Callers, c.mentions.tools
	if flags.Offline {
		wiring.Fetcher, wiring.AnnounceDownload = nil, nil
	}
	if err := c.resolveCodeOrRefuse(ctx, wiring); err != nil {
		return nil, err
	}
	if err := c.ResolveRemote(s.ConfigFile, wiring.Fetcher); err != nil {
		return nil, err
	}
	s.tools, s.CatalogFile = c.Tools, c.catalogFile()
	s.files = append(c.files(), hostFile{what: "the config", path: s.ConfigFile})
	if s.ConfigFile != "" && len(c.RemoteTools()) > 0 {
		s.files = append(s.files, hostFile{what: "the lock", path: lockfile.Path(s.ConfigFile)})
	}
	s.protected = protected{slices.Concat(replaceable, s.files, remoteFiles(s.ConfigFile), processFiles(len(secrets) > 0 || c.Callers != nil || c.provider != nil), c.storeFiles(), c.tokenFiles()), secrets}
	s.Options = registry.Options{Tools: map[string]registry.ToolSpec{}, Limits: c.Limits, Budget: c.Budget, Offer: c.Offer, Roles: c.Roles}
	for name, tool := range c.Tools {
		s.Options.Tools[name] = tool.ToolSpec
	}
	if wiring.Login {
		if err := s.openLogin(c, wiring.Verifier); err != nil {
			return nil, err
		}
	}
	if err := s.CheckGrants(); err != nil {
		return nil, err
	}
	if err := s.open(ctx, c, wiring); err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// CheckGrants refuses a grant in Options through which a tool could read a secret
// or the key-value store, or change a file that the host reads. Build has called
// it; call it again after changing Options.
func (s *Setup) CheckGrants() error {
	if err := s.protected.check(s.Options.Tools); err != nil {
		return err
	}
	return s.checkTokensUnseen()
}

// open adds to Options the engine, the state, the catalog and the grants' host functions.
func (s *Setup) open(ctx context.Context, c *Config, wiring Wiring) (err error) {
	if s.Options.Engine, err = wiring.Engine(c.Engine); err != nil {
		return err
	}
	if err := s.openState(ctx, c, wiring); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(c.Tools)) {
		if s.Options.Tools[name], err = s.openGrants(c.Tools[name]); err != nil {
			return fmt.Errorf("tool %q: %w", name, err)
		}
	}
	if c.Catalog == "" {
		return nil
	}
	if s.Options.Catalog, err = wiring.Catalog(ctx, c.Catalog); err != nil {
		return err
	}
	if closer, ok := s.Options.Catalog.(io.Closer); ok {
		s.closers = append(s.closers, closer)
	}
	return nil
}

// openGrants turns the grants that need a resource into host functions.
func (s *Setup) openGrants(t Tool) (registry.ToolSpec, error) {
	spec := t.ToolSpec
	if t.http != nil {
		grant, err := t.http.open()
		if err != nil {
			return spec, fmt.Errorf("grants.http: %w", err)
		}
		s.closers = append(s.closers, grant)
		spec.Grants.Functions = append(spec.Grants.Functions, grant.Functions())
	}
	if t.kv != nil {
		if s.store == nil {
			path, err := StorePath()
			if err != nil {
				return spec, err
			}
			s.store = kv.Open(path)
			s.closers = append(s.closers, s.store)
		}
		spec.Grants.Functions = append(spec.Grants.Functions, s.store.Functions(*t.kv))
	}
	return spec, nil
}

// Files lists, in order and once each, the files whose change calls for a
// reload: the config, its lock, the catalog, modules, secrets, keys and certificates.
func (s *Setup) Files() []string {
	var paths []string
	for _, file := range s.files {
		if file.path != "" {
			paths = append(paths, file.path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Close releases the key-value store, HTTP connections, and the catalog if it is
// an [io.Closer]. Close the registry first.
func (s *Setup) Close() error {
	var failures []error
	for _, closer := range s.closers {
		failures = append(failures, closer.Close())
	}
	s.closers = nil
	return errors.Join(failures...)
}
