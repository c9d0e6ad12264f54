// Package memory provides linear memories that grow in place, and puts them
// back to a snapshot after each call.
//
// A [Region] reserves address space for the largest memory allowed and commits it
// as the guest grows, so a memory never moves and growing copies nothing.
//
// [Capture] makes an [Image] of a memory after the guest's start-up. Each instance
// attaches the image to its own memory, and gets a [Resetter] that undoes a call's
// writes. There are two kinds of image, with the same result:
//
//   - On Linux 6.7 and later, instances map one in-memory file copy-on-write. A reset
//     asks the kernel which pages are dirty, and copies back only those.
//   - Elsewhere, and for small memories, a reset compares the whole memory with a
//     copy, and copies back what differs.
package memory

import "fmt"

// Region is a range of reserved addresses, of which a prefix is usable. It lies
// outside Go's heap, so its one owner must call Release. It is not safe for
// concurrent use.
type Region struct {
	reserved  []byte
	committed int
}

// Reserve takes address space only; memory is used as it is touched.
func Reserve(size int) (*Region, error) {
	reserved, err := reserve(max(size, 1))
	if err != nil {
		return nil, fmt.Errorf("reserving %d bytes of address space: %w", size, err)
	}
	return &Region{reserved: reserved}, nil
}

// Commit makes the first size bytes usable and returns them. Bytes that were
// never committed before are zero.
func (r *Region) Commit(size int) ([]byte, error) {
	if size > len(r.reserved) {
		return nil, fmt.Errorf("%d bytes do not fit a region of %d", size, len(r.reserved))
	}
	if size > r.committed {
		if err := commit(r.reserved, r.committed, size); err != nil {
			return nil, fmt.Errorf("committing %d bytes: %w", size, err)
		}
		r.committed = size
	}
	return r.reserved[:size:size], nil
}

// Release unmaps the region. Nothing may touch it afterwards.
func (r *Region) Release() {
	if r.reserved != nil {
		release(r.reserved)
		*r = Region{}
	}
}
