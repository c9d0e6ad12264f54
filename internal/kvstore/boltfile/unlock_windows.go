package boltfile

import "os"

// closeAbandoned closes the handle of a bbolt database that panicked.
func closeAbandoned(handle *os.File) { _ = handle.Close() }
