// Package wit is the vocabulary of WebAssembly components: the types of the WIT
// language, values of those types, and the [World] of a linked component.
//
// The linker produces these descriptions, the canonical ABI moves values by them,
// and the host's interfaces declare their functions in them. A [Type] never changes
// once it is made, so types share their parts. A few hundred bytes can therefore
// describe one with billions of leaves: check [Type.Weight] before walking one.
package wit

import "slices"

// Kind says which sort of type a [Type] is.
type Kind uint8

// The kinds. Those up to String have no parts.
const (
	Bool Kind = iota
	S8
	U8
	S16
	U16
	S32
	U32
	S64
	U64
	F32
	F64
	Char
	String
	List    // of Elem
	Record  // of Fields
	Tuple   // of Fields without names
	Variant // one of Fields, whose Type is nil if the case has no payload
	Enum    // a variant without payloads
	Option  // a variant of "none" and "some"
	Result  // a variant of "ok" and "err"
	Flags   // any of up to 32 Fields without types
	Own     // a handle that passes a Resource on
	Borrow  // a handle that lends a Resource for one call
)

// The most core values that go to and from a function directly. More go through memory.
const (
	MaxFlatParams  = 16
	MaxFlatResults = 1
)

// Field is a record's field, a variant's case, a flag or a function's parameter.
type Field struct {
	Name string
	Type *Type
}

// Type is a value type. Make one with [New], which works out its layout.
type Type struct {
	Kind Kind
	// Name is what the component calls it, if anything. It takes no part in [Type.Equal].
	Name   string
	Elem   *Type
	Fields []Field
	// Resource is what a handle refers to: an interface without its version, and a name,
	// as in "wasi:io/streams#input-stream". One that the guest defines begins with "#".
	Resource string

	Layout
}

// New returns the type with its Layout filled in. Its parts must come from New too.
func New(t Type) *Type {
	t.Layout = layoutOf(&t)
	return &t
}

// IsVariant reports whether a value of the type is one of its Fields.
func (t *Type) IsVariant() bool { return t.Kind >= Variant && t.Kind <= Result }

// Equal compares two types by structure. Either may be nil.
func (t *Type) Equal(other *Type) bool {
	if t == other || t == nil || other == nil {
		return t == other
	}
	return t.Kind == other.Kind && t.Weight == other.Weight && t.Resource == other.Resource &&
		t.Elem.Equal(other.Elem) && equalFields(t.Fields, other.Fields)
}

func equalFields(a, b []Field) bool {
	return slices.EqualFunc(a, b, func(a, b Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

// Func is the type of a function.
type Func struct {
	// Params is a Record, which is how parameters are laid out if they go through memory.
	Params *Type
	// Result is nil if there is none.
	Result *Type
}

// Equal compares two function types by structure.
func (f Func) Equal(other Func) bool {
	return f.Params.Equal(other.Params) && f.Result.Equal(other.Result)
}
