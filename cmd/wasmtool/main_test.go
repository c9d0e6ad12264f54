package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"wasmtool": main}) }

// environment returns the variables that wasmtool runs with in a test.
func environment(t *testing.T) []string {
	return []string{
		"WASMTOOL_CACHE=" + testenv.CacheDir(t),
		"WASMTOOL_CONFIG=",
		"GORACE=atexit_sleep_ms=0",
		"GUEST=" + guestPath(t),
		"SAMPLE=" + filepath.Join(testenv.Root(), "examples", "catalog", "patterns.json"),
	}
}

// guestModule is built by the first test that needs it. None of them is parallel.
var guestModule []byte

func guestPath(t *testing.T) string {
	if guestModule == nil {
		guestModule = must(os.ReadFile(testenv.GoGuest(t, "cmd/wasmtool/testdata/guest")))
	}
	path := filepath.Join(t.TempDir(), "guest.wasm")
	if err := os.WriteFile(path, guestModule, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// tinyModule is a tool that compiles at once, and never responds.
const tinyModule = "\x00asm\x01\x00\x00\x00" +
	"\x01\x08\x02\x60\x00\x00\x60\x01\x7f\x00" + // types
	"\x03\x03\x02\x00\x01" + // functions
	"\x05\x03\x01\x00\x01" + // memory
	"\x07\x2e\x03\x06memory\x02\x00\x11wasmtool_describe\x00\x00\x0dwasmtool_call\x00\x01" +
	"\x0a\x07\x02\x02\x00\x0b\x02\x00\x0b" // empty bodies

// commandPath is the copy of the test binary that acts as wasmtool.
func commandPath() string { return must(exec.LookPath("wasmtool")) }

func TestScripts(t *testing.T) {
	variables := append(environment(t), "PATH="+filepath.Dir(commandPath()))
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "resave": resave},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, variables...)
			return os.WriteFile(filepath.Join(env.WorkDir, "tiny.wasm"), []byte(tinyModule), 0o600)
		},
	})
}

// exits STATUS ARGS... runs wasmtool, and checks its exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if err := ts.Exec("wasmtool", args[1:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d", status)
	}
}

// resave FILE writes a file again as Windows PowerShell does: UTF-16 with CRLF.
func resave(ts *testscript.TestScript, _ bool, args []string) {
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n"))) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), wide, 0o600))
}
