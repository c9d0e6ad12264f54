// Package reload opens a config as a registry, and keeps that in step with the
// config, the modules and the catalog. The command and the public config package
// both open a config through [Open].
//
// A registry never changes, so a change to a file makes a new generation: a
// registry derived from the last one, which shares the tools that the change
// leaves alone. A reload has four stages:
//
//   - The watcher polls the files, and waits until they have stopped changing.
//   - A loader reads what changed and compiles the changed tools. Where a file is
//     broken it keeps the last good version, and applies the other changes.
//   - The [Host] makes the new generation current, and hands its registry to a [Swap].
//   - The old generation is closed, once nobody uses it any more.
package reload

import (
	"context"
	"sync"

	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/registry"
)

// Source is what a registry is made from.
type Source struct {
	Flags  config.Flags
	Wiring config.Wiring
	// Adjust, if set, may change each new setup, or refuse it.
	Adjust func(*config.Setup) error
	// LazyModules leaves each module unread until its first use, which suits a
	// program that makes one call and exits. Such a host must not be watched.
	LazyModules bool
}

// Host owns the current generation, and the replaced ones that are still in use.
// It is safe for concurrent use.
type Host struct {
	source   Source
	watcher  sync.WaitGroup // the goroutine that Watch starts
	retiring sync.WaitGroup // a goroutine for each replaced generation that is still open
	shutDown func() error   // the work of Close, done once
	changes  []any          // what the latest reload changed, for Log; the watcher's alone

	mu           sync.RWMutex
	current      *generation     // only the watcher replaces it, and so reads it without mu
	leases       *sync.WaitGroup // the unreleased Acquire calls on current
	stopWatching context.CancelFunc
	closed       bool
}

// Swap puts a new registry to use. It returns a channel that is closed once the
// registry before is no longer used, or nil if that is so already.
type Swap func(*registry.Registry) (unused <-chan struct{})

// Open reads the files for the first time. It compiles nothing.
func Open(ctx context.Context, source Source) (*Host, error) {
	first, err := newLoader(source, &generation{}, nil).first(ctx)
	if err != nil {
		return nil, err
	}
	h := &Host{source: source, current: first, leases: new(sync.WaitGroup)}
	h.shutDown = sync.OnceValue(h.closeGenerations)
	return h, nil
}

// Registry returns the current registry, which a reload may close at any time.
func (h *Host) Registry() *registry.Registry {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.current.registry
}

// Options returns the current setup's options, for reading only.
func (h *Host) Options() *registry.Options {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return &h.current.setup.Options
}

// Acquire returns the current registry, and keeps it open until release is called.
func (h *Host) Acquire() (reg *registry.Registry, release func()) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if h.closed {
		return h.current.registry, func() {}
	}
	h.leases.Add(1)
	return h.current.registry, sync.OnceFunc(h.leases.Done)
}

// CompressModules shrinks the copies of modules that the host keeps to fall back on.
// That saves memory once the tools have loaded; until then they hold the binaries.
func (h *Host) CompressModules() {
	h.mu.RLock()
	modules := h.current.modules
	h.mu.RUnlock()
	for _, module := range modules {
		module.content.compress()
	}
}

// Close stops the watcher, waits for leases and calls in flight, and releases
// every generation. It may be called again.
func (h *Host) Close() error { return h.shutDown() }

func (h *Host) closeGenerations() error {
	h.mu.Lock()
	h.closed = true
	if h.stopWatching != nil {
		h.stopWatching()
	}
	h.mu.Unlock()
	h.watcher.Wait()
	h.leases.Wait()
	defer h.retiring.Wait()
	return h.current.close()
}

// reload applies whatever is good among the changes, and returns why it refused the rest.
func (h *Host) reload(ctx context.Context, before fileVersions, swap Swap) (applied bool, refused []error) {
	old := h.current
	l := newLoader(h.source, old, before)
	next := l.next(ctx)
	if next == nil {
		return false, l.refused
	}
	if ctx.Err() != nil || next.sameAs(old) {
		h.mu.Lock()
		old.modules, old.catalog = next.modules, next.catalog // their file versions may be newer
		h.mu.Unlock()
		_ = next.close() // it has served no call
		return false, l.refused
	}
	h.changes = next.changesSince(old)
	h.replace(next, swap)
	return true, l.refused
}

// replace makes next the current generation, and closes the old one in the
// background when its users have finished.
func (h *Host) replace(next *generation, swap Swap) {
	h.mu.Lock()
	old, leases := h.current, h.leases
	h.current, h.leases = next, new(sync.WaitGroup)
	h.mu.Unlock()
	var unused <-chan struct{}
	if swap != nil {
		unused = swap(next.registry)
	}
	h.retiring.Go(func() {
		if unused != nil {
			<-unused
		}
		leases.Wait()
		_ = old.close() // every call has its answer
	})
}
