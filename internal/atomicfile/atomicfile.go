// Package atomicfile replaces a file so that a reader, or a crash, finds either
// the old content or the new.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Write gives the file at path this content. An existing file keeps its mode, and a
// symbolic link stays a link to it. A read-only file is refused.
func Write(path string, content []byte) error {
	path = followLinks(path)
	mode := fs.FileMode(0o666)
	old, err := os.Stat(path)
	if err == nil {
		if mode = old.Mode().Perm(); mode&0o200 == 0 || !old.Mode().IsRegular() {
			return &fs.PathError{Op: "write", Path: path, Err: errors.New("it is read-only, or not a regular file")}
		}
	}
	temporary := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"."+rand.Text()[:8]+".tmp")
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if old != nil {
		_ = file.Chmod(mode) // undoes the umask, on file systems that have modes
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary) // the error that led here is the one to report
	}
	return err
}

// Tidy removes the temporary files of writes to path that were killed. The caller
// must know that no write is under way.
func Tidy(path string) {
	dir, name := filepath.Split(followLinks(path))
	files, _ := os.ReadDir(filepath.Clean(dir)) // what stays is only litter
	for _, file := range files {
		rest, ours := strings.CutPrefix(file.Name(), "."+name+".")
		if ours && len(rest) == len("12345678.tmp") && strings.HasSuffix(rest, ".tmp") {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}

func followLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
