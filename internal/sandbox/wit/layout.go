package wit

import "math"

// Layout is how the canonical ABI represents a type. It is computed once, from the
// layouts of the type's parts. Its numbers stop at [math.MaxInt32].
type Layout struct {
	// Size and Align, in bytes, are those of a value in linear memory.
	Size, Align int64
	// Flat holds a letter for each core value that stands for it: i for i32, I for i64,
	// f for f32 and F for f64. It is cut off one letter past MaxFlatParams.
	Flat string
	// Weight counts the nodes of the type written out in full, and Depth its levels.
	Weight, Depth int64
	// HasPointers is set if it holds a string or a list, and HasHandles if it holds a handle.
	HasPointers, HasHandles bool
}

// scalars holds the size and the core type of each kind that is a single number.
var scalars = map[Kind]struct {
	size int64
	flat string
}{
	Bool: {1, "i"}, S8: {1, "i"}, U8: {1, "i"}, S16: {2, "i"}, U16: {2, "i"}, S32: {4, "i"}, U32: {4, "i"},
	S64: {8, "I"}, U64: {8, "I"}, F32: {4, "f"}, F64: {8, "F"}, Char: {4, "i"}, Own: {4, "i"}, Borrow: {4, "i"},
}

func layoutOf(t *Type) Layout {
	l := Layout{Align: 1, Weight: 1, Depth: 1, HasHandles: t.Kind == Own || t.Kind == Borrow}
	l.include(t.Elem)
	for _, field := range t.Fields {
		l.Weight++
		l.include(field.Type)
	}
	switch {
	case t.Kind == String || t.Kind == List:
		l.Size, l.Align, l.Flat, l.HasPointers = 8, 4, "ii", true
	case t.Kind == Record || t.Kind == Tuple:
		l.layOutFields(t.Fields)
	case t.IsVariant():
		l.layOutCases(t)
	case t.Kind == Flags:
		l.Size = bytesFor(1 << min(len(t.Fields), 30))
		l.Align, l.Flat = l.Size, "i"
	default:
		l.Size, l.Align, l.Flat = scalars[t.Kind].size, scalars[t.Kind].size, scalars[t.Kind].flat
	}
	l.Size, l.Weight = min(AlignTo(l.Size, l.Align), math.MaxInt32), min(l.Weight, math.MaxInt32)
	l.Flat = clipFlat(l.Flat)
	return l
}

func (l *Layout) include(part *Type) {
	if part != nil {
		l.Weight, l.Depth = l.Weight+part.Weight, max(l.Depth, part.Depth+1)
		l.HasPointers, l.HasHandles = l.HasPointers || part.HasPointers, l.HasHandles || part.HasHandles
	}
}

func (l *Layout) layOutFields(fields []Field) {
	for _, field := range fields {
		l.Size, l.Align = AlignTo(l.Size, field.Type.Align)+field.Type.Size, max(l.Align, field.Type.Align)
		l.Flat = clipFlat(l.Flat + field.Type.Flat)
	}
}

// layOutCases puts every payload in the same place, after the number of the case.
func (l *Layout) layOutCases(t *Type) {
	var slots []byte
	for _, field := range t.Fields {
		if field.Type == nil {
			continue
		}
		l.Size, l.Align = max(l.Size, field.Type.Size), max(l.Align, field.Type.Align)
		for n, core := range []byte(field.Type.Flat) {
			if n == len(slots) {
				slots = append(slots, core)
			}
			slots[n] = join(slots[n], core)
		}
	}
	l.Align = max(l.Align, t.TagSize())
	l.Size, l.Flat = l.Align+l.Size, "i"+string(slots)
}

// join returns the core type that can carry both, for cases that share a slot.
func join(a, b byte) byte {
	switch {
	case a == b:
		return a
	case (a == 'i' || a == 'f') && (b == 'i' || b == 'f'):
		return 'i'
	}
	return 'I'
}

func clipFlat(flat string) string { return flat[:min(len(flat), MaxFlatParams+1)] }

// TagSize is the bytes that the number of a variant's case takes in memory. The
// payload lies at the offset Align.
func (t *Type) TagSize() int64 { return bytesFor(len(t.Fields)) }

// bytesFor returns the size of the smallest integer that has that many values.
func bytesFor(values int) int64 {
	switch {
	case values <= 1<<8:
		return 1
	case values <= 1<<16:
		return 2
	}
	return 4
}

// AlignTo rounds an offset up to a multiple of align, which is a power of two.
func AlignTo(offset, align int64) int64 { return (offset + align - 1) &^ (align - 1) }
