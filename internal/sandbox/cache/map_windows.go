package cache

import (
	"io"
	"os"
)

// mapFile reads the entry, since Windows cannot replace a file that is mapped.
func mapFile(file *os.File, size int) (content []byte, unmap func(), err error) {
	content = make([]byte, size)
	_, err = io.ReadFull(file, content)
	return content, func() {}, err
}
