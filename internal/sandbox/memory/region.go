// Package memory provides linear memories that grow in place, and puts them
// back to a snapshot after each call.
package memory

import "fmt"

// Region is a range of reserved addresses, of which a prefix is usable.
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
