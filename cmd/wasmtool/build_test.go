package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

// author is someone at a shell, in a folder outside the checkout.
type author struct {
	*testing.T
	dir, wasmtool string
}

func newAuthor(t *testing.T) author {
	// The name has what shells, URLs and compilers read as syntax.
	a := author{T: t, dir: filepath.Join(t.TempDir(), "my tools (é) $x"), wasmtool: commandPath()}
	a.save("notes.txt", "mine")
	return a
}

func (a author) in(dir string) author {
	a.dir = filepath.Join(a.dir, dir)
	return a
}

// run checks a command's exit status, and returns all that it printed.
func (a author) run(status int, program string, args ...string) string {
	a.Helper()
	if program == "wasmtool" {
		program = a.wasmtool
	}
	cmd := exec.CommandContext(a.Context(), program, args...)
	cmd.Dir = a.dir
	cache := testenv.CacheDir(a)
	cmd.Env = append(cmd.Environ(), "WASMTOOL_CONFIG=", "WASMTOOL_CACHE="+cache, "CARGO_TARGET_DIR="+cache+"-cargo")
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		a.Fatalf("%s %q: %v, want status %d\n%s", program, args, err, status, output)
	}
	return string(output)
}

func (a author) sees(output string, wanted ...string) {
	a.Helper()
	for _, want := range wanted {
		if !strings.Contains(output, want) {
			a.Errorf("%q is missing from:\n%s", want, output)
		}
	}
}

func (a author) read(name string) []byte { return must(os.ReadFile(filepath.Join(a.dir, name))) }

func (a author) save(name, content string) {
	path := filepath.Join(a.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		a.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		a.Fatal(err)
	}
}

// startTool types the three commands, and then the project's own test.
func (a author) startTool(language string, test ...string) {
	a.sees(a.run(0, "wasmtool", "new", "hello", "--lang", language), "wasmtool build hello -o hello.wasm", "wasmtool test hello hello.wasm")
	built := a.run(0, "wasmtool", "build", "hello", "-o", "hello.wasm")
	if a.sees(built, "hello.wasm: ", "\n  greet: Greets a person.\n"); strings.Contains(strings.ToLower(built), "warning") || strings.Contains(built, "wasmtool: note") {
		a.Errorf("the build warns:\n%s", built)
	}
	a.sees(a.run(0, "wasmtool", "call", "tool.hello.greet", `{"name":"Ada"}`, "--module", "hello=hello.wasm"), `{"output":{"text":"hello Ada"}`)
	a.sees(a.run(1, "wasmtool", "call", "tool.hello.greet", `{"name":"Ada","age":36}`, "--module", "hello=hello.wasm"), "invalid_input")
	a.sees(string(a.read("hello/README.md")), strings.Join(test, " "))
	a.in("hello").run(0, test[0], test[1:]...)
	a.sees(a.run(0, "wasmtool", "test", "hello", "hello.wasm"), "2 passed")

	if code, payload, _ := wasm.CutPayload(a.read("hello.wasm")); len(code) < len(a.read("hello.wasm")) { // a script
		if slices.ContainsFunc(payload.Functions, func(name string) bool { return name != "log.write" && name != "progress.report" }) {
			a.Errorf("the module lists %q, though it calls no host function", payload.Functions)
		}
		return
	}
	var imports []string
	for _, imported := range must(wasm.Parse(a.read("hello.wasm"))).Imports {
		if imported.Module != "wasi_snapshot_preview1" {
			imports = append(imports, imported.Name)
		}
	}
	if slices.Sort(imports); !slices.Equal(imports, []string{"read", "respond"}) {
		a.Errorf("the module imports %q, though it calls no host function", imports)
	}
	if !hasFunctionNames(a.read("hello.wasm")) {
		a.Error("the module has no function names")
	}
}

func hasFunctionNames(module []byte) bool {
	return bytes.Contains(module, []byte("\x04name\x00")) || bytes.Contains(module, []byte("\x04name\x01"))
}

// failsToBuild checks that a broken source leaves the earlier module alone.
func (a author) failsToBuild(source, content string, wanted ...string) {
	before := a.read("hello.wasm")
	a.save("hello/"+source, content)
	a.sees(a.run(1, "wasmtool", "build", "hello", "-o", "hello.wasm"), append(wanted, "hello.wasm was not written")...)
	if !bytes.Equal(a.read("hello.wasm"), before) {
		a.Error("the earlier module was changed")
	}
}

func TestNewAndBuildInGo(t *testing.T) {
	a := newAuthor(t)
	a.save("go.mod", "module outer\n\ngo 1.26.0\n")
	a.save("go.work", "go 1.26.0\n\nuse .\n")
	a.startTool("go", "go", "test")

	// Without a workspace of its own, the project lies in one that does not list it.
	if err := os.Remove(filepath.Join(a.dir, "hello", "go.work")); err != nil {
		t.Fatal(err)
	}
	a.in("hello").run(0, "wasmtool", "build")
	if !bytes.Equal(a.read("hello/hello.wasm"), a.read("hello.wasm")) {
		t.Error("the same sources gave another module")
	}

	// A copy of the SDK from before copies had a version still builds, with a note.
	if err := os.Remove(filepath.Join(a.dir, "hello", "wasmtool-sdk", "version.json")); err != nil {
		t.Fatal(err)
	}
	a.sees(a.run(0, "wasmtool", "build", "hello"), "note: the project's SDK is unversioned", "wasmtool sdk update hello")
	a.sees(a.run(0, "wasmtool", "sdk", "hello"), "project: unversioned", "wasmtool sdk update hello")
	a.sees(a.run(0, "wasmtool", "sdk", "update", "hello"), "from unversioned to ")
	a.sees(a.in("hello").run(0, "wasmtool", "sdk", "update"), "up to date")

	a.failsToBuild("main.go", "package main\n\nfunc main() { typo }\n", "undefined: typo")

	for command, want := range map[string]string{
		"new hello":                    "already has .gitignore, README.md, cases.yaml, go.mod, main.go",
		"new":                          "new takes one folder",
		"new other --lang rusty":       `did you mean "rust"`,
		"sdk update":                   "has no copy of the SDK",
		"sdk updat":                    `did you mean "update"`,
		"build absent":                 "there is no folder absent",
		"build hello/wasmtool-sdk/sdk": "holds no project",
		"build hello hello.wasm":       "name the module with -o",
		"build hello -o notes.txt":     "is not a WebAssembly module",
	} {
		a.sees(a.run(2, "wasmtool", strings.Fields(command)...), want)
	}
	a.sees(a.run(0, "wasmtool", "new", "--", "-It's 2"), `wasmtool build './-It'\''s 2' -o it-s-2.wasm`)
}
