package componentgen

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

// The layout of a [Guest]'s memory. All below ReturnArea is the test's own.
const (
	ReturnArea = 0x7000 // where forwarded calls put a result that goes through memory
	HeapStart  = 0x8000 // where the allocator begins
)

// Guest is a component made of one core module, whose code the test writes, and a
// second that gives it a memory and an allocator. Add every import before any function.
//
//	var g componentgen.Guest
//	now := g.Import("wasi:clocks/monotonic-clock@0.2.0", "now", Signature(Of(wit.U64)))
//	g.Export("", "time", Signature(Of(wit.U64)), "", wasmgen.Call, now)
//	binary := g.Bytes()
type Guest struct {
	// Core takes helper functions, globals, data and a start function. It has no memory
	// of its own: it imports one.
	Core gen.Module
	// Encoding is that of every function's strings.
	Encoding wit.Encoding
	// Pages is the memory's initial size, by default 1.
	Pages int
	// Allocator replaces the code of realloc (old, old size, alignment, size), which
	// otherwise never frees and grows the memory as needed. Global 0 starts at HeapStart.
	Allocator []byte
	// Docs, if set, is the JSON of a package-docs section.
	Docs string
	// TupleResults has forwarded functions give their result in a tuple, so that an err
	// is a value and not a failed call.
	TupleResults bool

	imports  []guestImport
	exports  []*GuestExport
	forwards []int // positions in imports
}

type guestImport struct {
	iface, name string
	of          wit.Func
	builtin     Builtin // 0 for a function
	resource    string
	exportAs    string // for a forwarded one
}

// GuestExport is a function that a [Guest] exports.
type GuestExport struct {
	// PostReturn, if set, is the code that runs afterwards. Its parameters are the core results.
	PostReturn []byte

	iface, name string
	of          wit.Func
	function    int
}

// CoreType returns the core type of a function that is imported, or else exported.
func CoreType(f wit.Func, imported bool) gen.Type {
	t := gen.Type{Params: f.Params.Flat}
	if len(t.Params) > wit.MaxFlatParams {
		t.Params = "i"
	}
	switch {
	case f.Result == nil:
	case len(f.Result.Flat) <= wit.MaxFlatResults:
		t.Results = f.Result.Flat
	case imported:
		t.Params += "i"
	default:
		t.Results = "i"
	}
	return t
}

func (g *Guest) addImport(i guestImport, t gen.Type) int {
	if len(g.Core.Funcs) > 0 {
		panic("componentgen: an import was added after a function")
	}
	n := len(g.imports)
	g.imports = append(g.imports, i)
	g.Core.Imports = append(g.Core.Imports, gen.Cat(gen.Sized("host"), gen.Sized(strconv.Itoa(n)), 0, gen.U(g.Core.TypeIndex(t))))
	return n
}

// Import imports a function of an interface, or of the world if iface is empty, and
// returns its index in Core. The interfaces of the resources in its type are imported too.
func (g *Guest) Import(iface, name string, f wit.Func) int {
	return g.addImport(guestImport{iface: iface, name: name, of: f}, CoreType(f, true))
}

// ImportBuiltin imports a builtin for a resource, named as in [wit.Type], and returns its
// index in Core. A resource that begins with "#" is the guest's own, without a destructor.
func (g *Guest) ImportBuiltin(builtin Builtin, resource string) int {
	t := gen.Type{Params: "i", Results: "i"}
	if builtin == ResourceDrop {
		t.Results = ""
	}
	return g.addImport(guestImport{builtin: builtin, resource: resource}, t)
}

// Forward imports a function as Import does, and exports one that only calls it. That one
// has a u32 in place of each handle. It counts as an import, so more may follow it.
func (g *Guest) Forward(exportAs, iface, name string, f wit.Func) int {
	n := g.Import(iface, name, f)
	g.imports[n].exportAs, g.forwards = exportAs, append(g.forwards, n)
	return n
}

// Export exports a function with that code and those locals, in an interface or, if
// iface is empty, from the world. Its core type is [CoreType]'s.
func (g *Guest) Export(iface, name string, f wit.Func, locals string, code ...any) *GuestExport {
	x := &GuestExport{iface: iface, name: name, of: f, function: g.Core.Add(CoreType(f, false), locals, code...)}
	g.exports = append(g.exports, x)
	return x
}

// Data puts bytes into the memory at an address.
func (g *Guest) Data(address int, parts ...any) {
	g.Core.Data = append(g.Core.Data, gen.Cat(0, gen.I32Const, gen.S(int64(address)), gen.End, gen.Sized(parts...)))
}

func (g *Guest) addForward(n int) {
	i := g.imports[n]
	code := gen.Each(len(CoreType(i.of, false).Params), func(p int) []byte { return gen.Cat(gen.LocalGet, p) })
	var area []byte
	if i.of.Result != nil && len(i.of.Result.Flat) > wit.MaxFlatResults {
		area = gen.Cat(gen.I32Const, gen.S(ReturnArea))
	}
	plain := wit.Func{Params: withoutHandles(i.of.Params), Result: withoutHandles(i.of.Result)}
	if g.TupleResults && plain.Result != nil {
		plain.Result = Of(wit.Tuple, plain.Result)
	}
	g.Export("", i.exportAs, plain, "", code, area, gen.Call, gen.U(n), area)
}

// bumpAllocator returns the top of the heap, aligned, and grows the memory past the block.
func bumpAllocator() []byte {
	const alignment, size, and, shiftRight, greater = 2, 3, 0x71, 0x76, 0x4a
	missingPages := gen.Cat(gen.GlobalGet, 0, gen.I32Const, 16, shiftRight, gen.I32Const, 1, gen.I32Add, gen.MemorySize, 0, gen.I32Sub)
	return gen.Cat(
		gen.GlobalGet, 0, gen.LocalGet, alignment, gen.I32Add, gen.I32Const, 1, gen.I32Sub,
		gen.I32Const, 0, gen.LocalGet, alignment, gen.I32Sub, and, gen.LocalTee, 0,
		gen.LocalGet, size, gen.I32Add, gen.GlobalSet, 0,
		missingPages, gen.I32Const, 0, greater, gen.If, 0x40, missingPages, gen.MemoryGrow, 0, gen.Drop, gen.End,
		gen.LocalGet, 0)
}

// Libc returns a core module that exports "memory" and "realloc", as a [Guest] has.
func Libc(pages int, allocator []byte) []byte {
	if allocator == nil {
		allocator = bumpAllocator()
	}
	m := gen.Module{
		Memories: [][]byte{gen.Cat(0, gen.U(pages))},
		Globals:  [][]byte{gen.Cat(0x7f, 1, gen.I32Const, gen.S(HeapStart), gen.End)},
		Exports:  [][]byte{gen.Cat(gen.Sized("memory"), 2, 0)},
	}
	m.Export("realloc", m.Add(gen.Type{Params: "iiii", Results: "i"}, "", allocator))
	return m.Bytes()
}

// Bytes encodes the component.
func (g Guest) Bytes() []byte {
	g.Core.Funcs, g.Core.Types, g.Core.Exports = slices.Clone(g.Core.Funcs), slices.Clone(g.Core.Types), slices.Clone(g.Core.Exports)
	g.exports = slices.Clone(g.exports)
	for _, n := range g.forwards {
		g.addForward(n)
	}
	for n, x := range g.exports {
		g.Core.Export(strconv.Itoa(n), x.function)
		if x.PostReturn != nil {
			g.Core.Export("post"+strconv.Itoa(n), g.Core.Add(gen.Type{Params: CoreType(x.of, false).Results}, "", x.PostReturn))
		}
	}
	g.Core.Imports = append(slices.Clip(g.Core.Imports), gen.Cat(gen.Sized("libc"), gen.Sized("memory"), 2, 0, 0))

	w := world{Guest: &g, instances: map[string]int{}}
	libc := w.InstantiateModule(w.Module(Libc(cmp.Or(g.Pages, 1), g.Allocator)))
	w.options = []Option{Encoding(g.Encoding), Memory(w.CoreAlias(CoreMemory, libc, "memory")), Realloc(w.CoreAlias(CoreFunc, libc, "realloc"))}
	host := w.lowerImports()
	w.liftExports(w.InstantiateModule(w.Module(g.Core.Bytes()), Item{"host", CoreInstance, host}, Item{"libc", CoreInstance, libc}))
	if g.Docs != "" {
		w.Custom("package-docs", 1, g.Docs)
	}
	return w.Builder.Bytes()
}
