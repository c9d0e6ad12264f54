//go:build !unix

package wasi

import "io/fs"

const (
	neverBlock  = 0 // on Windows pipes do not lie in folders, and os.Root refuses devices
	foldersSync = false
)

func detailsOf(fs.FileInfo) details { return details{} }
