package wasm

import (
	"bytes"
	"fmt"
)

// sectionRank gives each section its place in the order that the format demands.
var sectionRank = [...]int{
	sectionType: 1, sectionImport: 2, sectionFunction: 3, sectionTable: 4, sectionMemory: 5, sectionGlobal: 6,
	sectionExport: 7, sectionStart: 8, sectionElement: 9, sectionDataCount: 10, sectionCode: 11, sectionData: 12,
}

// Parse checks a binary. Its time and memory are linear in the binary's size,
// and its error is an [*Error].
func Parse(binary []byte) (_ *Module, err error) {
	if reason := wrongFormat(binary); reason != "" {
		return nil, &Error{Offset: -1, Reason: reason}
	}
	defer catch(&err)
	m := &Module{referenced: map[uint32]bool{}}
	m.parseSections(&reader{data: binary, pos: len(header)})
	m.checkCode()
	return m, nil
}

func (m *Module) parseSections(r *reader) {
	for rank := 0; r.left() > 0; {
		id := r.byte()
		switch {
		case id == sectionTag:
			r.unsupported("exception handling")
		case id > sectionTag:
			r.fail("section id %d is unknown", id)
		case id != sectionCustom && sectionRank[id] <= rank:
			r.fail("section %d is repeated or out of order", id)
		}
		rank = max(rank, sectionRank[id])
		section := r.sized()
		m.parseSection(id, section)
		if section.left() > 0 {
			section.fail("section %d has bytes left over", id)
		}
		if m.instance != nil {
			m.instance.define(section)
		}
	}
	if declared := len(m.functions) - len(m.Imports); declared != len(m.bodies) {
		r.fail("it is cut off or damaged: it declares %d functions and holds %d", declared, len(m.bodies))
	}
	if m.dataCount != nil && int(*m.dataCount) != len(m.segments) {
		r.fail("it is cut off or damaged: it declares %d data segments and holds %d", *m.dataCount, len(m.segments))
	}
}

// wrongFormat says what a file is instead of a core module, or "" if it is one.
func wrongFormat(binary []byte) string {
	start := bytes.TrimLeft(binary[:min(len(binary), 256)], " \t\r\n\xef\xbb\xbf")
	startWeight := func(prefix string) bool { return bytes.HasPrefix(start, []byte(prefix)) }
	switch {
	case bytes.HasPrefix(binary, []byte(header)):
		return ""
	case len(binary) == 0:
		return "the file is empty"
	case startWeight("\x00asm") && len(binary) >= 8 && binary[6] == 1:
		return "it is a WebAssembly component, not a core module"
	case startWeight("\x00asm"):
		return "its header is cut off or of an unknown WebAssembly version"
	case startWeight("(component"):
		return "it is a component in WebAssembly text; assemble it first, with `wasm-tools parse` for example"
	case startWeight("(module") || startWeight(";;"):
		return "it is WebAssembly text; assemble it first, with wat2wasm for example"
	case startWeight("version https://git-lfs"):
		return "it is a Git LFS pointer; fetch the module with `git lfs pull`"
	case startWeight("\x1f\x8b") || startWeight("PK\x03\x04"):
		return "it is a compressed archive; unpack the module first"
	case startWeight("\x7fELF") || startWeight("MZ") || startWeight("\xcf\xfa\xed\xfe"):
		return "it is a native program; build it for a WebAssembly target"
	}
	return fmt.Sprintf("it is not a WebAssembly module: it begins with %q", binary[:min(len(binary), 16)])
}

func (m *Module) parseSection(id byte, r *reader) {
	switch id {
	case sectionCustom:
		m.parseCustom(r)
	case sectionType:
		m.parseTypes(r)
	case sectionImport:
		m.parseImports(r)
	case sectionFunction:
		for range r.count("functions", maxFunctions) {
			m.functions = append(m.functions, r.index("type", len(m.types)))
		}
	case sectionTable:
		m.parseTables(r)
	case sectionMemory:
		m.parseMemory(r)
	case sectionGlobal:
		m.parseGlobals(r)
	case sectionExport:
		m.parseExports(r)
	case sectionStart:
		start := r.index("function", len(m.functions))
		if m.signature(start) != (Signature{}) {
			r.fail("its start function takes or returns values")
		}
		m.start = &start
	case sectionElement:
		m.parseElements(r)
	case sectionDataCount:
		count := r.u32()
		r.atMost("data segments", int64(count), maxSegments)
		m.dataCount = &count
	case sectionCode:
		m.parseCode(r)
	case sectionData:
		m.parseData(r)
	}
}

func (m *Module) signature(function uint32) Signature { return m.types[m.functions[function]] }

func (m *Module) parseTypes(r *reader) {
	total := 0
	for range r.count("types", maxTypes) {
		if form := r.byte(); form >= 0x4e && form < typeFunc {
			r.unsupported("garbage collection")
		} else if form != typeFunc {
			r.fail("0x%02x does not begin a function type", form)
		}
		signature := Signature{Params: r.letters("parameters"), Results: r.letters("results")}
		total += len(signature.Params) + len(signature.Results)
		r.atMost("parameters and results in all", int64(total), maxTotalArity)
		m.types = append(m.types, signature)
	}
}

func (r *reader) letters(what string) string {
	letters := make([]byte, r.count(what, maxArity))
	for i := range letters {
		letters[i] = letterOf(r.valueType())[0]
	}
	return string(letters)
}

func (m *Module) parseImports(r *reader) {
	for range r.count("imports", maxImports) {
		module, name := r.name(), r.name()
		if m.instance != nil {
			m.instance.bind(r, module, name)
			continue
		}
		if kind := r.byte(); kind != kindFunc {
			what := map[byte]string{kindTable: "a table", kindMemory: "a memory", kindGlobal: "a global"}[kind]
			if what == "" {
				what = "a tag, of the exception handling proposal"
			}
			r.fail("it imports %q, which is %s; only functions can be imported, so link it to define its own", module+"."+name, what)
		}
		typeIndex := r.index("type", len(m.types))
		m.functions = append(m.functions, typeIndex)
		m.Imports = append(m.Imports, Import{Module: module, Name: name, Signature: m.types[typeIndex]})
	}
}

// bounds reads the limits of a table or memory; an absent maximum is ceiling.
func (r *reader) bounds(ceiling uint32) (initial, maximum uint32) {
	flags := r.byte()
	switch {
	case flags&2 != 0:
		r.unsupported("threads")
	case flags&4 != 0:
		r.unsupported("memory64")
	case flags&8 != 0:
		r.unsupported("custom page sizes")
	case flags > 1:
		r.fail("0x%02x does not begin a pair of limits", flags)
	}
	initial, maximum = r.u32(), ceiling
	if flags == 1 {
		maximum = r.u32()
	}
	if initial > maximum || maximum > ceiling {
		r.fail("the limits %d to %d are impossible", initial, maximum)
	}
	return initial, maximum
}

func (m *Module) parseTables(r *reader) {
	var total int64
	for range r.count("tables", maxTables) {
		if r.left() > 0 && r.data[r.pos] == typeEmpty {
			r.unsupported("typed function references")
		}
		t := table{refType: r.refType()}
		t.initial, t.max = r.bounds(^uint32(0))
		total += int64(t.initial)
		r.atMost("table entries", total, maxTableEntries)
		t.max = min(t.max, t.initial+tableGrowth)
		m.tables = append(m.tables, t)
	}
}

func (m *Module) parseMemory(r *reader) {
	switch count := r.u32(); {
	case count == 0:
	case count == 1 && !m.hasMemory:
		m.hasMemory = true
		m.InitialPages, m.MaxPages = r.bounds(maxPages)
	default:
		r.unsupported("multi-memory")
	}
}

func (m *Module) memoryCount() int {
	if m.hasMemory {
		return 1
	}
	return 0
}

func (m *Module) parseGlobals(r *reader) {
	for range r.count("globals", maxGlobals) {
		g := r.globalType()
		g.init = m.constant(r, g.valueType)
		m.globals = append(m.globals, g)
	}
}

func (r *reader) globalType() global {
	valueType, mutability := r.valueType(), r.byte()
	if mutability > 1 {
		r.fail("0x%02x is not a global's mutability", mutability)
	}
	return global{valueType: valueType, mutable: mutability == 1}
}

func (m *Module) parseExports(r *reader) {
	seen, arity := map[string]bool{}, 0
	for range r.count("exports", maxExports) {
		name := r.name()
		if seen[name] {
			r.fail("it exports %q twice", name)
		}
		seen[name] = true
		kind, index := r.byte(), uint32(0)
		switch kind {
		case kindFunc:
			index = r.index("function", len(m.functions))
			m.referenced[index] = true
			arity += m.signature(index).arity()
			r.atMost("parameters and results in its exports", int64(arity), maxExportArity)
			m.exported = append(m.exported, index)
			m.Exports = append(m.Exports, Export{Name: name, Signature: m.signature(index)})
		case kindTable:
			index = r.index("table", len(m.tables))
		case kindMemory:
			r.index("memory", m.memoryCount())
			m.ExportsMemory = m.ExportsMemory || name == "memory"
		case kindGlobal:
			index = r.index("global", len(m.globals))
		default:
			r.fail("0x%02x is not a kind of export", kind)
		}
		if m.instance != nil {
			m.instance.exports[name] = m.instance.spaces[kind][index]
		}
	}
}

func (m *Module) parseCode(r *reader) {
	if in := m.instance; in != nil {
		in.merger.codeBytes += int64(r.left())
		r.atMost("bytes of code in all of its core modules", in.merger.codeBytes, maxMergedCode)
	}
	var total int64
	count := r.count("function bodies", len(m.functions)-len(m.Imports))
	m.bodies = make([]body, 0, count)
	for i := range count {
		code := r.sized()
		code.atMost("bytes in one function", int64(code.left()), maxBodyBytes)
		b := body{groups: uint32(code.count("local declarations", maxLocals))}
		from := code.pos
		locals := int64(len(m.signature(uint32(len(m.Imports) + i)).Params))
		for range b.groups {
			locals += int64(code.u32())
			code.valueType()
		}
		total += locals
		code.atMost("locals in one function", locals, maxLocals)
		code.atMost("locals in all", total, maxTotalLocals)
		b.count, b.locals, b.code, b.offset = uint32(locals), code.data[from:code.pos], code.data[code.pos:], code.base+code.pos
		m.bodies = append(m.bodies, b)
	}
}
