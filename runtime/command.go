package runtime

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
)

// Command says how a call of one operation becomes a run of a WASI command. In
// Args, Stdin and the contents of Files, {name} stands for the value of that
// argument. Later releases may add fields.
type Command struct {
	// InputSchema declares those names, and lists the values that may begin an
	// argument with "-". The runtime does not check calls against it.
	InputSchema []byte
	// Args follow [Spec.Args]. One is left out if a value in it is absent.
	Args []string
	// Stdin is the standard input.
	Stdin string
	// Files are written before the run, by path. Collect lists those that are read
	// after it. Both lie in /tmp, and need [Spec.Tmp].
	Files   map[string]string
	Collect []string
	// OKExit lists the exit statuses that are no failure. By default that is 0.
	OKExit []int
	// Parse is "json" to read standard output as JSON. By default it is "text".
	Parse string
}

// checkedCommands returns the spec's commands in the form that the convention runs.
func (s *Spec) checkedCommands() (_ map[string]*convention.CommandOperation, err error) {
	checked := make(map[string]*convention.CommandOperation, len(s.Commands))
	for _, name := range slices.Sorted(maps.Keys(s.Commands)) {
		if checked[name], err = convention.NewCommandOperation(convention.CommandSpec(s.Commands[name]), s.Args, s.Tmp); err != nil {
			return nil, fmt.Errorf("operation %q: %w", name, err)
		}
	}
	return checked, nil
}

// refuseCommands is for a module of another convention, which would ignore their settings.
func (s *Spec) refuseCommands() error {
	for _, name := range slices.Sorted(maps.Keys(s.commands)) {
		if s.commands[name].ForCommand() {
			return abi.Errorf(abi.InvalidModule, "it is not a WASI command, so the operation %q takes no args, stdin, files, collect, okExit or parse; remove them", name)
		}
	}
	return nil
}

// Process implements convention.Guest.
func (i *instance) Process() *wasi.Process { return i.process }

// CopyStandardError implements convention.Guest.
func (i *instance) CopyStandardError(to io.Writer) { i.run.logs.stderrCopy = to }
