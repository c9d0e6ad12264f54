// Package extism runs Extism plugins, and the mcp.run and hyper-mcp tool
// protocols that are built on them.
//
// A plugin exchanges bytes with its host through an arena that lies outside its
// own memory. Here the arena is a few pages on the host, which count against the
// tool's memory limit and go back to their state after start-up for every call.
package extism

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

// Kind is the convention of Extism plugins.
var Kind = convention.Kind{Name: "extism", Matches: isPlugin, Bind: bind, Reaches: reaches}

// The import modules of a plugin: Extism's own functions, and its host's.
const (
	envModule  = "extism:host/env"
	userModule = "extism:host/user"
)

// toolchainPrefixes begin the names of exports that a compiler adds for its own use.
var toolchainPrefixes = []string{
	"__", "_start", "_initialize", "asyncify_", "cabi_", "emscripten_", "go_scheduler", "hs_", "stackSave", "wizer.", "wizer-",
}

type plugin struct {
	convention.Settings
	imports []serve // by position; nil for WASI
	exports []wasm.Export
	setUp   []int          // the exports that start-up runs
	entries map[string]int // the exports that can be called, by name
	// protocol is nil if the operations are the exports. Describe has the last
	// word on that, and it runs before any call.
	protocol atomic.Pointer[protocol]
}

func isPlugin(module *wasm.Interface) bool {
	return slices.ContainsFunc(module.Imports, func(i wasm.Import) bool { return i.Module == envModule || i.Module == userModule })
}

func bind(module *wasm.Interface, settings convention.Settings) (_ convention.Convention, err error) {
	p := &plugin{Settings: settings, imports: make([]serve, len(module.Imports)), exports: module.Exports, entries: map[string]int{}}
	for n, imported := range module.Imports {
		if imported.Module == convention.WASIModule {
			continue
		}
		f, err := lookUp(imported)
		if err != nil {
			return nil, err
		}
		p.imports[n] = f.serve
	}
	for position, export := range module.Exports {
		if isCallable(export.Signature) && convention.IsOperationName(export.Name) && !isToolchains(export.Name) {
			p.entries[export.Name] = position
		}
	}
	if len(p.entries) > 0 {
		p.setUp, err = findSetUp(module)
	} else if start, signature, ok := module.Export("_start"); ok && isCallable(signature) {
		p.entries["_start"] = start // a program, which sets itself up
	} else {
		err = abi.Errorf(abi.InvalidModule, "it is an Extism plugin, but exports no function to call; such a function takes nothing, and returns an i32 or nothing")
	}
	p.protocol.Store(findProtocol(p.entries))
	return p, err
}

func isCallable(s wasm.Signature) bool {
	return s.Params == "" && (s.Results == "" || s.Results == "i")
}

func isToolchains(name string) bool {
	return slices.ContainsFunc(toolchainPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func findSetUp(module *wasm.Interface) ([]int, error) {
	first, err := convention.OptionalExport(module, "_initialize", wasm.Signature{})
	if first < 0 && err == nil {
		first, err = convention.OptionalExport(module, "__wasm_call_ctors", wasm.Signature{})
	}
	if err != nil {
		return nil, err
	}
	haskell, err := convention.OptionalExport(module, "hs_init", wasm.Signature{Params: "ii"})
	return slices.DeleteFunc([]int{first, haskell}, func(export int) bool { return export < 0 }), err
}

func (p *plugin) NewSession(guest convention.Guest) convention.Session {
	return &session{plugin: p, guest: guest, origin: &unstarted}
}

// exportsManifest offers each callable export as an operation.
func (p *plugin) exportsManifest() (abi.Manifest, error) {
	manifest := abi.Manifest{Name: "plugin"}
	for _, export := range p.exports {
		if _, callable := p.entries[export.Name]; callable {
			manifest.Operations = append(manifest.Operations, abi.Operation{
				Name: export.Name, Description: "Calls the plugin's function " + export.Name + ".", InputSchema: []byte(convention.PlainSchema),
			})
		}
	}
	return manifest, convention.CheckOperations(manifest.Operations)
}
