package wazero

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"runtime"

	"github.com/tetratelabs/wazero/experimental"
)

const (
	// minSubprocessBytes is the size from which a module repays starting a process.
	minSubprocessBytes = 256 << 10
	// maxWorkers bounds the memory of a compile, since each holds a whole function.
	maxWorkers = 4
	// usualExpansion is how many times its module's size the native code is, rounded up.
	usualExpansion = 4
)

// compileInSubprocess returns the module's native code, or nil if the caller should
// compile it. wazero can use several cores, but a panic on one of its workers ends
// the process, and a hostile module may cause one. So only a child uses them.
func (e Engine) compileInSubprocess(binary []byte) []byte {
	if len(e.Subprocess) == 0 || len(binary) < minSubprocessBytes || runtime.GOMAXPROCS(0) == 1 || !e.internals().probe().canLoad {
		return nil
	}
	child := exec.Command(cmp.Or(e.SubprocessFile, e.Subprocess[0]))
	child.Args = e.Subprocess
	// It needs none of the host's variables, and lives too briefly to save memory.
	child.Stdin, child.Env = bytes.NewReader(binary), []string{"GOGC=200"}
	native := bytes.NewBuffer(make([]byte, 0, usualExpansion*len(binary)))
	if child.Stdout = native; child.Run() != nil {
		return nil // compiling here then gives the reason
	}
	return native.Bytes()
}

// ServeSubprocess is the child's side of [Engine.Subprocess]. It reads a rewritten
// module, compiles it on several cores, and writes the native code.
func ServeSubprocess(in io.Reader, out io.Writer) error {
	binary, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	ctx := experimental.WithCompilationWorkers(context.Background(), min(runtime.GOMAXPROCS(0), maxWorkers))
	m, store, err := linked.build(ctx, binary, nil, nil)
	if err != nil {
		return err
	}
	defer m.Close()
	native := linked.probe().label(store.code)
	if native == nil {
		return errors.New("this version of wazero does not give its code")
	}
	_, err = out.Write(native)
	return err
}
