package rule

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wasmtool/wasmtool/internal/hostpath"
)

// OutOfReach fails if a tool that may write to folder could change path. What
// names the thing at path, such as "the config".
func OutOfReach(folder, what, path string) error {
	if path == "" || !Holds(folder, path) {
		return nil
	}
	return fmt.Errorf("the writable grant %q holds %s, %q, which the tool could then replace; grant another folder, or grant this one read-only", folder, what, path)
}

// Holds reports whether path is folder, lies in it, or is reached by way of a
// symbolic link in it. The end of path need not exist. Files are compared by
// identity, so letter case and other spellings of a folder make no difference.
func Holds(folder, path string) bool {
	target, err := os.Stat(folder)
	if err != nil {
		return false
	}
	steps, end := hostpath.Follow(absolute(path))
	for _, step := range steps {
		if step.Name != "." && step.Name != ".." && isFile(step.Folder, target) {
			return true
		}
	}
	return isFile(end, target)
}

func isFile(path string, want fs.FileInfo) bool {
	got, err := os.Stat(path)
	return err == nil && os.SameFile(got, want)
}

// absolute leaves ".." in place where the system resolves it after links.
func absolute(path string) string {
	if filepath.Separator != '/' {
		if full, err := filepath.Abs(path); err == nil {
			return full
		}
	}
	dir, err := os.Getwd()
	if err != nil || filepath.IsAbs(path) {
		return path
	}
	return dir + string(filepath.Separator) + path
}
