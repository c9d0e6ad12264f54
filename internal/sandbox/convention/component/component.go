// Package component is the calling convention of WebAssembly components.
//
// By the time that it sees one, package linker has made it a single core module with a
// [wit.World], which says what each import and export stands for. This package binds the
// imports to the host's functions in package wasip2, and moves values across with package
// canon. Each [Instance] has a table of handles, which is part of its snapshot.
//
// A [Dialect] turns exports into operations. Unless another one matches, a component that
// only exports wasi:cli/run is a command, and in any other each function is an operation.
package component

import (
	"slices"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component/wasip2"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// Name is what inspect and runtime.Info call the convention.
const Name = "component"

// Dialect is a family of worlds, with its own way from exports to operations.
type Dialect struct {
	// Matches reports whether a world was written for it, well or not.
	Matches func(*wit.World) bool
	// Bind checks the types of the exports that the dialect calls.
	Bind func(*wit.World, *convention.Settings) (Operations, error)
	// Lookup, if set, finds the functions of host interfaces that the dialect adds to
	// WASI's. Any component may import them.
	Lookup func(interfaceWithVersion, name string) (wasip2.Function, bool)
}

// Operations is a [Dialect] bound to one component. It is safe for concurrent use, and
// its methods are those of [convention.Session]. It may have a Start(*Instance) error too.
type Operations interface {
	Describe(*Instance) (abi.Manifest, error)
	Call(instance *Instance, operation string, with []byte) (abi.Response, error)
}

// Kind returns the convention with these dialects, which are tried in order.
func Kind(dialects ...Dialect) convention.Kind {
	all := dialectList(slices.Concat(dialects, []Dialect{commandDialect, functionsDialect}))
	return convention.Kind{
		Name:    Name,
		Matches: func(module *wasm.Interface) bool { return module.World != nil },
		Bind:    all.bind,
		Reaches: all.reaches,
		// Any dialect but this package's own two may ask the guest for its operations.
		HostDescribes: func(module *wasm.Interface) bool {
			world, err := wit.DecodeWorld(module.World)
			return err == nil && !slices.ContainsFunc(dialects, func(d Dialect) bool { return d.Matches(world) })
		},
	}
}

// dialectList ends with one that matches every world.
type dialectList []Dialect

// component is a linked component with its settings.
type component struct {
	settings   convention.Settings
	world      *wit.World
	functions  []wasip2.Function // by import, for those whose role is wit.Call
	operations Operations
}

func (d dialectList) bind(module *wasm.Interface, settings convention.Settings) (convention.Convention, error) {
	world, err := wit.DecodeWorld(module.World)
	if err != nil {
		return nil, abi.Errorf(abi.Internal, "reading the component's types: %w", err)
	}
	c := &component{settings: settings, world: world}
	if c.functions, err = d.bindImports(world.Imports); err != nil {
		return nil, err
	}
	dialect := d[slices.IndexFunc(d, func(dialect Dialect) bool { return dialect.Matches(world) })]
	if c.operations, err = dialect.Bind(world, &c.settings); err != nil {
		return nil, err
	}
	return c, nil
}

// IsCommand serves [convention.IsCommand].
func (c *component) IsCommand() bool {
	_, is := c.operations.(command)
	return is
}

// Warnings names the exports that are not offered.
func (c *component) Warnings() []string {
	if f, ok := c.operations.(*functions); ok {
		return f.warnings
	}
	return nil
}
