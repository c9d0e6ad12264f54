package config

import (
	"context"
	"log/slog"

	"github.com/wasmtool/wasmtool/internal/config/reload"
	"github.com/wasmtool/wasmtool/registry"
)

// Host is a config file at work: its current registry, and the resources behind
// that registry's grants. The host closes its registries, so never close one
// yourself. It is made by [Open], and is safe for concurrent use.
type Host struct {
	host     *reload.Host
	onReload func(error)
}

// Call runs one operation on the current registry, and so makes a Host a
// [registry.ToolExecutor]. A reload never fails or interrupts it.
func (h *Host) Call(ctx context.Context, req registry.ToolCallRequest) (registry.ToolCallResponse, error) {
	reg, release := h.Acquire()
	defer release()
	return reg.Call(ctx, req)
}

// Registry returns the current registry. If [Host.Watch] is never called, it is
// good until [Host.Close]. Otherwise the next reload closes it: use it to set up
// what Watch's swap will keep current, and use [Host.Acquire] for anything else.
func (h *Host) Registry() *registry.Registry { return h.host.Registry() }

// Acquire returns the current registry, and keeps it open through any reload until
// release is called. Hold it for one piece of work, such as an agent's turn: until
// then its tools keep the grants that they had, and [Host.Close] waits.
func (h *Host) Acquire() (reg *registry.Registry, release func()) { return h.host.Acquire() }

// Watch starts to follow the config and the files that it names: modules, the
// catalog, secrets and certificates. It returns at once, and the watching lasts
// until ctx ends or the host is closed. It panics if it is called twice.
//
// If swap is not nil, it is given each new registry. It returns a channel that
// it closes once it has stopped using the registry before, or nil if it has
// stopped already. The Swap method of an mcpserver.Server is such a function.
func (h *Host) Watch(ctx context.Context, swap func(*registry.Registry) (unused <-chan struct{})) {
	report := h.onReload
	if report == nil {
		report = func(err error) { h.host.Log(slog.Default(), err) }
	}
	h.host.Watch(ctx, swap, report)
}

// Close stops watching, waits for the calls in flight and for acquired registries
// to be released, and closes everything. Later calls fail with abi.Unavailable.
// Close may be called again, but not from within a call or a function that the
// host was given.
func (h *Host) Close() error { return h.host.Close() }
