//go:build !unix

package wasi

import "io/fs"

const (
	neverBlock      = 0 // on Windows pipes do not lie in directories, and os.Root refuses devices
	directoriesSync = false
)

func identityOf(fs.FileInfo) fileIdentity { return fileIdentity{} }
