package wasi

import (
	"errors"
	"io/fs"
	"strconv"
	"syscall"
)

// errno is a failure that the guest is told of, and may recover from.
type errno uint8

const (
	errAccess      errno = 2
	errBadFile     errno = 8
	errBusy        errno = 10
	errQuota       errno = 19
	errExists      errno = 20
	errFileTooBig  errno = 22
	errInvalid     errno = 28
	errIO          errno = 29
	errIsDir       errno = 31
	errLoop        errno = 32
	errTooManyOpen errno = 33
	errNameTooLong errno = 37
	errNoEntry     errno = 44
	errNoSpace     errno = 51
	errNotDir      errno = 54
	errNotEmpty    errno = 55
	errNotSocket   errno = 57
	errUnsupported errno = 58
	errPermission  errno = 63
	errReadOnly    errno = 69
	errIllegalSeek errno = 70
	errCrossDevice errno = 75
)

func (e errno) Error() string { return "WASI errno " + strconv.Itoa(int(e)) }

func asErrno(err error) (errno, bool) {
	code, ok := err.(errno) //nolint:errorlint // never wrapped, and errors.As allocates
	return code, ok
}

var errorNames = map[errno]string{
	errAccess: "access", errBadFile: "bad-descriptor", errBusy: "busy", errQuota: "quota", errExists: "exist",
	errFileTooBig: "file-too-large", errInvalid: "invalid", errIO: "io", errIsDir: "is-directory", errLoop: "loop",
	errTooManyOpen: "insufficient-memory", errNameTooLong: "name-too-long", errNoEntry: "no-entry",
	errNoSpace: "insufficient-space", errNotDir: "not-directory", errNotEmpty: "not-empty", errUnsupported: "unsupported",
	errPermission: "not-permitted", errReadOnly: "read-only", errIllegalSeek: "invalid-seek", errCrossDevice: "cross-device",
}

// ErrorName returns the name that WASI 0.2 has for a failure of a [Process] method.
// It returns "" for nil, and for an error that ends the call.
func ErrorName(err error) string {
	code, _ := asErrno(err)
	return errorNames[code]
}

// hostErrors is in order, since "not empty" also counts as fs.ErrExist.
var hostErrors = []struct {
	host  error
	guest errno
}{
	{fs.ErrNotExist, errNoEntry},
	{syscall.ENOTEMPTY, errNotEmpty},
	{fs.ErrExist, errExists},
	{fs.ErrPermission, errAccess},
	{syscall.ENOTDIR, errNotDir},
	{syscall.EISDIR, errIsDir},
	{syscall.ELOOP, errLoop},
	{syscall.ENAMETOOLONG, errNameTooLong},
	{syscall.EINVAL, errInvalid},
	{syscall.EBUSY, errBusy},
	{syscall.EMFILE, errTooManyOpen},
	{syscall.ENFILE, errTooManyOpen},
	{syscall.ENOSPC, errNoSpace},
	{syscall.EDQUOT, errQuota},
	{syscall.EFBIG, errFileTooBig},
	{syscall.EROFS, errReadOnly},
	{syscall.EXDEV, errCrossDevice},
}

// endOfCall carries an error of the [Guest] out through a fileSystem.
type endOfCall struct{ error }

// fromHost reduces an error of the host's file system to an errno, which
// drops the host path that it holds.
func fromHost(err error) error {
	if err == nil {
		return nil
	}
	if _, forGuest := asErrno(err); forGuest {
		return err
	}
	if ended, ok := errors.AsType[endOfCall](err); ok {
		return ended.error
	}
	for _, known := range hostErrors {
		if errors.Is(err, known.host) {
			return known.guest
		}
	}
	return errIO
}
