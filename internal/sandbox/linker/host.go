package linker

import (
	"cmp"
	"strings"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// rootInterface stands for the world itself where an interface is expected. No interface can be so named.
const rootInterface = "$root"

// hostProvider provides the imports of the outermost component or, if iface is set,
// the exports of an instance that it imports. Whether the host has them is not the linker's concern.
func (l *linker) hostProvider(iface string) provider {
	return func(s *scope, want declaration) item {
		switch sort := want.of.sort; {
		case sort == sortFunc:
			f := &function{of: l.funcType(s, want.of.index), host: &hostFunction{iface: iface, name: want.name}}
			l.hostFunctions = append(l.hostFunctions, f)
			return item{sort, f}
		case want.of.anyResource:
			// A component may mix versions of an interface over the same resources.
			unversioned, _, _ := strings.Cut(cmp.Or(iface, rootInterface), "@")
			r := &resource{name: unversioned + "#" + want.name}
			l.step(len(r.name) / 64)
			l.versioned[r.name] = iface
			return item{sort, r}
		case sort == sortType:
			return named(item{sort, l.get(s, sortType, want.of.index)}, want.name)
		case sort == sortInstance && iface == "":
			of := typeAt[*closure](l, s, want.of.index, "an instance type")
			declared, _ := l.run(of.definitions, &of.outer, l.hostProvider(want.name))
			return item{sort, declared}
		}
		l.fail("it imports the %s %q, which no host provides; compose it with what it needs first", want.of.sort, want.name)
		return item{}
	}
}

// importKey tells the imports of the merged module apart.
type importKey struct {
	role                  wit.Role
	iface, name, resource string
	encoding              wit.Encoding
}

var builtinNames = map[wit.Role]string{wit.NewResource: "[resource-new]", wit.ResourceRep: "[resource-rep]", wit.DropResource: "[resource-drop]"}

// hostImport returns an import of the merged module, which it adds at the first use.
func (l *linker) hostImport(i wit.Import, signature wasm.Signature) *wasm.Extern {
	key := importKey{i.Role, i.Interface, i.Name, i.Resource, i.Encoding}
	if l.imports[key] == nil {
		module, name := i.Interface, i.Name
		if i.Resource != "" {
			_, resource, _ := strings.Cut(i.Resource, "#")
			module, name = l.versioned[i.Resource], builtinNames[i.Role]+resource
		}
		l.world.Imports = append(l.world.Imports, i)
		l.imports[key] = l.merger.Import(wasm.Import{Module: cmp.Or(module, rootInterface), Name: name, Signature: signature})
	}
	return l.imports[key]
}

func (l *linker) hostCall(f *function, encoding wit.Encoding) *wasm.Extern {
	f.host.imported = true
	imported := wit.Import{Role: wit.Call, Interface: f.host.iface, Name: f.host.name, Type: f.of, Encoding: encoding}
	return l.hostImport(imported, asIntegers(loweredSignature(f.of)))
}

// declareUnusedImports imports the functions that were never lowered, so that the
// host refuses an unknown one whether or not it is used.
func (l *linker) declareUnusedImports() {
	for _, f := range l.hostFunctions {
		if !f.host.imported {
			l.hostCall(f, wit.UTF8)
		}
	}
}

// exportToHost offers the functions of the outermost component and of the instances that it exports.
func (l *linker) exportToHost(root *instance) {
	for _, name := range root.order {
		switch exported := root.exports[name].value.(type) {
		case *function:
			l.exportFunction("", name, exported)
		case *instance:
			l.step(len(exported.order))
			for _, inner := range exported.order {
				if f, ok := exported.exports[inner].value.(*function); ok {
					l.exportFunction(name, inner, f)
				}
			}
		}
	}
}

func (l *linker) exportFunction(iface, name string, f *function) {
	switch {
	case f.host != nil:
		l.fail("its export %q is only its import %q, with no code of its own", name, f.host.name)
	case len(l.world.Exports) == maxExports:
		l.fail("it exports more than %d functions", maxExports)
	}
	l.walk(f.of.Params, f.of.Result)
	x := wit.Export{Interface: iface, Name: name, Type: f.of, Encoding: f.encoding, Realloc: -1, PostReturn: -1}
	x.Function = l.exportCore(f.core, name)
	if needs := liftedNeeds(f.of); needs.memory {
		l.merger.Keep(f.memory)
		if needs.realloc {
			x.Realloc = l.exportCore(f.realloc, name)
		}
	}
	if f.postReturn != nil {
		x.PostReturn = l.exportCore(f.postReturn, name)
	}
	l.world.Exports = append(l.world.Exports, x)
}

// exportCore returns a function's position among the merged module's exports.
func (l *linker) exportCore(function *wasm.Extern, name string) int {
	position, ok := l.exported[function]
	if !ok {
		position = l.merger.Export(l.takingIntegers(function, name))
		l.exported[function] = position
	}
	return position
}
