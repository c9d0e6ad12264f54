package config_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/config"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

const remoteSource = "oci://registry.example.com/tool:1"

// remoteProject is a config's folder, and a registry in which each edition of a tool
// lies under its own digest.
type remoteProject struct {
	t       *testing.T
	dir     string
	fetches atomic.Int32
}

func newRemoteProject(t *testing.T) *remoteProject {
	t.Setenv("WASMTOOL_CACHE", t.TempDir())
	return &remoteProject{t: t, dir: t.TempDir()}
}

func (p *remoteProject) edition(name string) (module []byte, digest string) {
	module = bytes.ReplaceAll(testenv.Module(p.t, "edition"), []byte("ed-0"), []byte(name))
	return module, fmt.Sprintf("%x", sha256.Sum256(module))
}

// Fetch gives the first edition for a source with no digest.
func (p *remoteProject) Fetch(_ context.Context, source string, _ int64) ([]byte, error) {
	p.fetches.Add(1)
	for _, name := range []string{"ed-1", "ed-2"} {
		if module, digest := p.edition(name); strings.HasSuffix(source, digest) || !strings.Contains(source, "@") {
			return module, nil
		}
	}
	return nil, errors.New("the registry is down")
}

func (p *remoteProject) write(path, content string) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.dir, path)
	}
	if err := errors.Join(os.WriteFile(path+".new", []byte(content), 0o600), os.Rename(path+".new", path)); err != nil {
		p.t.Fatal(err)
	}
}

// lock writes version 1 of the format, which every later release must read.
func (p *remoteProject) lock(edition, description string) {
	_, digest := p.edition(edition)
	p.write("wasmtool.lock", fmt.Sprintf(`{"version": 1, "tools": {"tool": {
		"source": %q, "digest": "sha256:%s", "sha256": %[2]q, "convention": "wasmtool", "imports": ["wasmtool_v1.respond"], "reach": [],
		"manifest": {"name": "edition", "operations": [{"name": "get", "description": %q}]}}}}`, remoteSource, digest, description))
}

func (p *remoteProject) open(entry string, opts config.Options) *config.Host {
	p.write("wasmtool.yaml", "tools:\n  tool: {"+entry+"}\n")
	host, err := config.Open(p.t.Context(), filepath.Join(p.dir, "wasmtool.yaml"), opts)
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = host.Close() })
	return host
}

// want calls the tool, and looks for words in its answer or its error.
func (p *remoteProject) want(host *config.Host, words string) {
	p.t.Helper()
	res, err := host.Call(p.t.Context(), registry.ToolCallRequest{Uses: "tool.tool.get"})
	if got := fmt.Sprint(res.Output, err); !strings.Contains(got, words) {
		p.t.Errorf("got %s, want %s", got, words)
	}
}

func TestALockedToolIsFetchedOnceAndThenNeedsNoFetcher(t *testing.T) {
	p := newRemoteProject(t)
	p.lock("ed-2", "ed-2")
	p.want(p.open("module: "+remoteSource, config.Options{}), "unavailable: "+remoteSource+" has not been fetched")
	host := p.open("module: "+remoteSource, config.Options{Fetcher: p})
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() { p.want(host, "edition:ed-2") })
	}
	callers.Wait()
	if p.want(p.open("module: "+remoteSource, config.Options{}), "edition:ed-2"); p.fetches.Load() != 1 {
		t.Errorf("it was fetched %d times", p.fetches.Load())
	}

	// A stored module that was replaced is not run, and is fetched again.
	other, _ := p.edition("ed-1")
	_, digest := p.edition("ed-2")
	p.write(filepath.Join(os.Getenv("WASMTOOL_CACHE"), "fetched", digest+".wasm"), string(other))
	p.want(p.open("module: "+remoteSource, config.Options{}), "has not been fetched")
	p.want(p.open("module: "+remoteSource, config.Options{Fetcher: p}), "edition:ed-2")
}

func TestARemoteToolRunsOnlyAsPinned(t *testing.T) {
	p := newRemoteProject(t)
	p.lock("ed-2", "what it said before")
	_, first := p.edition("ed-1")
	_, absent := p.edition("ed-9")
	const url, keyless = "module: https://example.com/tool.wasm", ", signer: {issuer: a, identity: b}"
	for entry, words := range map[string]string{
		"module: " + remoteSource:                        "differ from the locked ones",
		"module: " + remoteSource + keyless:              "its signer is not the one",
		"module: " + remoteSource + ", sha256: " + first: "not the one in the lock",
		url:                         "has no entry",
		url + ", sha256: " + first:  "edition:ed-1",
		url + ", sha256: " + absent: "wrong digest",
		"module: oci://example.com/tool@sha256:" + first:           "edition:ed-1",
		"module: oci://example.com/tool@sha256:" + first + keyless: "its signature has not been checked",
		"module: oci://example.com/tool@sha256:" + absent:          "unavailable: the registry is down",
	} {
		p.want(p.open(entry, config.Options{Fetcher: p}), words)
	}
}

func TestAHostFollowsTheLock(t *testing.T) {
	p := newRemoteProject(t)
	p.lock("ed-1", "ed-1")
	reloads := make(chan error, 8)
	opts := config.Options{Fetcher: p, OnReload: func(err error) { reloads <- err }, Adjust: func(o *registry.Options) error {
		o.Tools["native"] = registry.ToolSpec{Hidden: true} // a reload would compile it
		return nil
	}}
	host := p.open("module: "+remoteSource+", stateful: true", opts)
	host.Watch(t.Context(), nil)
	p.want(host, "calls:1 edition:ed-1")

	p.lock("ed-9", "ed-9")
	if err := testenv.Receive(t, reloads); !errors.Is(err, abi.Unavailable) {
		t.Errorf("a module that cannot be fetched gave %v", err)
	}
	p.want(host, "calls:2 edition:ed-1")
	for _, step := range [][3]string{{"ed-1", "ed-1", "calls:3 edition:ed-1"}, {"ed-2", "ed-2", "calls:1 edition:ed-2"}, {"ed-2", "other", "differ from the locked"}} {
		p.lock(step[0], step[1])
		if err := testenv.Receive(t, reloads); err != nil {
			t.Fatal(err)
		}
		p.want(host, step[2])
	}
}

func TestNoToolMayWriteTheLockOrTheFetchedModules(t *testing.T) {
	p := newRemoteProject(t)
	p.lock("ed-1", "ed-1")
	store := filepath.Join(os.Getenv("WASMTOOL_CACHE"), "fetched")
	if err := os.Mkdir(store, 0o700); err != nil {
		t.Fatal(err)
	}
	for path, words := range map[string]string{"wasmtool.lock": "holds the lock", store: "holds the fetched modules"} {
		p.write("wasmtool.yaml", fmt.Sprintf("tools:\n  local: {module: a.wasm, grants: {fs: [{path: %q, as: /x, write: true}]}}\n", path))
		if _, err := config.Open(t.Context(), filepath.Join(p.dir, "wasmtool.yaml"), config.Options{}); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
