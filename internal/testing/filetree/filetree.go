// Package filetree makes directories for tests, and shows whether they have changed.
package filetree

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Make makes a directory from entries such as "a/", "a/file=text" and "link->a/file".
func Make(t testing.TB, entries ...string) string {
	t.Helper()
	top := t.TempDir()
	for _, entry := range entries {
		name, content, _ := strings.Cut(entry, "=")
		name, target, isLink := strings.Cut(name, "->")
		full := filepath.Join(top, name)
		must(t, os.MkdirAll(filepath.Dir(full), 0o755))
		switch {
		case isLink:
			must(t, os.Symlink(strings.ReplaceAll(target, "$TOP", top), full))
		case strings.HasSuffix(name, "/"):
			must(t, os.MkdirAll(full, 0o755))
		default:
			must(t, os.WriteFile(full, []byte(content), 0o644))
		}
	}
	return top
}

// Picture describes all that is under top, times included, but for one subfolder.
func Picture(t testing.TB, top, except string) string {
	t.Helper()
	var out strings.Builder
	must(t, filepath.Walk(top, func(name string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if except != "" && name == filepath.Join(top, except) {
			return filepath.SkipDir
		}
		fmt.Fprintln(&out, name, info.Mode(), info.Size(), info.ModTime().UnixNano())
		if info.Mode().IsRegular() {
			out.WriteString(Content(t, name))
		}
		return nil
	}))
	return out.String()
}

// Content reads a file.
func Content(t testing.TB, name ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(name...))
	must(t, err)
	return string(data)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
