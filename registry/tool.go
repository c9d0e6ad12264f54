package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/guests"
	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/runtime"
)

// tool is one configured tool. Registries that are derived from each other may
// share it, and the last of them to close closes it.
type tool struct {
	name       string
	kind       string
	spec       ToolSpec      // as the host gave it
	limits     Limits        // with the defaults filled in
	sandbox    *runtime.Tool // nil for a mock
	mocked     *module       // the operations that the host described for a mock
	reach      Reach         // without that of the tools that it may call
	grant      toolsGrant
	loaded     atomic.Pointer[module] // nil until first use
	registries atomic.Int32           // how many open registries have it
}

// module is what a tool said of itself when it was loaded. It does not change.
type module struct {
	info       *runtime.Info   // nil for a mock
	offered    []abi.Operation // in the module's order, as the host corrected them
	operations map[string]*operation
}

func newTool(rt *runtime.Runtime, name string, spec ToolSpec, opts *Options) (*tool, error) {
	limits := overlay(opts.Limits, spec.Limits)
	t := &tool{name: name, kind: cmp.Or(spec.Type, TypeWasm), spec: spec, limits: limits.WithDefaults()}
	if spec.Module != nil {
		t.spec.Module = []byte{} // the sandbox holds the binary, and only until it has loaded
	}
	t.spec.Grants.Files = slices.Clone(spec.Grants.Files) // Derive checks them again
	t.spec.Grants.Tools = slices.Clone(spec.Grants.Tools)
	t.grant = newToolsGrant(name, spec.Grants.Tools)
	t.spec.Operations = cloneOperations(spec.Operations)
	if rule.IsBuiltIn(name) {
		t.kind = TypeNative
	}
	t.limits.JSONDepth = min(t.limits.JSONDepth, rule.MaxJSONDepth)
	switch {
	case t.kind == TypeMock:
		t.reach = Reach{Writes: true, OpenWorld: true} // its executor is the host's own code
		var err error
		t.mocked, err = t.mockModule()
		return t, err
	case name == rule.CatalogTool:
		spec.Module, spec.Grants.Catalog = guests.Catalog(), cmp.Or(spec.Grants.Catalog, &catalog.Scope{})
	case t.kind == TypeNative:
		spec.Module = guests.Native()
	}
	functions, err := spec.Grants.functions(opts.Catalog)
	if err != nil {
		return nil, fmt.Errorf("tool %q: %w", name, err)
	}
	t.reach = reachOf(&spec, functions)
	t.sandbox, err = rt.Add(runtime.Spec{
		Name:       name,
		Module:     spec.Module,
		ModuleFile: spec.ModuleFile,
		SHA256:     spec.SHA256,
		Limits:     limits,
		Functions:  functions,
		Env:        spec.Grants.Env,
		Mounts:     spec.Grants.Files,
		Tmp:        spec.Grants.Tmp,
		Args:       spec.Args,
		Commands:   commandsOf(spec.Operations),
		Config:     spec.Config,
		Stateful:   spec.Stateful,
	})
	return t, err
}

// load returns the tool's module, which is compiled the first time.
func (t *tool) load(ctx context.Context, onEvent func(Event)) (*module, error) {
	if m := cmp.Or(t.loaded.Load(), t.mocked); m != nil {
		return m, nil
	}
	info, err := t.loadPinned(ctx, onEvent)
	if err != nil {
		return nil, err
	}
	m, err := t.newModule(info, info.Manifest.Operations)
	if err != nil {
		return nil, err
	}
	t.loaded.CompareAndSwap(nil, m)
	return t.loaded.Load(), nil
}

// operation returns an operation that is ready to be called.
func (c *Call) operation(ctx context.Context, t *tool, name string) (*operation, error) {
	m, err := t.load(ctx, c.OnEvent)
	if err != nil {
		return nil, err
	}
	op := m.operations[name]
	if op == nil {
		return nil, unknownOperation(t.name, name, c.registry.viewOf(ctx).operationsAmong(t.name, m.offered))
	}
	return op, op.compile()
}
