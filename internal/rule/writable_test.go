//go:build unix

package rule

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestHolds(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	err := errors.Join(
		os.MkdirAll("data/sub", 0o700), os.Mkdir("data2", 0o700), os.WriteFile("data2/file", nil, 0o600),
		os.Symlink("data", "alias"),
		os.Symlink(filepath.Join(root, "data/sub"), "deep"),
		os.Symlink("../data2/file", "data/out"),
		os.Symlink("data/out", "through"),
		os.Symlink("data/missing", "dangling"),
		os.Symlink("loop", "loop"),
		os.Link("data2/file", "hard"),
	)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		folder, path string
		want         bool
	}{
		{"data", "data", true},
		{"data", "data/sub/not/yet", true},
		{"alias", "data/x", true},
		{"data", "alias/x", true},
		{"data", "deep/../x", true},
		{"data", "data/out", true}, // the link could be replaced
		{"data", "through", true},
		{"data", "dangling", true},
		{"hard", "data2/file", true},
		{"/", "data", true},
		{"data", "data2/file", false},
		{"data", "data/../data2", false},
		{"data/sub", "data", false},
		{"data", "loop", false},
		{"", "data", false},
	} {
		if got := Holds(c.folder, c.path); got != c.want {
			t.Errorf("Holds(%q, %q) = %v", c.folder, c.path, got)
		}
	}
}
