//go:build unix

package rule

import (
	"io/fs"
	"syscall"
)

// fileID is equal for files that are the same, and seldom for others.
type fileID uint64

func idOf(info fs.FileInfo) fileID { return fileID(info.Sys().(*syscall.Stat_t).Ino) }
