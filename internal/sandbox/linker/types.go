package linker

import (
	"fmt"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// The value of a type is a *wit.Type, a wit.Func, a *resource, a componentSyntax, or the
// *closure of an instance's type. That last is evaluated anew at each use, because its
// resources stand for those of whichever instance it describes.

// resource is a type of resource. Two are the same if their names are.
type resource struct {
	name       string // as in wit.Type
	owner      *scope // the component that defines it, or nil for the host
	destructor *wasm.Extern
}

var primitives = func() (types [wit.String + 1]*wit.Type) {
	for kind := range types {
		types[kind] = wit.New(wit.Type{Kind: wit.Kind(kind)})
	}
	return types
}()

// typeAt returns a type, which must be of the kind that T stands for.
func typeAt[T any](l *linker, s *scope, index uint32, what string) T {
	t, ok := l.get(s, sortType, index).(T)
	if !ok {
		l.fail("type %d is not %s", index, what)
	}
	return t
}

func (l *linker) defineType(s *scope, form any) any {
	switch form := form.(type) {
	case valueSyntax:
		return l.defineValueType(s, form)
	case funcSyntax:
		return wit.Func{
			Params: l.defineValueType(s, valueSyntax{kind: wit.Record, elem: noType, fields: form.params}),
			Result: l.valueType(s, form.result),
		}
	case resourceSyntax:
		l.resources++
		r := &resource{name: fmt.Sprint("#", l.resources), owner: s}
		if form.destructor != nil {
			r.destructor = l.coreFunc(s, *form.destructor, "a destructor", wasm.Signature{Params: "i"})
		}
		return r
	case instanceSyntax:
		return l.enclose(s, form.declarations)
	}
	return form.(componentSyntax)
}

func (l *linker) defineValueType(s *scope, form valueSyntax) *wit.Type {
	t := wit.Type{Kind: form.kind}
	if form.kind == wit.Own || form.kind == wit.Borrow {
		t.Resource = typeAt[*resource](l, s, uint32(form.elem), "a resource").name
	} else {
		t.Elem = l.valueType(s, form.elem)
	}
	for _, field := range form.fields {
		t.Fields = append(t.Fields, wit.Field{Name: field.name, Type: l.valueType(s, field.of)})
	}
	defined := wit.New(t)
	switch {
	case defined.Depth > maxTypeDepth:
		l.fail("a type is nested more than %d deep", maxTypeDepth)
	case defined.Weight > maxTypeWeight:
		l.fail("a type has more than %d parts when written out in full", maxTypeWeight)
	}
	return defined
}

func (l *linker) valueType(s *scope, r typeRef) *wit.Type {
	switch {
	case r == noType:
		return nil
	case r < 0:
		return primitives[-1-r]
	}
	return typeAt[*wit.Type](l, s, uint32(r), "a value type")
}

// walk counts types that the linker or the host will go through in full.
func (l *linker) walk(types ...*wit.Type) {
	for _, t := range types {
		if t != nil {
			l.spend(&l.typeNodes, t.Weight, maxTypeNodes, "parts in the types that it imports and exports")
		}
	}
}

// named gives a value type the name under which it is exported. Other items stay as they are.
func named(i item, name string) item {
	if t, ok := i.value.(*wit.Type); ok {
		renamed := *t
		renamed.Name, i.value = name, &renamed
	}
	return i
}

func holdsBorrow(t *wit.Type) bool {
	if t == nil || !t.HasHandles {
		return false
	}
	for _, field := range t.Fields {
		if holdsBorrow(field.Type) {
			return true
		}
	}
	return t.Kind == wit.Borrow || holdsBorrow(t.Elem)
}

// funcType returns the type of a function that is imported or lifted.
func (l *linker) funcType(s *scope, index uint32) wit.Func {
	f := typeAt[wit.Func](l, s, index, "a function type")
	if l.walk(f.Params, f.Result); holdsBorrow(f.Result) {
		l.fail("a function returns a borrowed handle")
	}
	return f
}
