// Package modulefile reads a WebAssembly module from disk, within a size limit. An
// IronClaw manifest stands for its component, joined with the files that it names.
package modulefile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/text"
)

// ErrNotSupplied is a cause of the error of a module whose file could not be fetched.
var ErrNotSupplied = errors.New("the module's file was not supplied")

// Read returns the content of a regular file of at most limit bytes. An error is
// an *abi.Error whose message names the file but not its directory, since a
// model may be shown it.
func Read(path string, limit int64) ([]byte, error) {
	if IsManifest(path) {
		return readBundle(path, limit)
	}
	return readRegular(anywhere{}, path, limit)
}

// directory is an *os.Root, or anywhere.
type directory interface {
	Stat(name string) (fs.FileInfo, error)
	Open(name string) (*os.File, error)
}

type anywhere struct{}

func (anywhere) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }
func (anywhere) Open(name string) (*os.File, error)    { return os.Open(name) }

func readRegular(dir directory, path string, limit int64) ([]byte, error) {
	// Opening a FIFO would block, so the kind of file is checked first.
	info, err := dir.Stat(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	if !info.Mode().IsRegular() {
		return nil, unreadable(path, errors.New("it is not a regular file"))
	}
	if err := CheckSize(info.Size(), limit); err != nil {
		return nil, err
	}
	file, err := dir.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer func() { _ = file.Close() }()
	binary := make([]byte, info.Size())
	if _, err := io.ReadFull(file, binary); err != nil {
		return nil, unreadable(path, err)
	}
	return binary, nil
}

// CheckSize refuses a module that is over the limit.
func CheckSize(size, limit int64) error {
	if size > limit {
		return abi.Errorf(abi.TooLarge, "the module is %s; the module limit is %s", text.SizeOver(size, limit), text.Size(limit))
	}
	return nil
}

func unreadable(path string, cause error) error {
	reason := cause
	if pathErr, ok := errors.AsType[*fs.PathError](cause); ok {
		reason = pathErr.Err
	}
	failure := abi.Errorf(abi.InvalidModule, "%s cannot be read: %v", filepath.Base(path), reason)
	failure.Cause = cause
	return failure
}
