// Package wasmgen makes WebAssembly binaries for tests: by the byte ([Cat],
// [Module]), at random ([Generate]), and as costly to compile as it can ([Shapes]).
//
// It shares no code with package wasm, so that the two cannot share a mistake.
package wasmgen

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

// The sections of a binary.
const (
	CustomSection = iota
	TypeSection
	ImportSection
	FunctionSection
	TableSection
	MemorySection
	GlobalSection
	ExportSection
	StartSection
	ElementSection
	CodeSection
	DataSection
	DataCountSection
)

// Cat joins strings, byte slices and single bytes.
func Cat(parts ...any) (joined []byte) {
	for _, part := range parts {
		switch part := part.(type) {
		case int:
			joined = append(joined, byte(part))
		case byte:
			joined = append(joined, part)
		case string:
			joined = append(joined, part...)
		case []byte:
			joined = append(joined, part...)
		default:
			panic(fmt.Sprintf("wasmgen: cannot encode a %T", part))
		}
	}
	return joined
}

// Repeat joins n copies of the parts.
func Repeat(n int, parts ...any) []byte { return bytes.Repeat(Cat(parts...), n) }

// Each joins part(0) to part(n-1).
func Each(n int, part func(i int) []byte) (joined []byte) {
	for i := range n {
		joined = append(joined, part(i)...)
	}
	return joined
}

// U encodes an unsigned integer.
func U(n int) []byte { return binary.AppendUvarint(nil, uint64(n)) }

// S encodes a signed integer.
func S(n int64) (encoded []byte) {
	for n>>6 != 0 && n>>6 != -1 {
		encoded, n = append(encoded, byte(n&0x7f|0x80)), n>>7
	}
	return append(encoded, byte(n&0x7f))
}

// Sized puts their length before the parts.
func Sized(parts ...any) []byte {
	content := Cat(parts...)
	return Cat(U(len(content)), content)
}

// Section encodes a section.
func Section(id int, parts ...any) []byte { return Cat(id, Sized(parts...)) }

// Binary puts the header before the sections.
func Binary(sections ...any) []byte { return Cat("\x00asm\x01\x00\x00\x00", Cat(sections...)) }

// letters spell value types: i32, i64, f32, f64, v128, funcref and externref.
const letters = "iIfFvrx"

func typeCode(letter byte) byte {
	return "\x7f\x7e\x7d\x7c\x7b\x70\x6f"[strings.IndexByte(letters, letter)]
}

func typeCodes(types string) []byte {
	return Sized(Each(len(types), func(i int) []byte { return []byte{typeCode(types[i])} }))
}

// Type is a function's or block's type, one letter a value.
type Type struct{ Params, Results string }

// Func is a function. Its Code has no last end.
type Func struct {
	Type   int
	Locals string
	Code   []byte
}

// Module is a module whose entries, but for types and functions, are already encoded.
type Module struct {
	Types                                                       []Type
	Funcs                                                       []Func
	Imports, Tables, Memories, Globals, Exports, Elements, Data [][]byte
	Start                                                       []byte
}

// TypeIndex finds a type, or adds it.
func (m *Module) TypeIndex(t Type) int {
	if i := slices.Index(m.Types, t); i >= 0 {
		return i
	}
	m.Types = append(m.Types, t)
	return len(m.Types) - 1
}

// Add adds a function and returns its index.
func (m *Module) Add(t Type, locals string, code ...any) int {
	m.Funcs = append(m.Funcs, Func{m.TypeIndex(t), locals, Cat(code...)})
	return len(m.Imports) + len(m.Funcs) - 1
}

// Export exports a function.
func (m *Module) Export(name string, function int) {
	m.Exports = append(m.Exports, Cat(Sized(name), 0, U(function)))
}

// Bytes encodes the module.
func (m *Module) Bytes() []byte {
	var types, functions, bodies [][]byte
	for _, t := range m.Types {
		types = append(types, Cat(0x60, typeCodes(t.Params), typeCodes(t.Results)))
	}
	for _, f := range m.Funcs {
		functions, bodies = append(functions, U(f.Type)), append(bodies, Sized(declare(f.Locals), f.Code, End))
	}
	var start, dataCount []byte
	if m.Start != nil {
		start = Section(StartSection, m.Start)
	}
	if m.Data != nil {
		dataCount = Section(DataCountSection, U(len(m.Data)))
	}
	return Binary(vector(TypeSection, types), vector(ImportSection, m.Imports), vector(FunctionSection, functions),
		vector(TableSection, m.Tables), vector(MemorySection, m.Memories), vector(GlobalSection, m.Globals),
		vector(ExportSection, m.Exports), start, vector(ElementSection, m.Elements), dataCount,
		vector(CodeSection, bodies), vector(DataSection, m.Data))
}

func vector(section int, entries [][]byte) []byte {
	if len(entries) == 0 {
		return nil
	}
	return Section(section, U(len(entries)), bytes.Join(entries, nil))
}

func declare(locals string) []byte {
	var groups [][]byte
	for locals != "" {
		rest := strings.TrimLeft(locals, locals[:1])
		groups, locals = append(groups, Cat(U(len(locals)-len(rest)), typeCode(locals[0]))), rest
	}
	return Cat(U(len(groups)), bytes.Join(groups, nil))
}
