package memory

import (
	"sync"

	"golang.org/x/sys/unix"
)

// snapshotFile is the one anonymous file that holds every shared image of the
// process, so that any number of tools take a single descriptor. It is sparse,
// and its offsets are never reused: a freed range only becomes a hole.
var snapshotFile struct {
	mu   sync.Mutex
	open bool
	fd   int
	size int64
}

// allocateInFile returns the file, and the offset of size bytes of zeros in it.
func allocateInFile(size int) (fd int, offset int64, err error) {
	f := &snapshotFile
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.open {
		if f.fd, err = unix.MemfdCreate("wasmtool-snapshots", unix.MFD_CLOEXEC); err != nil {
			return 0, 0, err
		}
		f.open = true
	}
	if err := unix.Ftruncate(f.fd, f.size+int64(size)); err != nil {
		return 0, 0, err
	}
	offset, f.size = f.size, f.size+int64(size)
	return f.fd, offset, nil
}

// freeInFile gives a range's memory back to the system.
func freeInFile(fd int, offset int64, size int) {
	_ = unix.Fallocate(fd, unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, int64(size))
}

// writeSparse writes memory to the file, leaving holes for the pages of zeros.
func writeSparse(fd int, offset int64, memory []byte) error {
	for from := 0; from < len(memory); from += chunkSize {
		to := from
		for to < len(memory) && !isZero(memory[to:to+chunkSize]) {
			to += chunkSize
		}
		for from < to {
			n, err := unix.Pwrite(fd, memory[from:to], offset+int64(from))
			if err != nil {
				return err
			}
			from += n
		}
	}
	return nil
}
