package memory

import (
	"bytes"
	"slices"
)

// chunk is the unit in which the portable path compares and copies.
const chunk = 4096

var zeros [chunk]byte

// Image is a memory's content at one moment. It is safe for concurrent use.
type Image interface {
	// Size is the length of the memory that was captured.
	Size() int
	// Attach gives the content to a memory of that size, which must lie in a
	// mapping of its own, and returns what resets it.
	Attach(memory []byte) (Resetter, error)
	// Close is called once no attached memory will be reset again.
	Close()
}

// Resetter belongs to one attached memory.
type Resetter interface {
	// Reset makes the memory equal to the image, byte for byte.
	Reset()
}

// comparedUpTo is the size of a memory that is compared sooner than the kernel
// can be asked about it.
const comparedUpTo = 64 << 10

// Capture copies a memory. Unless portable is set, and where the system allows,
// a reset from the image takes time by the pages written, not by the size.
func Capture(memory []byte, portable bool) Image {
	if !portable && len(memory) > comparedUpTo && TracksPages() {
		if image, err := captureShared(memory); err == nil {
			return image
		}
	}
	image := make(copied, 0, len(memory)/chunk)
	for page := range slices.Chunk(memory, chunk) {
		if isZero(page) {
			image = append(image, zeros[:])
		} else {
			image = append(image, bytes.Clone(page))
		}
	}
	return image
}

// copied is the portable image, in chunks. All those of zeros are one, which
// saves memory and stays in the processor's cache.
type copied [][]byte

func (c copied) Size() int { return len(c) * chunk }

func (copied) Close() {}

func (c copied) Attach(memory []byte) (Resetter, error) {
	r := &comparer{memory: memory, image: c}
	r.Reset()
	return r, nil
}

type comparer struct {
	memory []byte
	image  copied
}

// Reset compares before it copies, so that untouched pages stay unallocated.
func (c *comparer) Reset() {
	for n, want := range c.image {
		if got := c.memory[n*chunk:][:chunk]; !bytes.Equal(got, want) {
			copy(got, want)
		}
	}
}

// Zero clears whole pages of memory, leaving untouched ones unallocated.
func Zero(memory []byte) {
	for at := 0; at < len(memory); at += chunk {
		if page := memory[at : at+chunk]; !isZero(page) {
			clear(page)
		}
	}
}

func isZero(page []byte) bool { return bytes.Equal(page, zeros[:]) }
