package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// longCommand returns a WASI command that is large enough to be compiled in a child.
func longCommand() []byte {
	sized := func(content []byte) []byte {
		return append(binary.AppendUvarint(nil, uint64(len(content))), content...)
	}
	const nop, end = 0x01, 0x0b
	body := slices.Concat([]byte{0}, bytes.Repeat([]byte{nop}, 300<<10), []byte{end})
	const head = "\x00asm\x01\x00\x00\x00" + "\x01\x04\x01\x60\x00\x00" + "\x03\x02\x01\x00" + "\x05\x03\x01\x00\x01" +
		"\x07\x13\x02\x06_start\x00\x00\x06memory\x02\x00" + "\x0a"
	return append([]byte(head), sized(append([]byte{1}, sized(body)...))...)
}

// A tool may be granted the directory that holds the program.
func TestACompileNeverRunsAFileThatReplacedTheProgram(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	program, module, marker := filepath.Join(dir, "wasmtool"), filepath.Join(dir, "m.wasm"), filepath.Join(dir, "ran")
	installed, err := exec.LookPath("wasmtool")
	check(err)
	check(os.Link(installed, program))
	check(os.WriteFile(module, longCommand(), 0o600))

	cmd := exec.CommandContext(t.Context(), program, "call", "--batch", "--module", "m="+module)
	cmd.Dir, cmd.Env = dir, []string{"WASMTOOL_CACHE=" + filepath.Join(dir, "cache"), "GOMAXPROCS=2", "GORACE=atexit_sleep_ms=0"}
	in, err := cmd.StdinPipe()
	check(err)
	out, err := cmd.StdoutPipe()
	check(err)
	check(cmd.Start())
	defer func() { _, _ = in.Close(), cmd.Wait() }()
	answers := bufio.NewReader(out)
	ask := func(line string) string {
		_, err := fmt.Fprintln(in, line)
		check(err)
		answer, err := answers.ReadString('\n')
		check(err)
		return answer
	}

	ask("{}") // it has started
	check(os.Remove(program))
	check(os.WriteFile(program, []byte("#!/bin/sh\n: > '"+marker+"'\n"), 0o700))
	if answer := ask(`{"uses":"tool.m.run"}`); !strings.Contains(answer, `"output"`) {
		t.Errorf("got %s", answer)
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("the host ran the file")
	}
}
