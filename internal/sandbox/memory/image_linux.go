package memory

import (
	"bytes"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sharedImage is an image in an anonymous file. Each memory maps the file privately,
// so instances share the pages that they only read, and the kernel knows which
// pages an instance has written: those that are no longer the file's.
type sharedImage struct {
	fd    int
	bytes []byte // a read-only mapping
}

func captureShared(memory []byte) (_ *sharedImage, err error) {
	s := &sharedImage{}
	if s.fd, err = unix.MemfdCreate("wasmtool-snapshot", unix.MFD_CLOEXEC); err != nil {
		return nil, err
	}
	if err = fill(s.fd, memory); err == nil {
		s.bytes, err = unix.Mmap(s.fd, 0, len(memory), unix.PROT_READ, unix.MAP_SHARED)
	}
	if err != nil {
		_ = unix.Close(s.fd)
		return nil, err
	}
	return s, nil
}

// fill writes memory to the file, leaving holes for the pages of zeros.
func fill(fd int, memory []byte) error {
	if err := unix.Ftruncate(fd, int64(len(memory))); err != nil {
		return err
	}
	for from := 0; from < len(memory); from += chunkSize {
		to := from
		for to < len(memory) && !isZero(memory[to:to+chunkSize]) {
			to += chunkSize
		}
		for from < to {
			n, err := unix.Pwrite(fd, memory[from:to], int64(from))
			if err != nil {
				return err
			}
			from += n
		}
	}
	return nil
}

func (s *sharedImage) Size() int { return len(s.bytes) }

func (s *sharedImage) Close() {
	_ = unix.Munmap(s.bytes)
	_ = unix.Close(s.fd)
}

func (s *sharedImage) Attach(memory []byte) (Resetter, error) {
	_, err := unix.MmapPtr(s.fd, 0, unsafe.Pointer(&memory[0]), uintptr(len(s.bytes)),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_FIXED)
	if err != nil {
		return nil, err
	}
	// Only a fault may make a page private; trackingResetter relies on it. This fails
	// where the kernel has no huge pages, which is as good.
	_ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE)
	return &trackingResetter{memory: memory, image: s.bytes}, nil
}

// pruneEvery is how many resets pass between looks for pages to give back.
const pruneEvery = 128

// trackingResetter resets a memory by copying back its private pages, which are
// those that the guest has written. They stay private, since the next call will
// most likely write them too and a page fault costs more than ten copies.
type trackingResetter struct {
	memory, image []byte
	private       []span
	faults        faultCount // when private was last read from the kernel
	resets        int
	afterPrune    int // the private bytes that the last pruning left
}

func (t *trackingResetter) Reset() {
	// A page becomes private only by a fault, so while the process has had
	// none, the list still holds and the costlier scan can be skipped.
	if faults := countFaults(); faults != t.faults || faults == unknownFaults {
		var err error
		if t.private, err = scanPrivate(t.memory, t.private[:0]); err != nil {
			t.faults = unknownFaults
			(&comparingResetter{t.memory, slices.Collect(slices.Chunk(t.image, chunkSize))}).Reset()
			return
		}
		t.faults = faults
	}
	if t.resets++; t.resets%pruneEvery == 0 {
		t.prune()
	}
	for _, s := range t.private {
		copy(t.memory[s.from:s.to], t.image[s.from:s.to])
	}
}

// prune gives back the private pages that this call left unchanged, once they
// have grown by half, so that one unusual call does not slow all later ones.
func (t *trackingResetter) prune() {
	total := 0
	for _, s := range t.private {
		total += s.to - s.from
	}
	if total <= t.afterPrune+t.afterPrune/2 {
		return
	}
	page := os.Getpagesize()
	var changed []span
	t.afterPrune = 0
	for _, s := range t.private {
		for from := s.from; from < s.to; {
			to := from
			for to < s.to && bytes.Equal(t.memory[to:to+page], t.image[to:to+page]) {
				to += page
			}
			if to > from {
				_ = unix.Madvise(t.memory[from:to], unix.MADV_DONTNEED)
			}
			if to < s.to {
				changed, t.afterPrune = append(changed, span{to, to + page}), t.afterPrune+page
			}
			from = to + page
		}
	}
	t.private, t.faults = changed, unknownFaults
}

// hugePage is the size of a transparent huge page on the common processors.
const hugePage = 2 << 20

// ExpectUse hints that memory is about to grow to size bytes, inside its
// reservation, and to be used densely. Huge pages then spare most page faults.
func ExpectUse(memory []byte, size int) {
	if size-len(memory) >= hugePage && len(memory) > 0 {
		end := uintptr(unsafe.Pointer(&memory[0])) + uintptr(len(memory))
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, end, uintptr(size-len(memory)), unix.MADV_HUGEPAGE)
	}
}
