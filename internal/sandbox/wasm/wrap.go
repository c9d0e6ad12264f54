package wasm

import (
	"fmt"
	"slices"
)

// Wrap joins a library and a small wrapper into one module, whose exports are the
// wrapper's. What the wrapper imports from the module named inner are the library's
// exports. What it exports under a name such as "env.f" takes the place of that
// import of the library. All other imports of both remain.
//
// The two share the library's memory and table. The wrapper declares them too, and the
// larger size holds. It may have no data, start function, indirect call or block with a
// type index, and neither may hold a reference in a global or an element expression.
func Wrap(library, wrapper *Module, inner string) ([]byte, error) {
	lib := &wrapped{Module: library}
	wrap := &wrapped{Module: wrapper, firstType: uint32(len(library.types)), firstGlobal: uint32(len(library.globals))}
	j := &joiner{parts: []*wrapped{lib, wrap}}
	provider := func(part *wrapped, imported Import) (*wrapped, string) {
		name := imported.Module + "." + imported.Name
		if _, _, ok := wrapper.Export(name); ok && part == lib {
			j.consumed = append(j.consumed, name)
			return wrap, name
		}
		if part == wrap && imported.Module == inner {
			return lib, imported.Name
		}
		return nil, ""
	}

	var resolve []func() error
	for _, part := range j.parts {
		part.index = make([]uint32, len(part.functions))
		for n, imported := range part.Imports {
			from, name := provider(part, imported)
			if from == nil {
				part.index[n] = uint32(len(j.imports))
				j.imports, j.functions = append(j.imports, imported), append(j.functions, part.firstType+part.functions[n])
				continue
			}
			resolve = append(resolve, func() error {
				position, signature, ok := from.Export(name)
				if !ok || signature != imported.Signature {
					return fmt.Errorf("nothing exports %s as %s", name, imported.Signature)
				}
				part.index[n] = from.index[from.exported[position]]
				return nil
			})
		}
	}
	for _, part := range j.parts {
		for n := len(part.Imports); n < len(part.functions); n++ {
			part.index[n] = uint32(len(j.functions))
			j.functions = append(j.functions, part.firstType+part.functions[n])
		}
	}
	for _, step := range resolve {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return j.encode(lib, wrap), nil
}

// wrapped is one of the two modules, with its place in the joint index spaces.
type wrapped struct {
	*Module
	firstType, firstGlobal uint32
	index                  []uint32 // of each of its functions
}

// joiner holds the module that Wrap writes.
type joiner struct {
	parts     []*wrapped
	imports   []Import
	functions []uint32 // the type of each, imports first
	consumed  []string // the wrapper's exports that serve the library
}

func (j *joiner) encode(lib, wrap *wrapped) []byte {
	w := writer{data: []byte(header)}
	types := slices.Concat(lib.types, wrap.types)
	w.section(sectionType, len(types), func(w *writer, i int) {
		w.raw(typeFunc)
		w.valueTypes(types[i].Params)
		w.valueTypes(types[i].Results)
	})
	w.section(sectionImport, len(j.imports), func(w *writer, i int) {
		w.name(j.imports[i].Module)
		w.name(j.imports[i].Name)
		w.indexed(kindFunc, j.functions[i])
	})
	defined := j.functions[len(j.imports):]
	w.section(sectionFunction, len(defined), func(w *writer, i int) { w.u32(defined[i]) })
	w.section(sectionTable, 1, func(w *writer, _ int) {
		size := max(lib.tables[0].initial, wrap.tables[0].initial)
		w.raw(typeFuncRef)
		w.bounds(size, size)
	})
	w.section(sectionMemory, 1, func(w *writer, _ int) { w.bounds(max(lib.InitialPages, wrap.InitialPages), lib.MaxPages) })
	globals := slices.Concat(lib.globals, wrap.globals)
	w.section(sectionGlobal, len(globals), func(w *writer, i int) {
		if globals[i].mutable {
			w.raw(globals[i].valueType, 1)
		} else {
			w.raw(globals[i].valueType, 0)
		}
		w.raw(globals[i].init.code...)
	})
	j.encodeExports(&w, wrap)
	w.section(sectionElement, len(lib.elements)+len(wrap.elements), func(w *writer, i int) {
		if i < len(lib.elements) {
			lib.encodeElement(w, &lib.elements[i])
		} else {
			wrap.encodeElement(w, &wrap.elements[i-len(lib.elements)])
		}
	})
	w.raw(sectionDataCount)
	var count writer
	count.length(len(lib.segments))
	w.sized(count.data)
	w.section(sectionCode, len(defined), func(w *writer, i int) {
		if i < len(lib.bodies) {
			lib.encodeBody(w, &lib.bodies[i])
		} else {
			wrap.encodeBody(w, &wrap.bodies[i-len(lib.bodies)])
		}
	})
	w.section(sectionData, len(lib.segments), func(w *writer, i int) {
		const active, passive = 0, 1
		if s := lib.segments[i]; s.active {
			w.raw(active)
			w.i32Const(int32(s.offset))
			w.raw(opEnd)
		} else {
			w.raw(passive)
		}
		w.sized(lib.segments[i].bytes)
	})
	return w.data
}

func (j *joiner) encodeExports(w *writer, wrap *wrapped) {
	var kept []int
	for n, export := range wrap.Exports {
		if !slices.Contains(j.consumed, export.Name) {
			kept = append(kept, n)
		}
	}
	w.section(sectionExport, len(kept)+1, func(w *writer, i int) {
		if i == len(kept) {
			w.name("memory")
			w.indexed(kindMemory, 0)
			return
		}
		w.name(wrap.Exports[kept[i]].Name)
		w.indexed(kindFunc, wrap.index[wrap.exported[kept[i]]])
	})
}

func (p *wrapped) encodeElement(w *writer, e *element) {
	w.raw(e.prefix...)
	w.length(len(e.functions))
	for _, function := range e.functions {
		w.u32(p.index[function])
	}
}

func (p *wrapped) encodeBody(w *writer, b *body) {
	var code writer
	code.u32(b.groups)
	code.raw(b.locals...)
	var in instruction
	for d := p.decode(b); d.next(&in); {
		switch in.op {
		case opCall, opRefFunc:
			code.indexed(byte(in.op), p.index[in.index])
		case opGlobalGet, opGlobalSet:
			code.indexed(byte(in.op), p.firstGlobal+in.index)
		default:
			code.raw(b.code[in.from:in.to]...)
		}
	}
	w.sized(code.data)
}
