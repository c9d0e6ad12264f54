package catalog

import (
	"bytes"
	"hash/maphash"
)

// interner numbers distinct strings from 0. It takes a fraction of the memory
// of a map, and holds no pointers for the collector to follow. The zero value
// is empty.
type interner struct {
	// text is a space, and then each string with a space after it.
	text []byte
	// starts has the place of each string in text, and lastly the end of text.
	starts []uint32
	// slots is a hash table. The low bits of a slot, as many as an index into it
	// has, hold a string's number plus one; the rest are those of its hash.
	slots []uint32
}

const minSlots = 16

var hashSeed = maphash.MakeSeed()

func hashOf(s []byte) uint32 { return uint32(maphash.Bytes(hashSeed, s)) }

func (t *interner) len() int { return max(len(t.starts)-1, 0) }

func (t *interner) at(n uint32) []byte { return t.text[t.starts[n] : t.starts[n+1]-1] }

// add returns the number of s, and whether s is new.
func (t *interner) add(s []byte) (n uint32, added bool) {
	if t.len() >= len(t.slots)/4*3 {
		t.grow()
	}
	hash, mask := hashOf(s), uint32(len(t.slots)-1)
	i := hash & mask
	for ; t.slots[i] != 0; i = (i + 1) & mask {
		if slot := t.slots[i]; (slot^hash)&^mask == 0 && bytes.Equal(t.at(slot&mask-1), s) {
			return slot&mask - 1, false
		}
	}
	n = uint32(t.len())
	t.slots[i] = hash&^mask | (n + 1)
	t.text = append(append(withRoom(t.text, len(s)+1), s...), ' ')
	t.starts = append(withRoom(t.starts, 1), uint32(len(t.text)))
	return n, true
}

func (t *interner) grow() {
	if t.slots == nil {
		t.text, t.starts = []byte{' '}, []uint32{1}
	}
	t.slots = make([]uint32, max(minSlots, 2*len(t.slots)))
	mask := uint32(len(t.slots) - 1)
	for n := range uint32(t.len()) {
		hash := hashOf(t.at(n))
		i := hash & mask
		for t.slots[i] != 0 {
			i = (i + 1) & mask
		}
		t.slots[i] = hash&^mask | (n + 1)
	}
}

// withRoom makes room for n more by doubling. The smaller steps of append leave
// four times as much garbage, which would be most of a load's peak memory.
func withRoom[T any](s []T, n int) []T {
	if cap(s)-len(s) >= n {
		return s
	}
	return append(make([]T, 0, 2*len(s)+n), s...)
}
