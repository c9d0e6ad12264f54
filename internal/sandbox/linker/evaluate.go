package linker

import "github.com/wasmtool/wasmtool/internal/sandbox/wasm"

// item is what a definition evaluates to. By its sort, the value is:
//
//	core function, table, memory, global   *wasm.Extern
//	core type                              coreType
//	core module                            *coreModule
//	core instance                          coreInstance
//	function                               *function
//	type                                   see types.go
//	component                              *closure
//	instance                               *instance
type item struct {
	sort  sort
	value any
}

type coreInstance map[string]*wasm.Extern

// instance holds the exports of a component, in their order.
type instance struct {
	order   []string
	exports map[string]item
	taken   names
}

func (l *linker) addExport(to *instance, name string, exported item) {
	if to.exports == nil {
		to.exports, to.taken = map[string]item{}, names{}
	}
	if !to.taken.add(name) {
		l.fail("it gives the name %q twice", name)
	}
	to.order, to.exports[name] = append(to.order, name), exported
}

// scope holds the index spaces of a component, or of an instance's type, while it is evaluated.
type scope struct {
	spaces [sortCount][]any
	outer  *scope
}

// closure is a component or an instance's type, with the scope as it was where that was
// defined. It cannot see itself or anything later, so evaluation cannot loop.
type closure struct {
	definitions []definition
	outer       scope
}

// provider returns the item for a declaration that was made in a scope.
type provider func(*scope, declaration) item

func (l *linker) get(s *scope, sort sort, index uint32) any {
	if uint64(index) >= uint64(len(s.spaces[sort])) {
		l.fail("it refers to %s %d, which does not exist", sort, index)
	}
	return s.spaces[sort][index]
}

func (l *linker) item(s *scope, r reference) item { return item{r.sort, l.get(s, r.sort, r.index)} }

func (l *linker) extern(s *scope, sort sort, index uint32) *wasm.Extern {
	return l.get(s, sort, index).(*wasm.Extern)
}

// run evaluates definitions in order, in a new scope. It returns the items that
// they declare and those that they export.
func (l *linker) run(definitions []definition, outer *scope, provide provider) (declared, exported *instance) {
	defer l.enter()()
	caller := l.offset
	s, declared, exported := &scope{outer: outer}, &instance{}, &instance{}
	for _, d := range definitions {
		l.offset = d.offset
		l.step(d.cost)
		var defined item
		switch form := d.form.(type) {
		case declaration:
			defined = provide(s, form)
			l.addExport(declared, form.name, defined)
		case export:
			if defined = l.item(s, form.reference); form.as != nil {
				defined = l.match(s, declaration{form.name, *form.as}, defined)
			}
			defined = named(defined, form.name)
			l.addExport(exported, form.name, defined)
		default:
			defined = l.define(s, form)
		}
		s.spaces[defined.sort] = append(s.spaces[defined.sort], defined.value)
	}
	l.offset = caller
	return declared, exported
}

func (l *linker) define(s *scope, form any) item {
	switch form := form.(type) {
	case *coreModule:
		return item{sortCoreModule, form}
	case coreType:
		return item{sortCoreType, form}
	case nestedComponent:
		return item{sortComponent, l.enclose(s, form.definitions)}
	case instantiation:
		l.countInstance()
		if form.of.sort == sortCoreModule {
			return item{sortCoreInstance, l.instantiateModule(s, form)}
		}
		return item{sortInstance, l.instantiateComponent(s, form)}
	case bundle:
		return item{form.sort, l.bundle(s, form)}
	case exportAlias:
		return l.exportOf(l.item(s, form.instance), form.sort, form.name)
	case outerAlias:
		for range form.levels {
			if s = s.outer; s == nil {
				l.fail("an alias reaches outside the outermost component")
			}
		}
		return l.item(s, form.target)
	case lift:
		return item{sortFunc, l.lift(s, form)}
	case lower:
		return item{sortCoreFunc, l.lower(s, form)}
	case builtin:
		return item{sortCoreFunc, l.builtin(form.role, typeAt[*resource](l, s, form.resource, "a resource"), s)}
	}
	return item{sortType, l.defineType(s, form)}
}

func (l *linker) enclose(s *scope, definitions []definition) *closure {
	l.step(1) // for the copy of the scope
	return &closure{definitions, *s}
}

func (l *linker) instantiateModule(s *scope, form instantiation) coreInstance {
	module, arguments := l.item(s, form.of).value.(*coreModule), map[string]coreInstance{}
	for _, argument := range form.arguments {
		arguments[argument.name] = l.item(s, argument).value.(coreInstance)
	}
	if module.instantiated {
		l.spend(&l.repeatedBytes, int64(len(module.binary)), maxRepeatedBytes, "bytes of core modules that it instantiates again")
	}
	module.instantiated = true
	return l.merger.Instantiate(module.binary, module.offset, func(module, name string) *wasm.Extern { return arguments[module][name] })
}

func (l *linker) instantiateComponent(s *scope, form instantiation) *instance {
	component, arguments := l.item(s, form.of).value.(*closure), map[string]item{}
	for _, argument := range form.arguments {
		arguments[argument.name] = l.item(s, argument)
	}
	_, exported := l.run(component.definitions, &component.outer, l.matching(arguments))
	return exported
}

func (l *linker) bundle(s *scope, form bundle) any {
	if form.sort == sortCoreInstance {
		core := coreInstance{}
		for _, r := range form.exports {
			core[r.name] = l.extern(s, r.sort, r.index)
		}
		return core
	}
	bundled := &instance{}
	for _, r := range form.exports {
		l.addExport(bundled, r.name, l.item(s, r))
	}
	return bundled
}

func (l *linker) exportOf(from item, want sort, name string) (found item) {
	if core, ok := from.value.(coreInstance); !ok {
		found = from.value.(*instance).exports[name]
	} else if e := core[name]; e != nil {
		found = item{sort(e.Kind()), e}
	}
	if found.value == nil || found.sort != want {
		l.fail("it refers to the %s %q of an instance, which exports no such thing", want, name)
	}
	return found
}
