package boltfile

import (
	"errors"
	"syscall"

	"github.com/wasmtool/wasmtool/abi"
)

func errDamaged(how string) error {
	return abi.Errorf(abi.Unavailable, "the key-value store's file is damaged: %s; restore it from a backup, or move it away to start with an empty store", how)
}

func errForeign() error {
	return abi.Errorf(abi.Unavailable, "the key-value store's file is damaged or is not a wasmtool store; move it away, or keep the store elsewhere")
}

func errNewer(version int) error {
	return abi.Errorf(abi.Unavailable, "the key-value store's file has format version %d, and this release reads version %d; upgrade wasmtool, or keep the store elsewhere", version, formatVersion)
}

// withoutPath words an error of the system for the guest, and keeps the
// original, which names the file, as the cause.
func withoutPath(err error) error {
	if _, worded := errors.AsType[*abi.Error](err); worded || err == nil {
		return err
	}
	reason := "it cannot be read or written"
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		reason = errno.Error()
	}
	return &abi.Error{Code: abi.Unavailable, Cause: err,
		Message: "the key-value store cannot be used: " + reason + "; it needs a folder that this user can write to, on a disk with room"}
}
