package memory

import (
	"bytes"
	"slices"
)

// chunkSize is the unit in which the portable path compares and copies.
const chunkSize = 4096

var zeros [chunkSize]byte

// Image is a memory's content at one moment. It never changes, so all instances of
// a tool share it, and it is safe for concurrent use. Whoever captured it closes it.
type Image interface {
	// Size is the length of the memory that was captured.
	Size() int
	// Attach gives the content to a memory of that size, which must lie in a
	// mapping of its own, and returns what resets it.
	Attach(memory []byte) (Resetter, error)
	// Close is called once no attached memory will be reset again.
	Close()
}

// Resetter undoes the writes to the one memory that it was attached to. It belongs
// to that memory's instance, and must not run while the guest does.
type Resetter interface {
	// Reset makes the memory equal to the image, byte for byte.
	Reset()
	// Pin keeps the calling goroutine on its thread, which can make the next Reset
	// cheaper. Nothing may have written the memory since the last Reset. Until the
	// same goroutine calls Reset or Unpin, it alone may write the memory.
	Pin()
	// Unpin gives that up, so that the goroutine can wait or yield cheaply. It is
	// safe to call at any time.
	Unpin()
	// Shared returns how many bytes of the memory are still the image's own pages,
	// and so cost nothing. It is right just after Reset or Unpin.
	Shared() int
}

// maxComparedSize is the size up to which comparing a whole memory is faster than
// asking the kernel for its dirty pages.
const maxComparedSize = 64 << 10

// Capture copies a memory. Unless portable is set, and where the system allows,
// a reset from the image takes time by the pages written, not by the size.
func Capture(memory []byte, portable bool) Image {
	if !portable && len(memory) > maxComparedSize && TracksPages() {
		if image, err := captureShared(memory); err == nil {
			return image
		}
	}
	image := make(portableImage, 0, len(memory)/chunkSize)
	for page := range slices.Chunk(memory, chunkSize) {
		if isZero(page) {
			image = append(image, zeros[:])
		} else {
			image = append(image, bytes.Clone(page))
		}
	}
	return image
}

// portableImage is an Image on Go's heap, in chunks. All chunks of zeros share one
// array, which saves memory and stays in the processor's cache.
type portableImage [][]byte

func (c portableImage) Size() int { return len(c) * chunkSize }

func (portableImage) Close() {}

func (c portableImage) Attach(memory []byte) (Resetter, error) {
	r := &comparingResetter{memory: memory, image: c}
	r.Reset()
	return r, nil
}

// comparingResetter finds the dirty chunks by comparing each with the image.
type comparingResetter struct {
	memory []byte
	image  portableImage
}

func (*comparingResetter) Pin()        {}
func (*comparingResetter) Unpin()      {}
func (*comparingResetter) Shared() int { return 0 }

// Reset compares before it copies, so that untouched pages stay unallocated.
func (c *comparingResetter) Reset() {
	for n, want := range c.image {
		if got := c.memory[n*chunkSize:][:chunkSize]; !bytes.Equal(got, want) {
			copy(got, want)
		}
	}
}

// Zero clears whole pages of memory, leaving untouched ones unallocated.
func Zero(memory []byte) {
	for at := 0; at < len(memory); at += chunkSize {
		if page := memory[at : at+chunkSize]; !isZero(page) {
			clear(page)
		}
	}
}

func isZero(page []byte) bool { return bytes.Equal(page, zeros[:]) }
