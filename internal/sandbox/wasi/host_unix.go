//go:build unix

package wasi

import (
	"io/fs"
	"syscall"
)

const (
	// neverBlock makes opening a FIFO or a terminal return at once, to no effect.
	neverBlock      = syscall.O_NONBLOCK | syscall.O_NOCTTY
	directoriesSync = true
)

func identityOf(info fs.FileInfo) fileIdentity {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return fileIdentity{}
	}
	return fileIdentity{device: uint64(stat.Dev), inode: stat.Ino, links: uint64(stat.Nlink)} //nolint:unconvert // the types differ by system
}
