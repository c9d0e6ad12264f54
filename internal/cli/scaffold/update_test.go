package scaffold

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/cli/toolchain"
)

func create(t *testing.T, dir string, language toolchain.Language) string {
	t.Helper()
	if _, err := Create(dir, language); err != nil {
		t.Fatal(err)
	}
	return dir
}

func save(t *testing.T, dir string, f files) {
	t.Helper()
	for name, content := range f {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func readSDK(t *testing.T, dir string) *SDKCopy {
	t.Helper()
	sdk, err := ReadSDK(dir)
	if err != nil {
		t.Fatal(err)
	}
	return sdk
}

// age makes a project's SDK one of another release, in which those files differed.
func age(t *testing.T, dir string, revision int, old files) {
	t.Helper()
	r := readSDK(t, dir).has
	r.Revision = revision
	for name, content := range old {
		r.Files[name] = digest(content)
	}
	save(t, filepath.Join(dir, SDKDir), old)
	save(t, filepath.Join(dir, SDKDir), files{recordFile: r.encode()})
}

func TestAnUpdateGivesWhatNewWould(t *testing.T) {
	for language, plan := range layouts {
		dir := create(t, t.TempDir(), language)
		save(t, dir, files{plan.source: []byte("mine"), SDKDir + "/added.txt": []byte("mine")})
		want := read(t, dir)
		if sdk := readSDK(t, dir); !sdk.IsCurrent() || layouts[sdk.language].marker != plan.marker {
			t.Errorf("%s: a new copy is %s, in %s", language, sdk.Version(), sdk.language)
		}
		age(t, dir, sdkRevision, files{plan.marker: []byte("old\n"), "dropped.txt": []byte("old\n")})
		save(t, dir, files{SDKDir + "/" + plan.marker: []byte("old\r\n")}) // as Git checks it out on Windows
		if err := os.Remove(filepath.Join(dir, SDKDir, "LICENSE")); err != nil {
			t.Fatal(err)
		}
		sdk := readSDK(t, dir)
		if sdk.IsCurrent() {
			t.Errorf("%s: an older copy passes as current", language)
		}
		if kept, err := sdk.Update(t.Context(), false); err != nil || kept != nil || !reflect.DeepEqual(read(t, dir), want) {
			t.Errorf("%s: got %q, %v, or other files than a new project has", language, kept, err)
		}
	}
}

func TestEditsToTheSDKAreNeverLost(t *testing.T) {
	dir := create(t, t.TempDir(), toolchain.C)
	age(t, dir, sdkRevision, files{"wasmtool.c": []byte("old"), "dropped.c": []byte("old")})
	save(t, filepath.Join(dir, SDKDir), files{
		"wasmtool.c": []byte("edit 1"), "dropped.c": []byte("edit 2"), "wasmtool.h": []byte("edit 3"), "wasmtool.c.orig": []byte("edit 4"),
	})
	before := read(t, dir)
	_, err := readSDK(t, dir).Update(t.Context(), false)
	if err == nil || !strings.Contains(err.Error(), "changes to dropped.c, wasmtool.c in") || !reflect.DeepEqual(read(t, dir), before) {
		t.Fatalf("got %v, or files changed", err)
	}
	sdk := readSDK(t, dir)
	if kept, err := sdk.Update(t.Context(), true); err != nil || len(kept) != 2 {
		t.Fatalf("got %q, %v", kept, err)
	}
	after := read(t, filepath.Join(dir, SDKDir))
	for name, want := range map[string]string{
		"wasmtool.c.2.orig": "edit 1", "dropped.c.orig": "edit 2", "wasmtool.h": "edit 3", "wasmtool.c.orig": "edit 4",
		"wasmtool.c": string(sdk.files["wasmtool.c"]), "dropped.c": "",
	} {
		if string(after[name]) != want {
			t.Errorf("%s holds %.20q, want %.20q", name, after[name], want)
		}
	}
}

func TestAnUpdateRefusesWhatItCannotVouchFor(t *testing.T) {
	for want, spoil := range map[string]func(dir string){
		"is newer than":    func(dir string) { age(t, dir, sdkRevision+1, files{"wasmtool.c": []byte("new")}) },
		"escapes":          func(dir string) { age(t, dir, sdkRevision, files{"../tool.c": []byte("mine")}) },
		"is damaged":       func(dir string) { save(t, dir, files{SDKDir + "/" + recordFile: []byte("<<<<<<< HEAD")}) },
		"is of format 100": func(dir string) { save(t, dir, files{SDKDir + "/" + recordFile: []byte(`{"format": 100}`)}) },
	} {
		dir := create(t, t.TempDir(), toolchain.C)
		spoil(dir)
		before := read(t, dir)
		sdk, err := ReadSDK(dir)
		if err == nil {
			_, err = sdk.Update(t.Context(), false)
		}
		if err == nil || !strings.Contains(err.Error(), want) || !reflect.DeepEqual(read(t, dir), before) {
			t.Errorf("got %v, want %q and no change", err, want)
		}
	}
}

func TestACopyWithoutARecordIsTheUnversionedRelease(t *testing.T) {
	for language, plan := range layouts {
		dir := create(t, t.TempDir(), language)
		if err := os.Remove(filepath.Join(dir, SDKDir, recordFile)); err != nil {
			t.Fatal(err)
		}
		released := slices.Contains([]toolchain.Language{toolchain.Go, toolchain.Rust, toolchain.C, toolchain.AssemblyScript}, language)
		if sdk := readSDK(t, dir); sdk.Version() != "unversioned" || sdk.IsCurrent() || (sdk.has.Files[plan.marker] != "") != released {
			t.Errorf("%s: the version is %s, with %d files", language, sdk.Version(), len(sdk.has.Files))
		}
	}
}

func TestGoProjectsShareAWorkspace(t *testing.T) {
	workspace := t.TempDir()
	for _, name := range []string{"one", "two_2", "old", "older"} {
		dir := create(t, filepath.Join(workspace, name), toolchain.Go)
		if !strings.HasPrefix(name, "old") {
			continue
		}
		// The go.mod of an unversioned project, which replaces every version.
		save(t, dir, files{"go.mod": []byte("module example.com/" + name + " // mine\n\ngo 1.26.0\n\nrequire " + goSDKModule + " v0.0.0\n\nreplace " + goSDKModule + " => ./wasmtool-sdk\n")})
		if _, err := readSDK(t, dir).Update(t.Context(), false); err != nil || !bytes.Contains(read(t, dir)["go.mod"], []byte("// mine")) {
			t.Fatalf("got %v, or the author's comment is gone", err)
		}
	}
	save(t, workspace, files{"go.work": []byte("go 1.26.0\n\nuse (\n./one\n./two_2\n./old\n./older\n)\n")})
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "./one", "./two_2", "./old", "./older")
	list.Dir = workspace
	list.Env = append(list.Environ(), "GOWORK=", "GOFLAGS=", "GOPROXY=off")
	if output, err := list.CombinedOutput(); err != nil || !bytes.Contains(output, []byte(goSDKModule+"/sdk/go\n")) {
		t.Errorf("%v\n%s", err, output)
	}
}
