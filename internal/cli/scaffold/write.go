package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// write creates all the files, or none.
func (f files) write(dir string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file; name a folder for the project", dir)
	}
	names := slices.Sorted(maps.Keys(f))
	if taken := existing(dir, names); len(taken) > 0 {
		return fmt.Errorf("%s already has %s, so nothing was written; choose another folder, or move that away", dir, strings.Join(taken, ", "))
	}
	var made journal
	for _, name := range names {
		if err := made.createFile(filepath.Join(dir, name), f[name]); err != nil {
			made.undo()
			return fmt.Errorf("the project could not be written, and nothing of it is left: %w", err)
		}
	}
	return nil
}

// existing lists the names that are taken. The SDK's folder counts as one, since
// two versions must not mix.
func existing(dir string, names []string) (taken []string) {
	for _, name := range names {
		if strings.HasPrefix(name, SDKDir+"/") {
			name = SDKDir
		}
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			taken = append(taken, name)
		}
	}
	return slices.Compact(taken)
}

// journal lists the files and folders that were created, oldest first.
type journal []string

func (j *journal) createFile(path string, content []byte) error {
	if err := j.createDir(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	*j = append(*j, path)
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func (j *journal) createDir(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return err
	}
	if err := j.createDir(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o777); err != nil {
		return err
	}
	*j = append(*j, path)
	return nil
}

func (j journal) undo() {
	for _, path := range slices.Backward(j) {
		_ = os.Remove(path) // the error that led here is the one to report
	}
}
