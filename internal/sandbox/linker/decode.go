package linker

import (
	"bytes"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

const header = "\x00asm\x0d\x00\x01\x00"

const (
	sectionCustom = iota
	sectionCoreModule
	sectionCoreInstance
	sectionCoreType
	sectionComponent
	sectionInstance
	sectionAlias
	sectionType
	sectionCanon
	sectionStart
	sectionImport
	sectionExport
	sectionValue
)

// decoder reads the binary format of components, and fails as its Reader does.
type decoder struct {
	wasm.Reader
	depth       int
	spent, cost int // on the whole file, and on the present definition
	customSections
}

// customSections holds those that go into a [wit.World].
type customSections struct{ docs, manifest []byte }

// decode returns a component's definitions.
func decode(binary []byte) ([]definition, customSections) {
	d := &decoder{Reader: wasm.NewReader(binary)}
	definitions := d.component()
	return definitions, d.customSections
}

// spend counts a definition, an entry of a list in one, or 64 bytes of a name.
func (d *decoder) spend(n int) {
	if d.spent, d.cost = d.spent+n, d.cost+n; d.spent > maxDefinitions {
		d.Fail("it has more than %d definitions", maxDefinitions)
	}
}

func (d *decoder) count(what string) int {
	n := d.Count(what, maxDefinitions)
	d.spend(n)
	return n
}

func (d *decoder) name() string {
	name := d.Name()
	d.spend(len(name) / 64)
	return name
}

func (d *decoder) enter() (leave func()) {
	if d.depth++; d.depth > maxDepth {
		d.Fail("it has more than %d levels of nested components or instance types", maxDepth)
	}
	return func() { d.depth-- }
}

// choice reads a byte that picks one of n forms.
func (d *decoder) choice(what string, n byte) byte {
	b := d.Byte()
	if b >= n {
		d.Fail("0x%02x is not a kind of %s", b, what)
	}
	return b
}

func (d *decoder) present() bool { return d.choice("optional part", 2) == 1 }

func (d *decoder) unsupported(feature string) {
	d.Fail("it uses %s, which is not part of WASI 0.2; build it for WASI 0.2, with synchronous functions only", feature)
}

func (d *decoder) definition(read func() any) definition {
	outer, offset := d.cost, d.Offset()
	d.cost = 1
	form := read()
	cost := d.cost
	d.cost = outer
	return definition{offset, cost, form}
}

func (d *decoder) component() (definitions []definition) {
	defer d.enter()()
	if string(d.Bytes(uint32(len(header)))) != header {
		d.Fail("it is a component in an unknown version of the format; rebuild it with a current toolchain")
	}
	for file := d.Reader; len(file.Rest()) > 0; d.Reader = file {
		id := file.Byte()
		d.Reader = file.Sized()
		definitions = d.section(id, definitions)
		if len(d.Rest()) > 0 {
			d.Fail("section %d has bytes left over", id)
		}
	}
	return definitions
}

func (d *decoder) section(id byte, definitions []definition) []definition {
	var read func() any
	switch id {
	case sectionCustom:
		d.spend(1)
		d.custom()
		return definitions
	case sectionCoreModule:
		d.spend(1)
		return append(definitions, d.definition(func() any { return &coreModule{offset: d.Offset(), binary: d.rest()} }))
	case sectionComponent:
		d.spend(1)
		return append(definitions, d.definition(func() any { return nestedComponent{d.component()} }))
	case sectionCoreInstance:
		read = d.coreInstance
	case sectionCoreType:
		read = d.coreType
	case sectionInstance:
		read = d.instance
	case sectionAlias:
		read = d.alias
	case sectionType:
		read = d.typeDefinition
	case sectionCanon:
		read = d.canon
	case sectionImport:
		read = d.declaration
	case sectionExport:
		read = d.export
	case sectionStart, sectionValue:
		d.unsupported("a component's start function or value")
	default:
		d.Fail("section id %d is unknown", id)
	}
	n := d.Count("definitions", maxDefinitions)
	d.spend(max(n, 1))
	for range n {
		definitions = append(definitions, d.definition(read))
	}
	return definitions
}

func (d *decoder) rest() []byte { return d.Bytes(uint32(len(d.Rest()))) }

func (d *decoder) custom() {
	const docsVersion = "\x01"
	name, content := d.Name(), d.rest()
	if docs, ok := bytes.CutPrefix(content, []byte(docsVersion)); ok && name == "package-docs" && d.depth == 1 {
		d.docs = docs
	}
	if name == "wasmtool-manifest" && d.depth == 1 {
		d.manifest = content
	}
}

func (d *decoder) coreSort() sort {
	switch b := d.Byte(); {
	case b <= byte(sortCoreGlobal):
		return sort(b)
	case b >= 0x10 && b <= 0x12:
		return sortCoreType + sort(b-0x10)
	case b == 0x04:
		d.unsupported("a tag of the exception handling proposal")
	default:
		d.Fail("0x%02x is not a kind of core definition", b)
	}
	return 0
}

func (d *decoder) sort() sort {
	b := d.choice("definition", 6)
	switch b {
	case 0:
		return d.coreSort()
	case 2:
		d.unsupported("a component's value")
	}
	return [...]sort{1: sortFunc, 3: sortType, 4: sortComponent, 5: sortInstance}[b]
}

// references reads a list of definitions under names that differ.
func (d *decoder) references(name func() string, sort func() sort) (list []reference) {
	seen := map[string]bool{}
	for range d.count("arguments or exports") {
		r := reference{name(), sort(), d.U32()}
		if seen[r.name] {
			d.Fail("it gives the name %q twice", r.name)
		}
		seen[r.name], list = true, append(list, r)
	}
	return list
}

// sortAmong returns a function that reads a sort, which must be one that the predicate allows there.
func (d *decoder) sortAmong(read func() sort, allowed func(sort) bool) func() sort {
	return func() sort {
		s := read()
		if !allowed(s) {
			d.Fail("a %s cannot be used in this place", s)
		}
		return s
	}
}

func (s sort) isExtern() bool { return s <= sortCoreGlobal }

// isPublic reports whether a component can import and export the sort.
func (s sort) isPublic() bool { return s == sortCoreModule || s >= sortFunc }

func (d *decoder) publicSort() sort { return d.sortAmong(d.sort, sort.isPublic)() }

func (d *decoder) coreInstance() any {
	if d.choice("core instance", 2) == 1 {
		return bundle{sortCoreInstance, d.references(d.name, d.sortAmong(d.coreSort, sort.isExtern))}
	}
	isInstance := func(s sort) bool { return s == sortCoreInstance }
	return instantiation{reference{sort: sortCoreModule, index: d.U32()}, d.references(d.name, d.sortAmong(d.coreSort, isInstance))}
}

func (d *decoder) instance() any {
	if d.choice("instance", 2) == 1 {
		return bundle{sortInstance, d.references(d.externName, d.publicSort)}
	}
	return instantiation{reference{sort: sortComponent, index: d.U32()}, d.references(d.name, d.publicSort)}
}

func (d *decoder) alias() any {
	s, from := d.sort(), d.choice("alias", 3)
	switch {
	case from == 0 && s.isPublic():
		return exportAlias{reference{sort: sortInstance, index: d.U32()}, s, d.name()}
	case from == 1 && s.isExtern():
		return exportAlias{reference{sort: sortCoreInstance, index: d.U32()}, s, d.name()}
	case from == 2 && (s == sortCoreType || s == sortCoreModule || s == sortType || s == sortComponent):
		return outerAlias{d.U32(), reference{sort: s, index: d.U32()}}
	}
	d.Fail("a %s cannot be used in this kind of alias", s)
	return nil
}

func (d *decoder) declaration() any { return declaration{d.externName(), d.externType()} }

func (d *decoder) export() any {
	e := export{reference: reference{d.externName(), d.publicSort(), d.U32()}}
	if d.present() {
		e.as = new(d.externType())
	}
	return e
}

func (d *decoder) canon() any {
	switch op := d.Byte(); op {
	case 0x00:
		d.choice("lift", 1)
		coreFunc, options := d.U32(), d.options()
		return lift{coreFunc, d.U32(), options}
	case 0x01:
		d.choice("lower", 1)
		return lower{d.U32(), d.options()}
	case 0x02, 0x03, 0x04:
		return builtin{[...]wit.Role{wit.NewResource, wit.DropResource, wit.ResourceRep}[op-2], d.U32()}
	default:
		if op <= 0x2d || op >= 0x40 && op <= 0x42 {
			d.unsupported("a built-in function for async, streams or threads")
		}
		d.Fail("0x%02x is not a kind of canonical function", op)
	}
	return nil
}

func (d *decoder) options() (o optionIndices) {
	const memory, async, callback = 3, 6, 7
	var encoding *uint32
	for range d.count("options") {
		target, value := &encoding, uint32(d.choice("canonical option", callback+1))
		switch {
		case value >= async:
			d.unsupported("an async function")
		case value >= memory:
			target = [...]**uint32{&o.memory, &o.realloc, &o.postReturn}[value-memory]
			value = d.U32()
		default:
			o.encoding = wit.Encoding(value)
		}
		if *target != nil {
			d.Fail("a canonical option is given twice")
		}
		*target = &value
	}
	return o
}
