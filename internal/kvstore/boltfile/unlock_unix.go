//go:build unix

package boltfile

import (
	"os"
	"syscall"
)

// closeAbandoned closes the handle of a bbolt database that panicked. bbolt's
// own lock is dropped first, since the mapping that it leaves would keep that
// lock alive past the close.
func closeAbandoned(handle *os.File) {
	_ = syscall.Flock(int(handle.Fd()), syscall.LOCK_UN)
	_ = handle.Close()
}
