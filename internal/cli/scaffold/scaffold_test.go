package scaffold

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/cli/toolchain"
)

// read returns every file under dir, and nil for each folder.
func read(t *testing.T, dir string) files {
	found := files{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if found[name] = nil; err == nil && entry.Type().IsRegular() {
			found[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func put(t *testing.T, dir, name string) {
	if err := (files{name: []byte("mine")}).write(dir); err != nil {
		t.Fatal(err)
	}
}

func TestEachProjectIsWholeAndKnownForItsLanguage(t *testing.T) {
	for _, name := range toolchain.Languages {
		dir := filepath.Join(t.TempDir(), "a", "My Tool")
		project, err := Create(dir, toolchain.Language(name))
		if err != nil {
			t.Fatal(err)
		}
		if detected, err := toolchain.Detect(dir); string(detected) != name {
			t.Errorf("a project in %s is taken for %q, %v", name, detected, err)
		}
		all := read(t, dir)
		for file, want := range map[string]string{
			project.Source: `"my-tool"`, "README.md": "tool.my-tool.greet", ".gitignore": "*.wasm", SDKDir + "/LICENSE": "Apache",
		} {
			if !bytes.Contains(all[file], []byte(want)) {
				t.Errorf("%s: %s lacks %s", name, file, want)
			}
		}
		for file := range all {
			isSDKTest := strings.HasPrefix(file, SDKDir) && (strings.Contains(file, "_test.") || strings.Contains(file, "testdata"))
			if isSDKTest || strings.HasSuffix(file, ".tmpl") || file == "go.work" {
				t.Errorf("%s: %s was written", name, file)
			}
		}
	}
}

func TestNothingIsWrittenIfAFileIsInTheWay(t *testing.T) {
	for file, want := range map[string]string{
		"README.md":         "already has README.md",
		"src/lib.rs":        "already has src/lib.rs",
		SDKDir + "/old.txt": "already has " + SDKDir,
		"src":               "nothing of it is left", // found only once other files are written
	} {
		dir := t.TempDir()
		put(t, dir, file)
		before := read(t, dir)
		if _, err := Create(dir, toolchain.Rust); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", file, err)
		}
		if after := read(t, dir); !reflect.DeepEqual(before, after) {
			t.Errorf("%s: the folder went from %d entries to %d, or a file changed", file, len(before), len(after))
		}
	}
}

func TestALinkIsNotWrittenThrough(t *testing.T) {
	dir, target := t.TempDir(), filepath.Join(t.TempDir(), "absent")
	if err := os.Symlink(target, filepath.Join(dir, "tool.c")); err != nil {
		t.Fatal(err)
	}
	_, err := Create(dir, toolchain.C)
	if _, statErr := os.Stat(target); err == nil || statErr == nil {
		t.Errorf("got %v, and for the link's target %v", err, statErr)
	}
}

func TestOtherFilesStay(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "src/notes.txt")
	if _, err := Create(dir, toolchain.Rust); err != nil || string(read(t, dir)["src/notes.txt"]) != "mine" {
		t.Errorf("got %v", err)
	}
	if _, err := Create(filepath.Join(dir, "src", "notes.txt"), toolchain.Go); err == nil || !strings.Contains(err.Error(), "is a file") {
		t.Errorf("got %v", err)
	}
}
