package wit

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Scope holds types by name, so that the host can declare its interfaces in WIT's own
// notation. It reads only text that is part of this program, and panics on a mistake.
// The zero Scope has the primitive types.
type Scope struct{ named map[string]*Type }

var primitiveKinds = map[string]Kind{
	"bool": Bool, "s8": S8, "u8": U8, "s16": S16, "u16": U16, "s32": S32, "u32": U32, "s64": S64, "u64": U64,
	"f32": F32, "f64": F64, "char": Char, "string": String,
}

var declaredKinds = map[string]Kind{"record": Record, "variant": Variant, "enum": Enum, "flags": Flags}

// With returns a wider scope. The declarations are any of
//
//	resource file;  type size = u64;  enum e { a, b }  flags f { a, b }
//	record r { a: u8, b: string }  variant v { a, b(u8) }
//
// and their resources belong to the named interface, such as "wasi:io/streams".
func (s Scope) With(interfaceName, declarations string) Scope {
	wider := Scope{named: map[string]*Type{}}
	maps.Copy(wider.named, s.named)
	for p := wider.parser(declarations); len(p.tokens) > 0; p.accept(";") {
		switch keyword, name := p.next(), p.next(); keyword {
		case "resource":
			wider.named[name] = New(Type{Kind: Own, Resource: interfaceName + "#" + name})
		case "type":
			p.expect("=")
			wider.named[name] = p.valueType()
		default:
			p.expect("{")
			wider.named[name] = New(Type{Kind: declaredKinds[keyword], Fields: p.fields("}")})
		}
	}
	return wider
}

// Type reads a type such as "list<tuple<string, u8>>".
func (s Scope) Type(text string) *Type { return s.parser(text).valueType() }

// Func reads a function's type, such as "(name: string) -> option<u8>".
func (s Scope) Func(text string) (f Func) {
	p := s.parser(text)
	p.expect("(")
	f.Params = New(Type{Kind: Record, Fields: p.fields(")")})
	if p.accept("-") {
		p.expect(">")
		f.Result = p.valueType()
	}
	return f
}

// Case returns the value of a variant's case of that name, which must be one.
func (t *Type) Case(name string, payload Value) Case {
	index := slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == name })
	if index < 0 {
		panic(fmt.Sprintf("wit: there is no case %q", name))
	}
	return Case{Index: index, Payload: payload}
}

type parser struct {
	Scope
	tokens []string
}

var spaceOut = strings.NewReplacer("<", " < ", ">", " > ", "(", " ( ", ")", " ) ", ",", " , ", ":", " : ", ";", " ; ")

func (s Scope) parser(text string) *parser {
	return &parser{Scope: s, tokens: strings.Fields(spaceOut.Replace(text))}
}

func (p *parser) next() (token string) {
	token, p.tokens = p.tokens[0], p.tokens[1:]
	return token
}

func (p *parser) accept(token string) bool {
	return len(p.tokens) > 0 && p.tokens[0] == token && p.next() == token
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		panic(fmt.Sprintf("wit: %q is missing before %q", token, p.tokens))
	}
}

func (p *parser) fields(end string) (fields []Field) {
	for ; !p.accept(end); p.accept(",") {
		field := Field{Name: p.next()}
		if p.accept(":") {
			field.Type = p.valueType()
		} else if p.accept("(") {
			field.Type = p.valueType()
			p.expect(")")
		}
		fields = append(fields, field)
	}
	return fields
}

func (p *parser) valueType() *Type {
	name := p.next()
	var parts []*Type
	if p.accept("<") {
		for ; !p.accept(">"); p.accept(",") {
			parts = append(parts, p.valueType())
		}
	}
	switch name {
	case "_":
		return nil
	case "list":
		return New(Type{Kind: List, Elem: parts[0]})
	case "borrow":
		return New(Type{Kind: Borrow, Resource: parts[0].Resource})
	case "option":
		return New(Type{Kind: Option, Fields: []Field{{Name: "none"}, {"some", parts[0]}}})
	case "result":
		parts = append(parts, nil, nil)
		return New(Type{Kind: Result, Fields: []Field{{"ok", parts[0]}, {"err", parts[1]}}})
	case "tuple":
		tuple := Type{Kind: Tuple}
		for _, part := range parts {
			tuple.Fields = append(tuple.Fields, Field{Type: part})
		}
		return New(tuple)
	}
	if kind, primitive := primitiveKinds[name]; primitive {
		return New(Type{Kind: kind})
	}
	if p.named[name] == nil {
		panic(fmt.Sprintf("wit: there is no type %q", name))
	}
	return p.named[name]
}
