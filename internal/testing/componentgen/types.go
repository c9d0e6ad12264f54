package componentgen

import (
	"fmt"

	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

// Of returns a type without parts, or one whose parts have no names: a list, a tuple,
// an option of one part, or a result of two, which may be nil.
func Of(kind wit.Kind, parts ...*wit.Type) *wit.Type {
	t := wit.Type{Kind: kind}
	switch kind {
	case wit.List:
		t.Elem = parts[0]
	case wit.Option:
		t.Fields = []wit.Field{{Name: "none"}, {Name: "some", Type: parts[0]}}
	case wit.Result:
		t.Fields = []wit.Field{{Name: "ok", Type: parts[0]}, {Name: "err", Type: parts[1]}}
	default:
		for _, part := range parts {
			t.Fields = append(t.Fields, wit.Field{Type: part})
		}
	}
	return wit.New(t)
}

// Named returns a record, variant, enum or flags. Each name may be followed by its type.
func Named(kind wit.Kind, namesAndTypes ...any) *wit.Type {
	t := wit.Type{Kind: kind}
	for _, part := range namesAndTypes {
		if name, ok := part.(string); ok {
			t.Fields = append(t.Fields, wit.Field{Name: name})
		} else {
			t.Fields[len(t.Fields)-1].Type = part.(*wit.Type)
		}
	}
	return wit.New(t)
}

// Signature returns a function's type. The result may be nil, and each parameter is a name and a type.
func Signature(result *wit.Type, params ...any) wit.Func {
	return wit.Func{Params: Named(wit.Record, params...), Result: result}
}

// FuncType adds a function's type, and the types in it.
func (b *Builder) FuncType(f wit.Func) int {
	params, result := vector(f.Params.Fields, b.field), []byte{1, 0}
	if f.Result != nil {
		result = gen.Cat(0, b.valueType(f.Result))
	}
	return b.Define(TypeSection, Type, 0x40, params, result)
}

// InstanceType adds the type of an instance. In declare, types may be added and aliased,
// and [Builder.Declare] adds the exports.
func (b *Builder) InstanceType(declare func(*Builder)) int {
	inner := &Builder{declarations: new(int)}
	declare(inner)
	return b.Define(TypeSection, Type, 0x42, gen.U(*inner.declarations), inner.content)
}

// Declare gives an instance type an export, whose type is the encoded bound.
func (b *Builder) Declare(name string, sort Sort, bound ...any) int {
	return b.Define(ExportSection, sort, 0, gen.Sized(name), string(sort), gen.Cat(bound...))
}

// NameResource lets handles to that [wit.Type.Resource] refer to the type at an index.
func (b *Builder) NameResource(resource string, index int) {
	if b.resources == nil {
		b.resources = map[string]int{}
	}
	b.resources[resource] = index
}

func (b *Builder) field(f wit.Field) []byte { return gen.Cat(gen.Sized(f.Name), b.valueType(f.Type)) }

func (b *Builder) optional(t *wit.Type) []byte {
	if t == nil {
		return []byte{0}
	}
	return gen.Cat(1, b.valueType(t))
}

func (b *Builder) valueType(t *wit.Type) []byte {
	if t.Kind <= wit.String {
		return []byte{0x7f - byte(t.Kind)}
	}
	index, ok := b.types[t]
	if !ok {
		index = b.publish(t, b.Define(TypeSection, Type, b.compound(t)))
		if b.types == nil {
			b.types = map[*wit.Type]int{}
		}
		b.types[t] = index
	}
	return gen.S(int64(index))
}

// publish gives a name to the kinds of type that the component model lets no
// function use without one.
func (b *Builder) publish(t *wit.Type, index int) int {
	if t.Kind != wit.Record && t.Kind != wit.Variant && t.Kind != wit.Enum && t.Kind != wit.Flags {
		return index
	}
	name := t.Name
	if name == "" {
		name = fmt.Sprint("type", index)
	}
	if b.declarations != nil {
		return b.Declare(name, Type, 0, gen.U(index))
	}
	return b.Define(ImportSection, Type, 0, gen.Sized(name), string(Type), 0, gen.U(index))
}

func (b *Builder) compound(t *wit.Type) []byte {
	label := func(f wit.Field) []byte { return gen.Sized(f.Name) }
	switch t.Kind {
	case wit.List:
		return gen.Cat(0x70, b.valueType(t.Elem))
	case wit.Record:
		return gen.Cat(0x72, vector(t.Fields, b.field))
	case wit.Tuple:
		return gen.Cat(0x6f, vector(t.Fields, func(f wit.Field) []byte { return b.valueType(f.Type) }))
	case wit.Variant:
		return gen.Cat(0x71, vector(t.Fields, func(f wit.Field) []byte { return gen.Cat(label(f), b.optional(f.Type), 0) }))
	case wit.Enum:
		return gen.Cat(0x6d, vector(t.Fields, label))
	case wit.Flags:
		return gen.Cat(0x6e, vector(t.Fields, label))
	case wit.Option:
		return gen.Cat(0x6b, b.valueType(t.Fields[1].Type))
	case wit.Result:
		return gen.Cat(0x6a, b.optional(t.Fields[0].Type), b.optional(t.Fields[1].Type))
	}
	index, ok := b.resources[t.Resource]
	if !ok {
		panic("componentgen: no resource " + t.Resource)
	}
	return gen.Cat(map[wit.Kind]int{wit.Own: 0x69, wit.Borrow: 0x68}[t.Kind], gen.U(index))
}

// withoutHandles returns the type with a u32 in place of each handle.
func withoutHandles(t *wit.Type) *wit.Type {
	switch {
	case t == nil || !t.HasHandles:
		return t
	case t.Resource != "":
		return Of(wit.U32)
	}
	plain := wit.Type{Kind: t.Kind, Elem: withoutHandles(t.Elem)}
	for _, f := range t.Fields {
		plain.Fields = append(plain.Fields, wit.Field{Name: f.Name, Type: withoutHandles(f.Type)})
	}
	return wit.New(plain)
}

// resourcesIn lists the resources that the types have handles to.
func resourcesIn(types ...*wit.Type) (resources []string) {
	for _, t := range types {
		if t == nil || !t.HasHandles {
			continue
		}
		if t.Resource != "" {
			resources = append(resources, t.Resource)
		}
		resources = append(resources, resourcesIn(t.Elem)...)
		for _, f := range t.Fields {
			resources = append(resources, resourcesIn(f.Type)...)
		}
	}
	return resources
}
