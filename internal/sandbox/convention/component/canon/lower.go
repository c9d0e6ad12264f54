package canon

import (
	"math"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	// maxBlock is the most bytes in one string or list. Lengths keep a bit for utf16Tag.
	maxBlock = math.MaxInt32
	// keptBlocks is the most room that a Lowering keeps for its next value.
	keptBlocks = 64
)

// Lowering copies one value into the guest. The guest must allocate a block for each
// string and list, and the host cannot call a guest that is calling it, so there are
// three steps:
//
//  1. Plan lists the blocks: an outer list before its elements, and fields in order.
//  2. For each that Next describes, the guest's realloc runs and Place takes its answer.
//  3. ToFlat or ToMemory writes everything.
//
// The zero Lowering is ready, and one can be used again.
type Lowering struct {
	options Options
	t       *wit.Type
	value   wit.Value

	blocks  []block
	handles []uint32
	fuel    int64
	// placed counts the blocks that have an address, and the other two what is written.
	placed, nextBlock, nextHandle int
}

type block struct {
	align, size, length, address int64
	text                         string // of a string, in the guest's encoding
}

// Plan begins with a value, which must be of the type. Its resources enter the guest's
// table now, so that they are dropped even if realloc traps.
func (l *Lowering) Plan(o Options, t *wit.Type, value wit.Value) error {
	l.Clear()
	l.options, l.t, l.value = o, t, value
	if err := l.plan(t, value); err != nil {
		return err
	}
	return o.Guest.Charge(l.fuel)
}

// Clear forgets the value.
func (l *Lowering) Clear() {
	clear(l.blocks)
	if cap(l.blocks) > keptBlocks {
		l.blocks = nil
	}
	*l = Lowering{blocks: l.blocks[:0], handles: l.handles[:0]}
}

func (l *Lowering) plan(t *wit.Type, value wit.Value) error {
	l.fuel += valueFuel
	switch {
	case t.Kind == wit.String:
		encoded, length := encodeString(value.(string), l.options.Encoding)
		l.fuel += int64(len(encoded))
		return l.add(block{align: stringAlign(l.options.Encoding), size: int64(len(encoded)), length: length, text: encoded})
	case t.Kind == wit.List && t.Elem.Kind == wit.U8:
		length := int64(len(value.([]byte)))
		l.fuel += length
		return l.add(block{align: 1, size: length, length: length})
	case t.Kind == wit.List:
		values := value.([]wit.Value)
		err := l.add(block{align: t.Elem.Align, size: int64(len(values)) * t.Elem.Size, length: int64(len(values))})
		for n := 0; n < len(values) && err == nil; n++ {
			err = l.plan(t.Elem, values[n])
		}
		return err
	case t.Kind == wit.Record || t.Kind == wit.Tuple:
		for n, field := range value.([]wit.Value) {
			if err := l.plan(t.Fields[n].Type, field); err != nil {
				return err
			}
		}
	case t.IsVariant():
		if c := value.(wit.Case); t.Fields[c.Index].Type != nil {
			return l.plan(t.Fields[c.Index].Type, c.Payload)
		}
	case t.Kind == wit.Own:
		handle, err := l.options.Handles.Add(t.Resource, value)
		l.handles = append(l.handles, handle)
		return err
	}
	return nil
}

func (l *Lowering) add(b block) error {
	if b.size > maxBlock {
		return abi.Errorf(abi.TooLarge, "a list for the component would take %s of its memory; the limit is 2 GiB", text.Size(b.size))
	}
	l.blocks = append(l.blocks, b)
	return nil
}

// Next describes the next block that needs an address, if there is one.
func (l *Lowering) Next() (align, size uint32, ok bool) {
	if l.placed == len(l.blocks) {
		return 0, 0, false
	}
	return uint32(l.blocks[l.placed].align), uint32(l.blocks[l.placed].size), true
}

// Place takes the address of that block. Memory only grows, so its range stays good.
func (l *Lowering) Place(address uint32) error {
	b := &l.blocks[l.placed]
	b.address = int64(address)
	l.placed++
	return checkRange(l.options.Guest.Memory(), b.address, b.align, b.size)
}

// ToFlat writes the value to core values, of which there must be enough.
func (l *Lowering) ToFlat(flat []uint64) {
	flat = flat[:len(l.t.Flat)]
	clear(flat) // a short case leaves some unused
	l.write(l.options.Guest.Memory(), l.t, l.value, place{flat: flat})
	l.Clear()
}

// ToMemory writes the value at an address that the guest chose.
func (l *Lowering) ToMemory(address uint32) error {
	defer l.Clear()
	memory := l.options.Guest.Memory()
	err := checkRange(memory, int64(address), l.t.Align, l.t.Size)
	if err == nil {
		l.write(memory, l.t, l.value, place{address: int64(address)})
	}
	return err
}

func (l *Lowering) write(memory []byte, t *wit.Type, value wit.Value, to place) {
	switch {
	case t.Kind == wit.String || t.Kind == wit.List:
		l.writeBlock(memory, t, value, to)
	case t.Kind == wit.Record || t.Kind == wit.Tuple:
		for n, field := range value.([]wit.Value) {
			part := t.Fields[n].Type
			to = to.aligned(part)
			l.write(memory, part, field, to)
			to = to.after(part.Size, len(part.Flat))
		}
	case t.IsVariant():
		c := value.(wit.Case)
		to.write(memory, t.TagSize(), uint64(c.Index))
		if payload := t.Fields[c.Index].Type; payload != nil {
			l.write(memory, payload, c.Payload, to.after(t.Align, 1))
		}
	case t.Kind == wit.Own:
		to.write(memory, 4, uint64(l.handles[l.nextHandle]))
		l.nextHandle++
	default:
		to.write(memory, t.Size, bitsOf(t, value))
	}
}

func (l *Lowering) writeBlock(memory []byte, t *wit.Type, value wit.Value, to place) {
	b := &l.blocks[l.nextBlock]
	l.nextBlock++
	to.write(memory, 4, uint64(b.address))
	to.after(4, 1).write(memory, 4, uint64(b.length))
	switch value := value.(type) {
	case string:
		copy(memory[b.address:], b.text)
	case []byte:
		copy(memory[b.address:], value)
	case []wit.Value:
		for n, element := range value {
			l.write(memory, t.Elem, element, place{address: b.address + int64(n)*t.Elem.Size})
		}
	}
}

func bitsOf(t *wit.Type, value wit.Value) uint64 {
	switch t.Kind {
	case wit.Bool:
		if value.(bool) {
			return 1
		}
		return 0
	case wit.S8, wit.S16, wit.S32, wit.S64:
		return uint64(value.(int64))
	case wit.F32:
		return uint64(math.Float32bits(float32(value.(float64))))
	case wit.F64:
		return math.Float64bits(value.(float64))
	case wit.Char:
		return uint64(value.(rune))
	}
	return value.(uint64)
}
