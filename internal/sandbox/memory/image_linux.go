package memory

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// sharedImage is an image in an anonymous file. Each memory maps the file privately,
// so instances share the pages that they only read, and the kernel knows which
// pages an instance has written: those that are no longer the file's.
type sharedImage struct {
	fd     int
	offset int64  // in the file
	bytes  []byte // a read-only mapping
}

func captureShared(memory []byte) (_ *sharedImage, err error) {
	s := &sharedImage{}
	if s.fd, s.offset, err = allocateInFile(len(memory)); err != nil {
		return nil, err
	}
	if err = writeSparse(s.fd, s.offset, memory); err == nil {
		s.bytes, err = unix.Mmap(s.fd, s.offset, len(memory), unix.PROT_READ, unix.MAP_SHARED)
	}
	if err != nil {
		freeInFile(s.fd, s.offset, len(memory))
		return nil, err
	}
	return s, nil
}

func (s *sharedImage) Size() int { return len(s.bytes) }

func (s *sharedImage) Close() {
	_ = unix.Munmap(s.bytes)
	freeInFile(s.fd, s.offset, len(s.bytes))
}

func (s *sharedImage) Attach(memory []byte) (Resetter, error) {
	_, err := unix.MmapPtr(s.fd, s.offset, unsafe.Pointer(&memory[0]), uintptr(len(s.bytes)),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_FIXED)
	if err != nil {
		return nil, err
	}
	// Only a fault may make a page private; trackingResetter relies on it. This fails
	// where the kernel has no huge pages, which is as good.
	_ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE)
	return &trackingResetter{memory: memory, image: s.bytes}, nil
}

// hugePage is the size of a transparent huge page on the common processors.
const hugePage = 2 << 20

// PlanPages says how a memory's bytes from one offset to another, inside its
// reservation, should be backed. Huge pages spare most page faults, but each of
// theirs is slow, so none is used past hugeEnd, even where they are the default.
func PlanPages(memory []byte, from, to, hugeEnd int) {
	advise := func(from, to int, advice uintptr) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, uintptr(unsafe.Pointer(&memory[0]))+uintptr(from), uintptr(to-from), advice)
	}
	if len(memory) == 0 {
		return
	}
	if end := min(to, hugeEnd); end-from >= hugePage {
		advise(from, end, unix.MADV_HUGEPAGE)
	}
	if start := max(from, hugeEnd); to > start {
		advise(start, to, unix.MADV_NOHUGEPAGE)
	}
}
