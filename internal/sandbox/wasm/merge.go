package wasm

import (
	"bytes"
	"fmt"
)

// Merger joins instances of core modules into one module that behaves as they do
// together. The zero value is ready. Its methods fail as a [Reader]'s do.
//
// Each module is checked against its own index spaces, and each import against what it
// is bound to, since code that is invalid alone could be valid among the others'
// definitions. Only what an export or a start function can reach is written out
// (merge_live.go, merge_encode.go), and that may include one memory.
type Merger struct {
	externs   []*Extern // by id, which is the order of definition
	imports   []Import
	exports   []*Extern
	instances []*instance
	starts    int // start functions so far

	// These are sums over the instances.
	entries, tableEntries, elementEntries, codeBytes int64

	pending []*Extern   // live, but not yet followed
	scratch relocations // of the function being followed
}

// Segments are numbered like the kinds of import, so that code can be renumbered by one rule.
const (
	kindElement = kindGlobal + 1 + iota
	kindData
	kindType      // not an Extern
	kindBlockType // a type again, but written as a signed number
)

// Extern is a function, table, memory or global in a [Merger]. Inside this package, a
// segment is one too.
type Extern struct {
	kind  byte
	id    uint32
	owner *instance // nil for an import of the merged module
	local uint32    // its index in the owner, or among the imports
	// starts counts the start functions that run before it exists.
	starts int

	live  bool
	index uint32    // in the merged module
	needs []*Extern // what is live with it: the active segments of a table or memory
	// relocations lists the indices in the code of a live function.
	relocations relocations
	// touched is set if live code sets this global, takes a reference to this function,
	// or does more with this table than call through it.
	touched bool
	filled  []bool // the entries of a table that segments have set
	// overwritten is set on a table if a late segment replaces an entry.
	overwritten bool
}

// Kind is 0 for a function, 1 for a table, 2 for a memory and 3 for a global, as in the binary format.
func (e *Extern) Kind() byte { return e.kind }

func (e *Extern) body() *body { return &e.owner.bodies[int(e.local)-len(e.owner.Imports)] }

// Traps reports whether a function does nothing but trap.
func (e *Extern) Traps() bool {
	return e.owner != nil && bytes.HasPrefix(e.body().code, []byte{opUnreachable})
}

// Signature returns the type of a function.
func (m *Merger) Signature(function *Extern) Signature {
	if function.owner == nil {
		return m.imports[function.local].Signature
	}
	return function.owner.signature(function.local)
}

func (m *Merger) add(kind byte, owner *instance, local int) *Extern {
	e := &Extern{kind: kind, id: uint32(len(m.externs)), owner: owner, local: uint32(local), starts: m.starts}
	m.externs = append(m.externs, e)
	m.count(1)
	return e
}

func (m *Merger) count(entries int) {
	if m.entries += int64(entries); m.entries > maxMergedEntries {
		refuse("its core instances have more than %d types, imports, exports, functions, globals and segments in all", maxMergedEntries)
	}
}

func refuse(format string, args ...any) {
	panic(&Error{Offset: -1, Reason: fmt.Sprintf(format, args...)})
}

// Import gives the merged module its next import, which it keeps even if nothing calls it.
func (m *Merger) Import(imported Import) *Extern {
	if len(m.imports) == maxImports {
		refuse("it has more than %d imports", maxImports)
	}
	m.imports = append(m.imports, imported)
	return m.add(kindFunc, nil, len(m.imports)-1)
}

// Export gives the merged module its next exported function, and returns its position.
func (m *Merger) Export(function *Extern) int {
	m.exports = append(m.exports, function)
	m.Keep(function)
	return len(m.exports) - 1
}

// Glue is a function that a linker writes.
type Glue struct {
	Name      string // in backtraces
	Signature Signature
	Locals    string // as letters
	// Code has no last end. It may name no index but its locals and labels, and the
	// functions in Uses by their positions there.
	Code []byte
	// Uses lists the functions that it calls, and then any memory that the host uses for it.
	Uses []*Extern
	// Refusal, if set, is why the whole merge fails if this function can be reached.
	Refusal string
}

// Define adds a function.
func (m *Merger) Define(glue Glue) *Extern {
	in := &instance{Module: &Module{}, merger: m, glue: &glue}
	declare := func(function *Extern, signature Signature) {
		in.spaces[kindFunc] = append(in.spaces[kindFunc], function)
		in.functions, in.types = append(in.functions, uint32(len(in.types))), append(in.types, signature)
	}
	for _, used := range glue.Uses {
		if used.kind == kindFunc {
			declare(used, m.Signature(used))
			in.Imports = append(in.Imports, Import{})
		}
	}
	b := body{groups: uint32(len(glue.Locals)), count: uint32(len(glue.Signature.Params) + len(glue.Locals)), code: append(glue.Code, opEnd)}
	for _, letter := range []byte(glue.Locals) {
		b.locals = append(b.locals, 1, codeOf(letter))
	}
	function := m.add(kindFunc, in, len(in.Imports))
	function.needs, in.bodies = glue.Uses, []body{b}
	declare(function, glue.Signature)
	m.count(glueEntries)
	return function
}

// glueEntries is about the memory of a Glue's instance, in entries.
const glueEntries = 4
