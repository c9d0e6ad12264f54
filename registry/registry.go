// Package registry runs an agent's tools as sandboxed WebAssembly modules. It is
// the package that an embedder imports.
//
// A [Registry] maps names to tools, and a call names one operation of one tool
// as tool.<name>.<operation>. The registry checks the arguments against the
// operation's schema, runs the module from a pristine snapshot under its
// [Limits] and [Grants], and checks the output. A module is compiled at its
// first use, and one that will not load fails only its own calls.
//
// There are three ways to call, over one path: [Registry.Call] takes and gives
// maps, [Registry.CallJSON] bytes, and [Registry.Do] adds logs, progress and
// content blocks. Each fails with an [*Error], whose code errors.Is finds:
//
//	if errors.Is(err, abi.Timeout) { ... }
//
// Every call passes through the same chain of steps, of which only those in use are
// there: the audit, the caller's [Role] and [Rate], each [Step] of the embedder's, the
// caller's [Spend], and last the [Approver]. The adapters for MCP and function calling
// call through a Registry, so the steps apply there too.
//
// A registry never changes. To follow a config file use package config, which
// makes each new registry with [Registry.Derive].
package registry

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/internal/sandbox/cache"
	"github.com/wasmtool/wasmtool/runtime"
)

// Registry holds a fixed set of tools. It is safe for concurrent use.
type Registry struct {
	runtime    *runtime.Runtime
	cacheDir   string // the runtime's; "" if there is none
	mock       ToolExecutor
	hasCatalog bool   // even if its tool is hidden
	steps      []Step // round each call, the outermost first
	login      *Login
	tools      map[string]*tool
	names      []string // of the tools that are offered, sorted
	allNames   []string // of all tools, sorted
	preloaded  sync.Map // has each *tool whose tools grant has been loaded

	roles    map[string]*role // nil if every call is allowed
	usage    *Usage
	ledger   Ledger // nil if usage keeps the spend
	approver Approver
	approves bool // some operation needs approval

	closing  sync.RWMutex // keeps inFlight from growing once closed is set
	closed   bool
	inFlight sync.WaitGroup
	shutDown func() error
}

var _ ToolExecutor = (*Registry)(nil)

// New checks the options and returns a registry. It compiles nothing.
func New(opts Options) (*Registry, error) {
	cacheDir := opts.cacheDir()
	if err := opts.check(cacheDir); err != nil {
		return nil, err
	}
	rt, err := runtime.New(runtime.Config{Engine: opts.Engine, CacheDir: cacheDir, Budget: opts.Budget, PortableReset: opts.PortableReset})
	if err != nil {
		return nil, err
	}
	return assemble(rt, cacheDir, &opts, nil)
}

// assemble makes a registry from checked options. It shares the inherited tools
// that the options name, and makes the others.
func assemble(rt *runtime.Runtime, cacheDir string, opts *Options, inherited map[string]*tool) (_ *Registry, err error) {
	specs := opts.allTools()
	r := &Registry{
		runtime:    rt,
		cacheDir:   cacheDir,
		mock:       opts.Mock,
		hasCatalog: opts.Catalog != nil,
		login:      opts.Login,
		roles:      newRoles(opts.Roles),
		usage:      cmp.Or(opts.Usage, new(Usage)),
		ledger:     opts.Ledger,
		approver:   opts.Approver,
		tools:      make(map[string]*tool, len(specs)),
		allNames:   slices.Sorted(maps.Keys(specs)),
	}
	r.names = slices.DeleteFunc(slices.Clone(r.allNames), func(name string) bool {
		return len(opts.Offer) > 0 && !slices.Contains(opts.Offer, name)
	})
	r.shutDown = sync.OnceValue(r.releaseTools)
	for _, name := range r.allNames {
		t := inherited[name]
		if t == nil {
			if t, err = newTool(rt, name, specs[name], opts); err != nil {
				_ = r.Close() // the first error is the one to report
				return nil, err
			}
		}
		t.registries.Add(1)
		r.tools[name] = t
		r.approves = r.approves || t.needsApproval()
	}
	r.steps = opts.steps(r.approves)
	return r, nil
}

// releaseTools closes the tools that no other registry has. The runtime holds
// nothing but its tools, so it needs no closing itself.
func (r *Registry) releaseTools() (err error) {
	for _, t := range r.tools {
		if t.registries.Add(-1) == 0 && t.sandbox != nil {
			err = errors.Join(err, t.sandbox.Close())
		}
	}
	return err
}

func (o *Options) cacheDir() string {
	if o.NoCache {
		return ""
	}
	if o.CacheDir != "" {
		return o.CacheDir
	}
	dir, err := cache.DefaultDir()
	if err != nil {
		return "" // a user without a home folder can still run tools
	}
	return dir
}

// allTools returns the host's tools together with the built-in ones, but for those
// that are hidden.
func (o *Options) allTools() map[string]ToolSpec {
	specs := map[string]ToolSpec{rule.NativeTool: {}, rule.CatalogTool: {}}
	maps.Copy(specs, o.Tools)
	maps.DeleteFunc(specs, func(name string, spec ToolSpec) bool {
		return spec.Hidden || name == rule.CatalogTool && o.Catalog == nil
	})
	return specs
}

// Close waits for the calls in flight and releases everything that the registry
// holds. Later calls fail with [abi.Unavailable]. Close may be called again, but
// not from within a call.
func (r *Registry) Close() error {
	r.closing.Lock()
	r.closed = true
	r.closing.Unlock()
	r.inFlight.Wait()
	return r.shutDown()
}

// offers reports whether a tool that the registry has can be called from outside.
func (r *Registry) offers(name string) bool {
	return len(r.names) == len(r.allNames) || slices.Contains(r.names, name)
}

// acquire finds a tool and keeps Close waiting. If it succeeds, endCall must follow.
func (r *Registry) acquire(ctx context.Context, name string) (*tool, error) {
	if !r.beginCall() {
		return nil, errClosed()
	}
	t := r.tools[name]
	if t == nil || !r.viewOf(ctx).showsTool(name) {
		r.endCall()
		return nil, r.unknownTool(ctx, name)
	}
	return t, nil
}

// beginCall reports whether the registry is open, and if so keeps Close waiting
// until endCall.
func (r *Registry) beginCall() bool {
	r.closing.RLock()
	defer r.closing.RUnlock()
	if !r.closed {
		r.inFlight.Add(1)
	}
	return !r.closed
}

func (r *Registry) endCall() { r.inFlight.Done() }

func errClosed() error { return abi.Errorf(abi.Unavailable, "the registry is closed") }
