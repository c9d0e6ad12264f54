package rule

import (
	"fmt"
	"os"
	"path/filepath"
)

// OutOfReach fails if a tool that may write to folder could change path. What
// names the thing at path, such as "the config".
func OutOfReach(folder, what, path string) error {
	if path == "" || !Holds(folder, path) {
		return nil
	}
	return ErrInReach(folder, what, path)
}

// ErrInReach is the error of [OutOfReach], for a caller that has used a [PathIndex].
func ErrInReach(folder, what, path string) error {
	return fmt.Errorf("the writable grant %q holds %s, %q, which the tool could then replace; grant another folder, or grant this one read-only", folder, what, path)
}

// Holds reports whether path is folder, lies in it, or is reached by way of a
// symbolic link in it. The end of path need not exist. Files are compared by
// identity, so letter case and other spellings of a folder make no difference.
func Holds(folder, path string) bool {
	_, holds := NewPathIndex(path).FirstIn(folder)
	return holds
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
