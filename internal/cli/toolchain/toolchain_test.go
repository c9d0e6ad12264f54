package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/rule"
)

// folderWith makes a folder of files, given as pairs of name and content.
func folderWith(t *testing.T, pairs ...string) string {
	dir := t.TempDir()
	for pair := range slices.Chunk(pairs, 2) {
		path := filepath.Join(dir, pair[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(pair[1]), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestDetect(t *testing.T) {
	for names, want := range map[string]string{
		"go.mod": "go", "main.go": "go", "Cargo.toml shim.c": "rust", "asconfig.json": "assemblyscript", "a.c": "c", "src/a.c": "c",
		"go.mod Cargo.toml": "go and rust; choose one with --lang", "package.json x.c/y": "wasmtool new writes one",
	} {
		var pairs []string
		for name := range strings.FieldsSeq(names) {
			pairs = append(pairs, name, "")
		}
		if got, err := Detect(folderWith(t, pairs...)); string(got) != want && (err == nil || !strings.HasSuffix(err.Error(), want)) {
			t.Errorf("%s: got %q, %v", names, got, err)
		}
	}
}

func TestToolName(t *testing.T) {
	for folder, want := range map[string]string{
		"hello": "hello", "My Tool (2)": "my-tool-2", "a.b_c": "a-b_c", "3d": "my-3d", "native": "my-native", "Catalog": "my-catalog",
		"-_x_": "x", "工具": "tool", "/": "tool", `"; rm`: "rm", strings.Repeat("a", 200): strings.Repeat("a", 48),
	} {
		if got := ToolName(filepath.Join("/", folder)); got != want || rule.ToolName(got) != nil {
			t.Errorf("%q: got %q", folder, got)
		}
	}
}

func TestWithoutSections(t *testing.T) {
	const header, types, names, debug = "\x00asm\x01\x00\x00\x00", "\x01\x05\x04name", "\x00\x06\x04name!", "\x00\x02\x01d"
	for module, want := range map[string]string{
		header + types + names + debug: header + types + debug,
		header + names + debug[:3]:     header + names + debug[:3],
		header + "\x00":                header + "\x00",
		"short":                        "short",
	} {
		if got := withoutSections([]byte(module), func(name string) bool { return name == "name" }); string(got) != want {
			t.Errorf("%q: got %q", module, got)
		}
	}
}

func TestCSourcesAndFlags(t *testing.T) {
	dir := folderWith(t, "-a.c", "", "a_test.c", "", ".git/b.c", "", ".#c.c", "", "lib/d.c", "", "d.h", "",
		"plain", "-I a b\n-DX\n", "windows", "\xef\xbb\xbf-I a b\r\n\r\n-DX", "wide", "\xff\xfe-\x00I\x00 \x00a\x00 \x00b\x00\r\x00\n\x00-\x00D\x00X\x00")
	if got, err := cSources(dir); !slices.Equal(got, []string{"./-a.c", "./lib/d.c"}) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, name := range []string{"plain", "windows", "wide"} {
		if got, err := readFlags(filepath.Join(dir, name)); !slices.Equal(got, []string{"-I a b", "-DX"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestOnlyAModuleIsReplaced(t *testing.T) {
	dir := folderWith(t, "main.go", "package main", "old.wasm", "\x00asm old", "empty", "", "folder/a", "")
	for name, allowed := range map[string]bool{"main.go": false, "folder": false, "absent/": false, "old.wasm": true, "empty": true, "new/new.wasm": true} {
		path := dir + "/" + name
		if err := CheckOutput(path); (err == nil) != allowed {
			t.Errorf("%s: got %v", name, err)
		} else if allowed {
			err = Save(path, []byte("\x00asm new"))
			if got, _ := os.ReadFile(path); string(got) != "\x00asm new" {
				t.Errorf("%s: got %q, %v", name, got, err)
			}
		}
	}
}
