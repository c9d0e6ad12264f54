package main

import (
	"os"
	"runtime"

	"github.com/wasmtool/wasmtool/internal/sandbox/engine/wazero"
)

// compileArgument is the whole command line of a process that compiles for another.
const compileArgument = "__compile"

// defaultEngine is wazero. Only main may point it at this program, since a test
// binary would not understand compileArgument.
var defaultEngine wazero.Engine

// useCompileSubprocess has large modules compiled by a child of this program, on
// several cores. In such a child, it does that work and exits.
func useCompileSubprocess() {
	if len(os.Args) == 2 && os.Args[1] == compileArgument {
		if wazero.ServeSubprocess(os.Stdin, os.Stdout) != nil {
			os.Exit(int(exitFailed))
		}
		os.Exit(0)
	}
	// The program's path may lie in a directory that a tool can write. Only Linux
	// has a name for the running program that nobody can point elsewhere.
	if runtime.GOOS == "linux" {
		defaultEngine.Subprocess = []string{os.Args[0], compileArgument}
		defaultEngine.SubprocessFile = "/proc/self/exe"
	}
}
