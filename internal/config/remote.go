package config

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/config/lockfile"
	"github.com/wasmtool/wasmtool/internal/config/modulestore"
	"github.com/wasmtool/wasmtool/internal/modulefile"
	"github.com/wasmtool/wasmtool/internal/origin"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
	"github.com/wasmtool/wasmtool/registry"
)

// Fetcher downloads a module of at most limit bytes from an oci:// or https:// source.
type Fetcher interface {
	Fetch(ctx context.Context, source string, limit int64) ([]byte, error)
}

// IsRemote reports whether the tool's module is fetched, and not a file of the user's.
func (t *Tool) IsRemote() bool { return t.Source != origin.Source{} }

func (t *Tool) readModule(v yamlnode.Node) (err error) {
	if origin.IsRemote(v.Value) {
		t.Source, err = yamlnode.Scalar(origin.Parse)(v)
	} else {
		t.ModuleFile, err = hostPath(v)
	}
	return err
}

func (t *Tool) readSigner(v yamlnode.Node) error {
	err := yamlnode.Fields{
		"key":      yamlnode.Into(&t.Signer.KeyFile, hostPath),
		"issuer":   yamlnode.Into(&t.Signer.Issuer, word),
		"identity": yamlnode.Into(&t.Signer.Identity, word),
	}.Read(v)
	if err == nil && t.Signer == (origin.Signer{}) {
		return v.Expected("{key: FILE} or {issuer: URL, identity: NAME}")
	}
	return err
}

// RemoteTools returns the names of the tools whose modules are fetched, sorted.
func (c *Config) RemoteTools() (names []string) {
	for name, tool := range c.Tools {
		if tool.IsRemote() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// ModuleLimit returns the size that a tool's module may have.
func (c *Config) ModuleLimit(t *Tool) int64 {
	return registry.Limits{Module: cmp.Or(t.Limits.Module, c.Limits.Module)}.WithDefaults().Module
}

// ResolveRemote points each remote tool at its module in the store, and pins it to
// the lock beside configFile. It makes no request. A tool that may not run gets a
// supplier that says why, so that it fails alone. With a nil fetcher, nothing is fetched.
func (c *Config) ResolveRemote(configFile string, fetcher Fetcher) (err error) {
	var lock lockfile.Lock
	names := c.RemoteTools()
	if len(names) > 0 && configFile != "" {
		if lock, err = lockfile.Read(lockfile.Path(configFile)); err != nil {
			return err
		}
	}
	for _, name := range names {
		tool := c.Tools[name]
		entry, locked := lock[name]
		module := &storedModule{source: tool.Source, limit: c.ModuleLimit(&tool), fetcher: fetcher}
		if locked && entry.Source == tool.Source.Text() {
			err = module.pinToLock(&tool, &entry)
		} else {
			err = module.pinToEntry(&tool)
		}
		if err != nil {
			// An empty module never loads, so the supplier is always asked.
			tool.Module, tool.Supplier = []byte{}, refusal(fmt.Sprintf("%s is not run: %v; run wasmtool update %s", tool.Source, err, name))
		} else if module.store, err = modulestore.Default(); err != nil {
			tool.Module, tool.Supplier = []byte{}, refusal(err.Error())
		} else {
			if module.sha256 == "" {
				module.sha256 = module.store.Note(module.key).SHA256
			}
			tool.ModuleFile, tool.SHA256, tool.Supplier = module.store.Path(module.key), module.sha256, module
		}
		c.Tools[name] = tool
	}
	return nil
}

// FetchInterpreter gets code mode's interpreter if a tool needs it, and reports whether one does.
func (c *Config) FetchInterpreter(ctx context.Context, wiring Wiring) (needed bool, _ error) {
	for _, tool := range c.Tools {
		needed = needed || tool.Type == typeCode && !tool.Hidden
	}
	return needed, c.resolveCode(ctx, wiring)
}

// refusal is the supplier of a tool that may not run.
type refusal string

func (r refusal) Supply(context.Context) error { return abi.Errorf(abi.InvalidModule, "%s", r) }

// storedModule is the supplier of a remote tool. A reload compares suppliers to see
// whether a tool has changed, so it holds plain values only.
type storedModule struct {
	source  origin.Source // with the digest to fetch
	key     string        // in the store
	sha256  string        // "" if only the manifest's digest is known
	limit   int64
	store   modulestore.Store
	fetcher Fetcher
}

func (m *storedModule) pinToLock(tool *Tool, entry *lockfile.Entry) error {
	signature, _, err := tool.Signer.Load()
	switch {
	case err != nil:
		return err
	case signature != origin.Signature{} && signature != entry.Signer:
		return errors.New("its signer is not the one that was checked when it was locked")
	case tool.SHA256 != "" && tool.SHA256 != entry.SHA256, tool.Source.Digest != "" && tool.Source.Digest != entry.Digest:
		return errors.New("the digest in the config is not the one in the lock")
	}
	m.source, m.key, m.sha256 = m.source.At(entry.Digest), entry.SHA256, entry.SHA256
	if !entry.HostDescribed {
		tool.Manifest = entry.Manifest
	}
	return nil
}

func (m *storedModule) pinToEntry(tool *Tool) error {
	m.key, m.sha256 = cmp.Or(tool.SHA256, strings.TrimPrefix(tool.Source.Digest, "sha256:")), tool.SHA256
	switch {
	case m.key == "":
		return errors.New("wasmtool.lock has no entry for it from this source, and the config gives no digest")
	case tool.Signer != origin.Signer{}:
		return errors.New("wasmtool.lock has no entry for it from this source, so its signature has not been checked")
	}
	return nil
}

func (m *storedModule) Supply(ctx context.Context) error {
	if m.isStored() {
		return nil
	}
	if m.fetcher == nil {
		return abi.Errorf(abi.Unavailable, "%s has not been fetched, and this run is offline; run wasmtool pull first", m.source)
	}
	defer m.store.Reserve(ctx, m.key)()
	if m.isStored() {
		return nil
	}
	module, err := m.fetcher.Fetch(ctx, m.source.Text(), m.limit)
	if err != nil {
		return err
	}
	if got := fmt.Sprintf("%x", sha256.Sum256(module)); m.sha256 != "" && got != m.sha256 {
		return abi.Errorf(abi.InvalidModule, "%s has the wrong digest: its sha256 is %s, not the pinned %s; wasmtool update shows what has changed", m.source, got, m.sha256)
	}
	return m.store.Put(m.key, m.source.String(), module)
}

// isStored is false of a damaged file too, which is then fetched again.
func (m *storedModule) isStored() bool {
	module, err := modulefile.Read(m.store.Path(m.key), m.limit)
	return err == nil && fmt.Sprintf("%x", sha256.Sum256(module)) == cmp.Or(m.sha256, m.store.Note(m.key).SHA256)
}

// remoteFiles lists the lock and the store. They are protected even if no tool is
// remote, since the next run's config may rely on them.
func remoteFiles(configFile string) (files []hostFile) {
	if configFile != "" {
		files = append(files, hostFile{what: "the lock", path: lockfile.Path(configFile)})
	}
	if store, err := modulestore.Default(); err == nil {
		files = append(files, hostFile{what: "the fetched modules", path: string(store)})
	}
	return files
}
