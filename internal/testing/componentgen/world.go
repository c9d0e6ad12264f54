package componentgen

import (
	"slices"
	"strconv"
	"strings"

	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

// world writes the imports and exports of a [Guest].
type world struct {
	*Guest
	Builder
	options   []Option
	instances map[string]int // by the interface's name with its version
}

func (w *world) lowerImports() (coreInstance int) {
	var lowered []Item
	for n, i := range w.imports {
		var function int
		switch {
		case i.builtin != 0:
			function = w.Builtin(i.builtin, w.resource(i.resource))
		case i.iface == "":
			w.needResources(resourcesIn(i.of.Params, i.of.Result))
			function = w.Lower(w.Builder.Import(i.name, Func, w.FuncType(i.of)), w.options...)
		default:
			function = w.Lower(w.Alias(Func, w.instance(i.iface), i.name), w.options...)
		}
		lowered = append(lowered, Item{strconv.Itoa(n), CoreFunc, function})
	}
	return w.CoreInstance(lowered...)
}

func (w *world) liftExports(main int) {
	var order []string
	interfaces := map[string][]Item{}
	for n, x := range w.exports {
		options := slices.Clip(w.options)
		if x.PostReturn != nil {
			options = append(options, PostReturn(w.CoreAlias(CoreFunc, main, "post"+strconv.Itoa(n))))
		}
		w.needResources(resourcesIn(x.of.Params, x.of.Result))
		function := w.Lift(w.CoreAlias(CoreFunc, main, strconv.Itoa(n)), w.FuncType(x.of), options...)
		if x.iface == "" {
			w.Builder.Export(x.name, Func, function)
			continue
		}
		if interfaces[x.iface] == nil {
			order = append(order, x.iface)
		}
		interfaces[x.iface] = append(interfaces[x.iface], Item{x.name, Func, function})
	}
	for _, iface := range order {
		w.Builder.Export(iface, Instance, w.Instance(interfaces[iface]...))
	}
}

func (w *world) needResources(resources []string) {
	for _, resource := range resources {
		w.resource(resource)
	}
}

// resource returns the type index of a resource, which it first defines or imports.
func (w *world) resource(resource string) int {
	if _, ok := w.resources[resource]; !ok {
		if iface, name, _ := strings.Cut(resource, "#"); iface == "" {
			index := w.Define(TypeSection, Type, 0x3f, 0x7f, 0)
			w.NameResource(resource, w.Builder.Export(name, Type, index))
		} else {
			w.NameResource(resource, w.Alias(Type, w.instance(w.versioned(iface)), name))
		}
	}
	return w.resources[resource]
}

// versioned returns an interface's name with the version at which it is imported.
func (w *world) versioned(iface string) string {
	for _, i := range w.imports {
		if i.iface == iface || strings.HasPrefix(i.iface, iface+"@") {
			return i.iface
		}
	}
	return iface + "@0.2.0"
}

// allResources lists every resource that the guest mentions.
func (w *world) allResources() (resources []string) {
	for _, i := range w.imports {
		resources = append(append(resources, resourcesIn(i.of.Params, i.of.Result)...), i.resource)
	}
	for _, x := range w.exports {
		resources = append(resources, resourcesIn(x.of.Params, x.of.Result)...)
	}
	slices.Sort(resources)
	return slices.Compact(resources)
}

// instance returns the index of an interface, which it first imports, after those
// whose resources it uses.
func (w *world) instance(iface string) int {
	if index, ok := w.instances[iface]; ok {
		return index
	}
	instanceType := w.InstanceType(func(t *Builder) {
		for _, resource := range w.allResources() {
			if owner, name, _ := strings.Cut(resource, "#"); owner != "" && w.versioned(owner) == iface {
				t.NameResource(resource, t.Declare(name, Type, 1))
			}
		}
		declared := map[string]bool{}
		for _, i := range w.imports {
			if i.iface != iface || declared[i.name] {
				continue
			}
			for _, resource := range resourcesIn(i.of.Params, i.of.Result) {
				if _, ok := t.resources[resource]; !ok {
					t.NameResource(resource, t.OuterAlias(Type, 1, w.resource(resource)))
				}
			}
			declared[i.name] = true
			t.Declare(i.name, Func, gen.U(t.FuncType(i.of)))
		}
	})
	w.instances[iface] = w.Builder.Import(iface, Instance, instanceType)
	return w.instances[iface]
}
