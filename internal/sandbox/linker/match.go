package linker

import "github.com/wasmtool/wasmtool/internal/sandbox/wit"

// matching provides each declaration with the item of its name, which must fit it.
func (l *linker) matching(given map[string]item) provider {
	return func(s *scope, want declaration) item {
		found, ok := given[want.name]
		if !ok {
			l.fail("a nested component or instance lacks the %s %q", want.of.sort, want.name)
		}
		return l.match(s, want, found)
	}
}

// match checks an item against a declaration, and returns it as that shows it. A core
// module or a component is checked when it is instantiated, against its real arguments.
func (l *linker) match(s *scope, want declaration, given item) item {
	if given.sort != want.of.sort {
		l.fail("%q must be of the sort %s, and is of the sort %s", want.name, want.of.sort, given.sort)
	}
	fits := true
	switch given.sort {
	case sortFunc:
		// The declared type is kept, since its parts carry the names under which they were exported.
		f, declared := *given.value.(*function), l.funcType(s, want.of.index)
		fits, f.of, given.value = f.of.Equal(declared), declared, &f
	case sortType:
		if _, fits = given.value.(*resource); !want.of.anyResource {
			fits = l.sameType(l.get(s, sortType, want.of.index), given.value)
		}
	case sortInstance:
		of := typeAt[*closure](l, s, want.of.index, "an instance type")
		given.value, _ = l.run(of.definitions, &of.outer, l.matching(given.value.(*instance).exports))
	case sortComponent:
		typeAt[componentSyntax](l, s, want.of.index, "a component type")
	case sortCoreModule:
		l.get(s, sortCoreType, want.of.index)
	}
	if !fits {
		l.fail("the %s %q does not have the type that is declared for it", given.sort, want.name)
	}
	return given
}

func (l *linker) sameType(a, b any) bool {
	switch a := a.(type) {
	case *wit.Type:
		l.walk(a)
		b, ok := b.(*wit.Type)
		return ok && a.Equal(b)
	case wit.Func:
		l.walk(a.Params, a.Result)
		b, ok := b.(wit.Func)
		return ok && a.Equal(b)
	case *resource:
		b, ok := b.(*resource)
		return ok && a.name == b.name
	case *closure: // an instance is checked against whichever of the two describes it
		_, ok := b.(*closure)
		return ok
	}
	return a == b
}
