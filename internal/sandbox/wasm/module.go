// Package wasm checks an untrusted WebAssembly binary and rewrites it so that
// it can be metered, stopped and reset on any engine.
//
//	binary --Parse--> Module --Rewrite--> Program --> an engine
//
// # Checking
//
// [Parse] runs before an engine sees a single byte, because engines allocate by a
// module's own numbers and cannot be stopped while they compile. It checks every
// count against the bytes that remain, every index against its index space and
// every size against limits.go. It also estimates what compiling would cost
// (measure.go, cost.go), and refuses a module that is too costly for its size.
// Type checking is left to the engine: the rewriter adds only stack-neutral code,
// so an ill-typed module stays ill-typed.
//
// # Rewriting
//
// [Module.Rewrite] builds the limits into the guest's own code, so that they do not
// depend on the engine:
//
//   - Fuel and stack depth are counted in one added global, the [Meter], along the
//     path that runs. When it runs out, the guest calls [HookMeter],
//     where the host can check the deadline, give more fuel or end the call.
//   - Each memory.grow first asks the host, through [HookGrow]. Tables get a maximum.
//   - Bulk operations on memory run in chunks, with a visit to the host between them.
//   - Added exports save and restore the mutable globals for a snapshot. A change
//     that no snapshot holds, as to a table, marks the Meter as tainted.
//   - The start function becomes an export and the active data segments are taken
//     out, so instantiating runs no guest code and copies no data.
//
// A function from Go's compiler is first made faster (optimise.go, dispatch.go,
// addresses.go). Then each function is copied with its metering (instrument.go).
//
// # Merging
//
// A [Merger] joins the core modules of a component into one binary, which then goes
// through Parse like any other. Package linker drives it.
//
// A Program is kept in the compile cache. Raise [Version] with any change to what
// Parse accepts, or to what Rewrite or the linker writes.
package wasm

import "strings"

// PageSize is the unit in which linear memory grows.
const PageSize = 64 << 10

const maxPages = 1 << 16

// Value types, as the binary format encodes them.
const (
	typeI32       = 0x7f
	typeI64       = 0x7e
	typeF32       = 0x7d
	typeF64       = 0x7c
	typeV128      = 0x7b
	typeFuncRef   = 0x70
	typeExternRef = 0x6f
	typeEmpty     = 0x40
	typeFunc      = 0x60
)

const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
	sectionTag
)

const (
	kindFunc = iota
	kindTable
	kindMemory
	kindGlobal
)

const header = "\x00asm\x01\x00\x00\x00"

// Signature is a function's type, one letter a value: i is i32, I is i64, f is
// f32, F is f64, v is v128, r is funcref and x is externref.
type Signature struct{ Params, Results string }

// String spells the signature for a message, as in "(i32, i32) -> i32".
func (s Signature) String() string {
	if s.Results == "" {
		return "(" + typeNames(s.Params) + ")"
	}
	return "(" + typeNames(s.Params) + ") -> " + typeNames(s.Results)
}

var valueTypes = []struct {
	code, letter byte
	name         string
}{
	{typeI32, 'i', "i32"}, {typeI64, 'I', "i64"}, {typeF32, 'f', "f32"}, {typeF64, 'F', "f64"},
	{typeV128, 'v', "v128"}, {typeFuncRef, 'r', "funcref"}, {typeExternRef, 'x', "externref"},
}

const typeCodes, typeLetters = "\x7f\x7e\x7d\x7c\x7b\x70\x6f", "iIfFvrx"

func letterOf(code byte) string { return typeLetters[strings.IndexByte(typeCodes, code):][:1] }

func codeOf(letter byte) byte { return typeCodes[strings.IndexByte(typeLetters, letter)] }

func typeNames(letters string) (text string) {
	for i := range len(letters) {
		for _, t := range valueTypes {
			if t.letter == letters[i] {
				text += ", " + t.name
			}
		}
	}
	if text == "" {
		return ""
	}
	return text[len(", "):]
}

// Import is a function that a module needs. Nothing else can be imported.
type Import struct {
	Module, Name string
	Signature    Signature
}

// Export is a function that a module offers.
type Export struct {
	Name      string
	Signature Signature
}

// Interface is what a module shows to its host: enough to detect its calling
// convention and link its imports. It is read-only once [Parse] has returned.
type Interface struct {
	Imports []Import
	Exports []Export
	// ExportsMemory tells whether its memory is exported as "memory".
	ExportsMemory bool
	// InitialPages and MaxPages are the bounds that it declares for its memory.
	InitialPages, MaxPages uint32
	// World is set if the module was linked from a component. It is an encoded wit.World.
	World []byte `json:",omitempty"`
}

// Export finds an exported function and its position in Exports.
func (i *Interface) Export(name string) (position int, signature Signature, ok bool) {
	for n, export := range i.Exports {
		if export.Name == name {
			return n, export.Signature, true
		}
	}
	return 0, Signature{}, false
}

// Module is a binary that [Parse] has checked: every index in it is in range and
// every size within its limit, which the rewriter relies on. It points into the
// bytes that it was parsed from, so the caller must not change those.
type Module struct {
	Interface

	types       []Signature
	functions   []uint32 // the type of each function, imports first
	tables      []table
	hasMemory   bool
	globals     []global
	exported    []uint32 // the function behind each of Exports
	start       *uint32
	elements    []element
	bodies      []body
	segments    []segment
	dataCount   *uint32
	names       []byte          // the function-name subsection
	referenced  map[uint32]bool // functions that ref.func may name
	usesSegment bool            // some code names a data segment
	// computedEntries counts the element entries for which wasmtime compiles
	// code: all but those of active segments in the plain form that linkers write.
	computedEntries int
	estimate        estimate
	// instance is set while a [Merger] reads the module, which may then import anything.
	instance *instance
}

// table is a table's type. Its max is the one that the rewriter will declare, so
// every table has one.
type table struct {
	refType      byte
	initial, max uint32
}

// global is a global's type and initial value.
type global struct {
	valueType byte
	mutable   bool
	init      constant
}

// constant is a constant expression: a function reference or else opaque code.
type constant struct {
	code      []byte
	valueType byte
	value     uint64 // of an integer, or the index of the function
	isFunc    bool
	computed  bool // by arithmetic
}

// element is an element segment. Its entries are decoded, since the rewriter must
// renumber the functions; the rest is copied as it was.
type element struct {
	prefix      []byte // all that comes before the entries
	expressions bool
	functions   []uint32 // nullEntry for a null reference
	refType     byte

	active, declarative bool
	table, offset       uint32 // of an active one
}

const nullEntry = ^uint32(0)

// segment is a data segment. An active one is written to memory at offset before
// the guest starts, and a passive one only by memory.init.
type segment struct {
	active bool
	offset uint32
	bytes  []byte
}

// body is a function's entry in the code section. Its slices point into the binary.
type body struct {
	groups uint32 // the number of local declarations
	locals []byte // those declarations
	count  uint32 // parameters and locals
	code   []byte
	offset int // of code in the file
	// metrics are those of the code as it was parsed.
	metrics metrics
	rebuilt bool // it had a dispatch loop
}
