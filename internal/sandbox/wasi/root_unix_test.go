//go:build unix

package wasi

import (
	"os"
	"path/filepath"
	"testing"
)

func TestToolsShareADirectoryUntilItIsReplaced(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	open := func() (*World, *os.Root) {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		w, err := Open(Config{Mounts: []Mount{{Path: dir, As: "/data"}}})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = w.Close() })
		return w, w.mounts[0].root
	}
	isOpen := func(root *os.Root) bool { _, err := root.Stat("."); return err == nil }
	first, root := open()
	second, same := open()
	if err := os.Rename(dir, dir+".old"); err != nil {
		t.Fatal(err)
	}
	if _, replaced := open(); same != root || replaced == root {
		t.Error("the same directory must share its descriptor, and another must not")
	}
	if first.Close() != nil || !isOpen(root) || second.Close() != nil || isOpen(root) {
		t.Error("the descriptor must close with its last user")
	}
}
