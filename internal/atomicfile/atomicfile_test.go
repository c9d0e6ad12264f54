//go:build unix

package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAFileIsReplacedWholeWithItsModeAndLink(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(file, []byte("old"), 0o600), os.Symlink(file, link)); err != nil {
		t.Fatal(err)
	}
	reader, err := os.Open(file)
	if err = errors.Join(err, Write(link, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reader.Close() }()
	// The old file was never written to, so a kill at any moment leaves one of the two.
	old, _ := io.ReadAll(reader)
	now, _ := os.ReadFile(file)
	info, _ := os.Stat(file)
	if entries, _ := os.ReadDir(dir); string(old) != "old" || string(now) != "new" || info.Mode() != 0o600 || len(entries) != 2 {
		t.Errorf("got %q then %q, with mode %v, among %v", old, now, info.Mode(), entries)
	}
	if err := os.Chmod(file, 0o400); err != nil || Write(file, nil) == nil {
		t.Errorf("a read-only file was replaced (%v)", err)
	}
}
