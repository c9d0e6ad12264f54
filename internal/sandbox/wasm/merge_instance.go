package wasm

import "fmt"

// instance is a module in a [Merger], with what each of its indices stands for.
type instance struct {
	*Module
	merger *Merger
	number int // among the merger's instances
	// resolve finds an import, or returns nil.
	resolve func(module, name string) *Extern

	spaces          [kindType][]*Extern
	importedGlobals int
	exports         map[string]*Extern
	glue            *Glue // set if it is only that function

	typeIndices map[uint32]uint32 // in the merged module
	nameOf      map[uint32][]byte
}

var kindNames = [...]string{kindFunc: "function", kindTable: "table", kindMemory: "memory", kindGlobal: "global"}

// Instantiate adds an instance of the module that lies at an offset in its file, and
// returns its exports. Resolve returns nil for an import that nothing provides.
func (m *Merger) Instantiate(binary []byte, offset int, resolve func(module, name string) *Extern) map[string]*Extern {
	r := &reader{data: binary, base: offset}
	if string(r.bytes(uint32(len(header)))) != header {
		r.fail("a core module has the wrong header")
	}
	in := &instance{merger: m, number: len(m.instances), resolve: resolve, exports: map[string]*Extern{}, typeIndices: map[uint32]uint32{}}
	in.Module = &Module{referenced: map[uint32]bool{}, instance: in}
	in.parseSections(r)
	m.count(len(in.types) + len(in.exports))
	m.instances = append(m.instances, in)
	if in.start != nil {
		m.starts++
		m.Keep(in.spaces[kindFunc][*in.start])
	}
	return in.exports
}

// bind reads the type of an import, and gives the module the definition that it is bound to.
func (in *instance) bind(r *reader, module, name string) {
	want, e := r.externType(), in.resolve(module, name)
	what := fmt.Sprintf("a core module imports the %s %q", kindNames[want.kind], module+"."+name)
	switch {
	case e == nil:
		r.fail("%s, which it is not given", what)
	case e.kind != want.kind:
		r.fail("%s, and is given a %s", what, kindNames[e.kind])
	}
	in.merger.count(1)
	in.spaces[e.kind] = append(in.spaces[e.kind], e)
	var matches bool
	switch e.kind {
	case kindFunc:
		if uint64(want.typeIndex) >= uint64(len(in.types)) {
			r.fail("it refers to type %d, which does not exist", want.typeIndex)
		}
		signature, given := in.types[want.typeIndex], in.merger.Signature(e)
		if signature != given {
			r.fail("%s as %s, and is given %s", what, signature, given)
		}
		in.functions, in.Imports = append(in.functions, want.typeIndex), append(in.Imports, Import{})
		return
	case kindTable:
		given := e.owner.tables[e.local]
		in.tables, matches = append(in.tables, given), given.fits(want.table)
	case kindMemory:
		if in.hasMemory {
			r.unsupported("multi-memory")
		}
		in.hasMemory, in.InitialPages, in.MaxPages = true, e.owner.InitialPages, e.owner.MaxPages
		matches = table{initial: in.InitialPages, max: in.MaxPages}.fits(want.table)
	case kindGlobal:
		given := e.owner.globals[e.local]
		in.globals, in.importedGlobals = append(in.globals, given), in.importedGlobals+1
		matches = given.valueType == want.global.valueType && given.mutable == want.global.mutable
	}
	if !matches {
		r.fail("%s, and is given one of another type or with other limits", what)
	}
}

func (t table) fits(want table) bool {
	return t.refType == want.refType && t.initial >= want.initial && t.max <= want.max
}

// importedConstant reads the operand of a global.get in a constant expression, and returns its value.
func (in *instance) importedConstant(r *reader) constant {
	g := in.globals[r.index("imported global", in.importedGlobals)]
	if g.mutable {
		r.fail("a constant expression reads a mutable global")
	}
	return g.init
}

// define gives an Extern to each definition in the section that has just been read.
func (in *instance) define(r *reader) {
	sizes := [kindType]int{
		kindFunc: len(in.functions), kindTable: len(in.tables), kindMemory: in.memoryCount(),
		kindGlobal: len(in.globals), kindElement: len(in.elements), kindData: len(in.segments),
	}
	for kind, size := range sizes {
		for local := len(in.spaces[kind]); local < size; local++ {
			e := in.merger.add(byte(kind), in, local)
			in.spaces[kind] = append(in.spaces[kind], e)
			in.place(r, e)
		}
	}
}

// place counts the entries of a table or an element segment, and ties an active segment to its target.
func (in *instance) place(r *reader, e *Extern) {
	m := in.merger
	switch e.kind {
	case kindTable:
		m.tableEntries += int64(in.tables[e.local].initial)
		r.atMost("table entries", m.tableEntries, maxTableEntries)
		e.filled = make([]bool, in.tables[e.local].initial)
	case kindElement:
		m.elementEntries += int64(len(in.elements[e.local].functions))
		r.atMost("element entries", m.elementEntries, maxTableEntries)
	}
	target := e.target()
	if target == nil {
		return
	}
	target.needs, e.needs = append(target.needs, e), []*Extern{target}
	if e.kind == kindElement {
		segment := &in.elements[e.local]
		filled := target.filled[segment.offset:][:len(segment.functions)]
		for n := range filled {
			target.overwritten = target.overwritten || filled[n] && e.starts > target.starts
			filled[n] = true
		}
	}
}

// target returns the table or memory of an active segment, and nil for anything else.
func (e *Extern) target() *Extern {
	switch {
	case e.kind == kindElement && e.owner.elements[e.local].active:
		return e.owner.spaces[kindTable][e.owner.elements[e.local].table]
	case e.kind == kindData && e.owner.segments[e.local].active:
		return e.owner.spaces[kindMemory][0]
	}
	return nil
}

// deferred reports whether an active segment must be applied by the merged start
// function, because an earlier start function could otherwise see it or overwrite it.
//
// A table.init rules out a snapshot, so a table that is only called through, and whose
// entries are each set once, is filled at once. A call that comes too early then
// succeeds where it would have trapped.
func (e *Extern) deferred() bool {
	target := e.target()
	return target != nil && e.starts > target.starts && (e.kind == kindData || target.touched || target.overwritten)
}

// name returns what a backtrace calls a function: its index in its own module, if it has no name.
func (in *instance) name(function uint32) []byte {
	if in.glue != nil {
		return []byte(in.glue.Name)
	}
	if in.nameOf == nil {
		in.nameOf = map[uint32][]byte{}
		_ = Try(func() { // a broken name section is ignored
			r := reader{data: in.names}
			for range min(r.u32(), uint32(len(in.functions))) {
				index, name := r.u32(), r.sized().data
				in.nameOf[index] = name[:min(len(name), maxNameBytes)]
			}
		})
	}
	if name := in.nameOf[function]; len(name) > 0 {
		return name
	}
	return fmt.Appendf(nil, "function %d of core instance %d", function, in.number)
}
