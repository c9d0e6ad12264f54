package reload

import (
	"errors"
	"io/fs"
	"maps"
	"os"
)

// fileVersion identifies the content of a file without reading it: by the file's
// identity, size, mode and time of change. It is zero for a missing file.
type fileVersion struct{ info fs.FileInfo }

// statFile returns the present version of the file at path, following links.
func statFile(path string) fileVersion {
	info, err := os.Stat(path)
	if err != nil {
		return fileVersion{}
	}
	os.SameFile(info, info) // Windows reads a file's identity at first use, by its path
	return fileVersion{info}
}

func (v fileVersion) equal(other fileVersion) bool {
	a, b := v.info, other.info
	switch {
	case a == nil || b == nil:
		return a == b
	case !a.Mode().IsRegular():
		return a.Mode() == b.Mode() // a pipe is read once, whatever passes through it
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}

// checkReadable refuses a missing or empty file, which is what an editor leaves
// for a moment while it saves, and a pipe or device, which could block a read.
func (v fileVersion) checkReadable() error {
	switch {
	case v.info == nil:
		return errors.New("it is missing, or out of reach")
	case !v.info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case v.info.Size() == 0:
		return errors.New("it is empty")
	}
	return nil
}

var errChangedWhileRead = errors.New("it changed while it was read")

// fileVersions holds the versions of several files, by path.
type fileVersions map[string]fileVersion

// restat returns the present versions of the same files.
func (files fileVersions) restat() fileVersions {
	now := make(fileVersions, len(files))
	for path := range files {
		now[path] = statFile(path)
	}
	return now
}

func (files fileVersions) equal(other fileVersions) bool {
	return maps.EqualFunc(files, other, fileVersion.equal)
}
