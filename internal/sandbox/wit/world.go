package wit

// World says what the imports and exports of a linked module stand for. The linker
// makes one, and it is cached with the module.
//
// Only integers cross between that module and the host: a float goes as its bits, an
// f32 in an i32 and an f64 in an i64.
type World struct {
	// Imports has an entry for each of the module's imports, in their order.
	Imports []Import
	Exports []Export
	// Docs is the JSON of the component's package-docs section, if it has one.
	Docs []byte
	// Manifest is the content of its wasmtool-manifest section, which package ironclaw reads.
	Manifest []byte
}

// Encoding is how a function's strings lie in memory.
type Encoding uint8

// The encodings.
const (
	UTF8 Encoding = iota
	UTF16
	Latin1OrUTF16
)

// Role says what the host must do for an [Import].
type Role uint8

const (
	// Call is a function of the host, with the core signature of the canonical ABI. If
	// its result HasPointers, the module then asks for what to allocate: see Allocate.
	Call Role = iota
	// Allocate, (pointer i32) -> i64, spares the host from calling into a guest that is
	// calling it. It returns alignment<<32 | size of the next block that the result of
	// the last Call needs, or 0 once that result has been written. The module gets each
	// block from that import's realloc, and passes it in the next Allocate. The first
	// pointer means nothing.
	Allocate
	// NewResource, (rep i32) -> handle i32, is for a resource that the guest defines.
	NewResource
	// ResourceRep, (handle i32) -> rep i32, is likewise.
	ResourceRep
	// DropResource is (handle i32) -> rep i32. The module passes rep to the destructor,
	// if the resource is the guest's and has one.
	DropResource
)

// Import is something that a linked module asks of the host.
type Import struct {
	Role Role
	// Interface has its version, as in "wasi:io/streams@0.2.9". It is empty for a
	// function that the world imports directly.
	Interface string
	// Name, Type and Encoding are those of a Call, as in "[method]input-stream.read".
	Name     string
	Type     Func
	Encoding Encoding
	// Resource is as in [Type], for the three roles that concern one.
	Resource string
}

// Export is a function that a component offers.
type Export struct {
	// Interface has its version. It is empty for a function that the world exports directly.
	Interface, Name string
	Type            Func
	Encoding        Encoding
	// Function, Realloc and PostReturn are positions among the linked module's exported
	// functions. The last two are -1 where there is none.
	Function, Realloc, PostReturn int
}
