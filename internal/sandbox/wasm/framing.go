package wasm

// Reader reads the integers, names and vectors of the binary format, for the
// component format that is built from them. Its methods fail by panicking with an
// [*Error], so use it inside [Try].
type Reader struct{ r *reader }

// NewReader reads a file from its beginning.
func NewReader(binary []byte) Reader { return Reader{&reader{data: binary}} }

// Try runs work, and returns the [*Error] that it panicked with, if any.
func Try(work func()) (err error) {
	defer catch(&err)
	work()
	return nil
}

// Fail refuses the binary at the present offset.
func (r Reader) Fail(format string, args ...any) { r.r.fail(format, args...) }

// Offset is the position in the file of the next byte.
func (r Reader) Offset() int { return r.r.base + r.r.pos }

// Rest returns the bytes that have not been read, and does not move on.
func (r Reader) Rest() []byte { return r.r.data[r.r.pos:] }

// Byte reads one byte.
func (r Reader) Byte() byte { return r.r.byte() }

// Bytes reads n bytes, and does not copy them.
func (r Reader) Bytes(n uint32) []byte { return r.r.bytes(n) }

// U32 reads an unsigned integer.
func (r Reader) U32() uint32 { return r.r.u32() }

// S33 reads a signed integer of 33 bits, which is how a type or its index is written.
func (r Reader) S33() int64 { return r.r.signed(33) }

// Count reads the length of a vector, which must fit the limit and the bytes that remain.
func (r Reader) Count(what string, limit int) int { return r.r.count(what, limit) }

// Name reads a string in UTF-8.
func (r Reader) Name() string { return r.r.name() }

// Sized reads a length, and returns a reader of that many bytes.
func (r Reader) Sized() Reader { return Reader{r.r.sized()} }

// SkipFuncType reads past a core function type, whose first byte has been read.
func (r Reader) SkipFuncType() {
	r.r.letters("parameters")
	r.r.letters("results")
}

// SkipExternType reads past the type of a core import or export.
func (r Reader) SkipExternType() { r.r.externType() }

// externType is the type of an import. Its kind says which other field is set.
type externType struct {
	kind      byte
	typeIndex uint32
	table     table // a memory's bounds too
	global    global
}

func (r *reader) externType() (t externType) {
	switch t.kind = r.byte(); t.kind {
	case kindFunc:
		t.typeIndex = r.u32()
	case kindTable:
		t.table.refType = r.refType()
		t.table.initial, t.table.max = r.bounds(^uint32(0))
	case kindMemory:
		t.table.initial, t.table.max = r.bounds(maxPages)
	case kindGlobal:
		t.global = r.globalType()
	case kindGlobal + 1:
		r.unsupported("exception handling")
	default:
		r.fail("0x%02x is not a kind of import", t.kind)
	}
	return t
}
