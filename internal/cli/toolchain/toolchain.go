// Package toolchain builds a tool's project with the compiler of its language.
// Nothing here is sandboxed: a project's build scripts run as the user.
package toolchain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Options says what to build.
type Options struct {
	Dir      string
	Language Language
	// Strip drops the function names, which backtraces need.
	Strip bool
	// Log receives what the compilers print.
	Log io.Writer
}

// MissingError says that a part of a toolchain is not installed.
type MissingError struct{ What, Install string }

func (e *MissingError) Error() string {
	return e.What + " is not installed. To install it:\n" + e.Install
}

// FailedError says that a compiler refused the project. Its reasons are in the log.
type FailedError struct {
	Program string
	Cause   error
}

func (e *FailedError) Error() string { return fmt.Sprintf("%s failed (%v)", e.Program, e.Cause) }

// Build compiles a project, and returns its module.
func Build(ctx context.Context, options Options) ([]byte, error) {
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "wasmtool-build-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	b := &build{ctx: ctx, dir: dir, log: options.Log}
	if b.scratch, err = filepath.Abs(scratch); err != nil {
		return nil, err
	}
	compile := map[Language]func() (string, error){
		Go: b.compileGo, Rust: b.compileRust, C: b.compileC, AssemblyScript: b.compileAssemblyScript,
		TypeScript: b.compileScript, JavaScript: b.compileScript, Python: b.compilePython,
	}[options.Language]
	file, err := compile()
	if err != nil {
		return nil, err
	}
	module, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("the compiler left no module: %w", err)
	}
	return withoutSections(module, func(name string) bool {
		return strings.HasPrefix(name, ".debug_") || options.Strip && name == "name"
	}), nil
}

// build is one run of a toolchain. Each of its compile methods returns the
// module's path.
type build struct {
	ctx          context.Context
	dir, scratch string
	log          io.Writer
	env          []string // added to the user's
}

func (b *build) moduleFile() string { return filepath.Join(b.scratch, "tool.wasm") }

func (b *build) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, program, args...)
	cmd.Dir = b.dir
	cmd.Env = append(cmd.Environ(), b.env...)
	cmd.WaitDelay = 5 * time.Second // a compiler's server may keep the pipes open
	return cmd
}

// run shows all that a program prints.
func (b *build) run(program string, args ...string) error {
	cmd := b.command(program, args...)
	cmd.Stdout = b.log
	return b.finish(cmd)
}

func (b *build) finish(cmd *exec.Cmd) error {
	cmd.Stderr = b.log
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return &FailedError{Program: filepath.Base(cmd.Args[0]), Cause: err}
	}
	return nil
}

// ask returns what a program prints, or "" if it fails.
func (b *build) ask(program string, args ...string) string {
	answer, err := b.command(program, args...).Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(answer))
}

func isOnPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}
