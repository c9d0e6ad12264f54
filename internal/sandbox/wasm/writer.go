package wasm

import "encoding/binary"

// writer encodes the binary format.
type writer struct{ data []byte }

func (w *writer) raw(bytes ...byte) { w.data = append(w.data, bytes...) }

func (w *writer) u32(value uint32) { w.data = binary.AppendUvarint(w.data, uint64(value)) }

func (w *writer) length(n int) { w.u32(uint32(n)) }

func (w *writer) signed(value int64) {
	for ; value < -0x40 || value >= 0x40; value >>= 7 {
		w.raw(byte(value) | 0x80)
	}
	w.raw(byte(value) & 0x7f)
}

func (w *writer) sized(bytes []byte) {
	w.length(len(bytes))
	w.raw(bytes...)
}

func (w *writer) name(name string) { w.sized([]byte(name)) }

// indexed writes an instruction that has one index.
func (w *writer) indexed(op byte, index uint32) {
	w.raw(op)
	w.u32(index)
}

// access writes a load or a store that promises no alignment.
func (w *writer) access(op byte, offset uint32) {
	w.raw(op, 0)
	w.u32(offset)
}

func (w *writer) i32Const(value int32) {
	w.raw(opI32Const)
	w.signed(int64(value))
}

func (w *writer) i64Const(value int64) {
	w.raw(opI64Const)
	w.signed(value)
}

func (w *writer) valueTypes(letters string) {
	w.length(len(letters))
	for i := range len(letters) {
		w.raw(codeOf(letters[i]))
	}
}

// section writes a section that is a vector of count entries, unless it is empty.
func (w *writer) section(id byte, count int, entry func(w *writer, i int)) {
	if count == 0 {
		return
	}
	var content writer
	content.length(count)
	for i := range count {
		entry(&content, i)
	}
	w.raw(id)
	w.sized(content.data)
}

// typeTable holds the types of a module that is being written.
type typeTable struct {
	allTypes  []Signature
	typeIndex map[Signature]uint32 // of those that typeOf added
}

func newTypeTable(first []Signature) typeTable { return typeTable{first, map[Signature]uint32{}} }

func (t *typeTable) typeOf(signature Signature) uint32 {
	index, ok := t.typeIndex[signature]
	if !ok {
		index = uint32(len(t.allTypes))
		t.allTypes, t.typeIndex[signature] = append(t.allTypes, signature), index
	}
	return index
}

func (t *typeTable) encodeTypes(w *writer) {
	w.section(sectionType, len(t.allTypes), func(w *writer, i int) {
		w.raw(typeFunc)
		w.valueTypes(t.allTypes[i].Params)
		w.valueTypes(t.allTypes[i].Results)
	})
}
