package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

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
	reach      Reach
	loaded     atomic.Pointer[module] // nil until first use
	registries atomic.Int32           // how many open registries have it
}

// module is what a tool said of itself when it was loaded. It does not change.
type module struct {
	info       *runtime.Info
	operations map[string]*operation
}

func newTool(rt *runtime.Runtime, name string, spec ToolSpec, opts *Options) (*tool, error) {
	limits := overlay(opts.Limits, spec.Limits)
	t := &tool{name: name, kind: cmp.Or(spec.Type, TypeWasm), spec: spec, limits: limits.WithDefaults()}
	t.spec.Grants.Files = slices.Clone(spec.Grants.Files) // Derive checks them again
	t.limits.JSONDepth = min(t.limits.JSONDepth, rule.MaxJSONDepth)
	switch {
	case t.kind == TypeMock:
		t.reach = Reach{Writes: true, OpenWorld: true} // its executor is the host's own code
		return t, nil
	case name == rule.CatalogTool:
		spec.Module = guests.Catalog()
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
		Args:       spec.Args,
		Config:     spec.Config,
		Stateful:   spec.Stateful,
	})
	return t, err
}

// load returns the tool's module, which is compiled the first time.
func (t *tool) load(ctx context.Context, onEvent func(Event)) (*module, error) {
	if m := t.loaded.Load(); m != nil {
		return m, nil
	}
	info, err := t.sandbox.Load(ctx, onEvent)
	if err != nil {
		return nil, err
	}
	m := &module{info: info, operations: make(map[string]*operation, len(info.Manifest.Operations))}
	for _, declared := range info.Manifest.Operations {
		m.operations[declared.Name] = &operation{Operation: declared, lenient: info.Convention == "extism"}
	}
	t.loaded.CompareAndSwap(nil, m)
	return t.loaded.Load(), nil
}

// operation returns an operation that is ready to be called.
func (t *tool) operation(ctx context.Context, name string, onEvent func(Event)) (*operation, error) {
	m, err := t.load(ctx, onEvent)
	if err != nil {
		return nil, err
	}
	op := m.operations[name]
	if op == nil {
		return nil, unknownOperation(t.name, name, m.info.Manifest.Operations)
	}
	return op, op.compile()
}
