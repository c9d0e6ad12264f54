package linker

import "github.com/wasmtool/wasmtool/internal/sandbox/wit"

// The bytes that begin a type.
const (
	codeBool         = 0x7f
	codeString       = 0x73
	codeRecord       = 0x72
	codeVariant      = 0x71
	codeList         = 0x70
	codeTuple        = 0x6f
	codeFlags        = 0x6e
	codeEnum         = 0x6d
	codeOption       = 0x6b
	codeResult       = 0x6a
	codeOwn          = 0x69
	codeBorrow       = 0x68
	codeErrorContext = 0x64
	codeCoreFunc     = 0x60
	codeCoreModule   = 0x50
	codeInstance     = 0x42
	codeComponent    = 0x41
	codeFunc         = 0x40
	codeResource     = 0x3f
	codeI32          = 0x7f
)

// laterTypes names the types that came after WASI 0.2.
var laterTypes = map[byte]string{
	0x67: "a list of fixed length", 0x66: "a stream", 0x65: "a future", codeErrorContext: "an error-context",
	0x63: "a map", 0x43: "an async function",
}

func (d *decoder) typeDefinition() any {
	switch code := d.Byte(); code {
	case codeFunc:
		f := funcSyntax{params: d.fields(d.label, d.typeRef), result: noType}
		if d.choice("result", 2) == 0 {
			f.result = d.typeRef()
		} else if d.Byte() != 0 {
			d.unsupported("a function with named results")
		}
		return f
	case codeResource:
		if d.Byte() != codeI32 {
			d.Fail("a resource is not represented by an i32")
		}
		if d.present() {
			return resourceSyntax{new(d.U32())}
		}
		return resourceSyntax{}
	case codeInstance:
		return instanceSyntax{d.declarations(false)}
	case codeComponent:
		d.declarations(true)
		return componentSyntax{}
	default:
		return d.valueType(code)
	}
}

func (d *decoder) valueType(code byte) valueSyntax {
	noName, noPayload := func() string { return "" }, func() typeRef { return noType }
	t := valueSyntax{elem: noType}
	switch code {
	case codeList:
		return valueSyntax{kind: wit.List, elem: d.typeRef()}
	case codeOwn:
		return valueSyntax{kind: wit.Own, elem: typeRef(d.U32())}
	case codeBorrow:
		return valueSyntax{kind: wit.Borrow, elem: typeRef(d.U32())}
	case codeOption:
		t.kind, t.fields = wit.Option, []fieldSyntax{{"none", noType}, {"some", d.typeRef()}}
	case codeResult:
		t.kind, t.fields = wit.Result, []fieldSyntax{{"ok", d.optionalType()}, {"err", d.optionalType()}}
	case codeRecord:
		t.kind, t.fields = wit.Record, d.fields(d.label, d.typeRef)
	case codeTuple:
		t.kind, t.fields = wit.Tuple, d.fields(noName, d.typeRef)
	case codeVariant:
		t.kind, t.fields = wit.Variant, d.fields(d.label, d.casePayload)
	case codeEnum:
		t.kind, t.fields = wit.Enum, d.fields(d.label, noPayload)
	case codeFlags:
		if t.kind, t.fields = wit.Flags, d.fields(d.label, noPayload); len(t.fields) > maxFlags {
			d.Fail("a type has %d flags; the limit is %d", len(t.fields), maxFlags)
		}
	default:
		t.kind = d.primitive(code)
		return t
	}
	if len(t.fields) == 0 {
		d.Fail("a record, tuple, variant, enum or flags type is empty")
	}
	return t
}

func (d *decoder) primitive(code byte) wit.Kind {
	if name, ok := laterTypes[code]; ok {
		d.unsupported(name)
	}
	if code < codeString || code > codeBool {
		d.Fail("0x%02x does not begin a type", code)
	}
	return wit.Kind(codeBool - code)
}

func (d *decoder) typeRef() typeRef {
	if rest := d.Rest(); len(rest) > 0 && rest[0] >= 0x40 && rest[0] < 0x80 {
		return -1 - typeRef(d.primitive(d.Byte()))
	}
	index := d.S33()
	if index < 0 {
		d.Fail("it refers to type %d, which does not exist", index)
	}
	return typeRef(index)
}

func (d *decoder) optionalType() typeRef {
	if d.present() {
		return d.typeRef()
	}
	return noType
}

func (d *decoder) casePayload() typeRef {
	payload := d.optionalType()
	d.choice("case", 1)
	return payload
}

func (d *decoder) fields(name func() string, of func() typeRef) []fieldSyntax {
	fields, seen := make([]fieldSyntax, d.count("fields")), names{}
	for n := range fields {
		fields[n] = fieldSyntax{name(), of()}
		if name := fields[n].name; name != "" && !seen.add(name) {
			d.Fail("it gives the name %q twice", name)
		}
	}
	return fields
}

func (d *decoder) externType() externType {
	t := externType{sort: d.publicSort()}
	if t.anyResource = t.sort == sortType && d.choice("bound on a type", 2) == 1; !t.anyResource {
		t.index = d.U32()
	}
	return t
}

// declarations reads the content of the type of an instance, or of a component, which has imports too.
func (d *decoder) declarations(withImports bool) (list []definition) {
	defer d.enter()()
	const importDeclaration = 3
	readers := [...]func() any{d.coreType, d.typeDefinition, d.alias, d.declaration, d.declaration}
	for range d.count("declarations") {
		kind := d.choice("declaration", byte(len(readers)))
		declared := d.definition(readers[kind])
		allowed := kind != importDeclaration || withImports
		switch form := declared.form.(type) {
		case resourceSyntax:
			allowed = false
		case exportAlias:
			allowed = form.sort == sortType || form.sort == sortInstance
		case outerAlias:
			allowed = form.target.sort == sortType || form.target.sort == sortCoreType
		}
		if !allowed {
			d.Fail("the type of an instance or component holds a definition that cannot be there")
		}
		list = append(list, declared)
	}
	return list
}

func (d *decoder) coreType() any {
	if rest := d.Rest(); len(rest) == 0 || rest[0] != codeCoreModule {
		d.coreFuncType()
		return coreType{}
	}
	d.Byte()
	for range d.count("declarations") {
		switch d.choice("core declaration", 4) {
		case 0: // an import
			d.name()
			d.name()
			d.SkipExternType()
		case 1:
			d.coreFuncType()
		case 2: // an outer alias of a type
			if string(d.Bytes(2)) != "\x10\x01" {
				d.Fail("the type of a core module holds an alias that cannot be there")
			}
			d.U32()
			d.U32()
		case 3: // an export
			d.name()
			d.SkipExternType()
		}
	}
	return coreType{}
}

func (d *decoder) coreFuncType() {
	if code := d.Byte(); code != codeCoreFunc {
		d.Fail("0x%02x does not begin a core function type; the garbage collection proposal is not supported", code)
	}
	d.SkipFuncType()
}
