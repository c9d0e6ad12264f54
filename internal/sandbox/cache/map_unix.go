//go:build unix

package cache

import (
	"os"

	"golang.org/x/sys/unix"
)

// mapFile spares the heap a copy of an entry, which is many megabytes.
func mapFile(file *os.File, size int) (content []byte, unmap func(), err error) {
	content, err = unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED)
	return content, func() { _ = unix.Munmap(content) }, err
}
