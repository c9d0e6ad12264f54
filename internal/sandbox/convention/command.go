package convention

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	// plainOperation is the operation of a command that the host gave none.
	plainOperation = "run"
	// outputInMessage leaves room for the rest of a message.
	outputInMessage = 3 << 10
)

// IsCommand reports whether a convention runs its module as a command, and so uses
// [Settings.Commands].
func IsCommand(c Convention) bool {
	command, ok := c.(interface{ IsCommand() bool })
	return ok && command.IsCommand()
}

type command struct {
	Settings
	start int
}

// Command is the convention of a WASI command: a program that exports _start,
// reads standard input and writes standard output.
var Command = Kind{
	Name: "wasi-command", Matches: isCommand, Bind: bindCommand, Reaches: reachesNothing,
	HostDescribes: func(*wasm.Interface) bool { return true },
}

func isCommand(module *wasm.Interface) bool {
	_, _, hasStart := module.Export("_start")
	return hasStart
}

func bindCommand(module *wasm.Interface, settings Settings) (Convention, error) {
	if err := settings.CheckCommand(); err != nil {
		return nil, err
	}
	for _, imported := range module.Imports {
		if imported.Module != WASIModule {
			return nil, UnknownImport(imported)
		}
	}
	start, err := OptionalExport(module, "_start", wasm.Signature{})
	return &command{Settings: settings, start: start}, err
}

// CheckCommand refuses settings that no command can honour.
func (s *Settings) CheckCommand() error {
	if s.Stateful {
		return abi.Errorf(abi.InvalidModule, "it is a WASI command, which ends with each call and so cannot be stateful; remove that setting, and grant it a folder instead")
	}
	return nil
}

func (*command) IsCommand() bool { return true }

func (c *command) NewSession(guest Guest) Session {
	return NewCommandSession(&c.Settings, guest, func() error { return guest.Invoke(c.start, nil) })
}

// NewCommandSession describes and calls a command whose program is main. That gives a
// status other than 0 as a *wasi.ExitError.
func NewCommandSession(settings *Settings, guest Guest, main func() error) Session {
	return &commandSession{Settings: settings, guest: guest, main: main}
}

type commandSession struct {
	*Settings
	Stateless
	guest Guest
	main  func() error
}

func (*commandSession) Import(int, []uint64) error {
	return errors.New("a WASI command has only WASI imports")
}

// Start does nothing: a command sets itself up in each run.
func (*commandSession) Start() error { return nil }

// Describe lists the operations that the host configured, or else the built-in one.
func (s *commandSession) Describe() (abi.Manifest, error) {
	const description = "Runs the command on the given standard input, and returns its standard output."
	manifest := abi.Manifest{Name: "command"}
	for _, name := range slices.Sorted(maps.Keys(s.Commands)) {
		operation := abi.Operation{Name: name, InputSchema: s.Commands[name].schema(name)}
		if s.Commands[name].isPlain(name) {
			operation.Description = description
		}
		manifest.Operations = append(manifest.Operations, operation)
	}
	if manifest.Operations == nil {
		manifest.Operations = []abi.Operation{{Name: plainOperation, Description: description, InputSchema: []byte(PlainSchema)}}
	}
	return manifest, CheckOperations(manifest.Operations)
}

func (s *commandSession) Call(name string, with []byte) (abi.Response, error) {
	if configured := s.Commands[name]; configured != nil && !configured.isPlain(name) {
		return s.runOperation(configured, with)
	}
	stdout := &capture{limit: &outputLimit{max: s.MaxOutput}}
	s.guest.Redirect(PlainInput(with), stdout)
	switch status, err := s.invoke(); {
	case err != nil:
		return abi.Response{}, err
	case status != 0:
		return exitFailure(status, stdout.data, s.guest.StandardError()), nil
	}
	output, err := PlainOutput(stdout.data, s.JSON)
	return abi.Response{Output: output}, err
}

// invoke runs the program to its end.
func (s *commandSession) invoke() (status int, _ error) {
	err := s.main()
	if exit, exited := errors.AsType[*wasi.ExitError](err); exited {
		return int(exit.Code), nil
	}
	return 0, err
}

func exitFailure(status int, stdout []byte, stderr string) abi.Response {
	return abi.Response{Error: &abi.Error{
		Code:    abi.Code(fmt.Sprintf("exit_%d", status)),
		Message: fmt.Sprintf("the command exited with status %d%s", status, lastWords(stdout, stderr)),
	}}
}

// lastWords ends a message with the end of standard error and the start of standard
// output. Each may use the room that the other leaves.
func lastWords(stdout []byte, stderr string) (words string) {
	stdout, stderr = bytes.TrimSpace(stdout), strings.TrimSpace(stderr)
	if stderr != "" {
		words = ": " + text.Tail(stderr, outputInMessage-min(len(stdout), outputInMessage/2))
	}
	if room := outputInMessage - len(words); len(stdout) > room {
		words += fmt.Sprintf("\nThe start of its %s of standard output:\n%s", text.Size(int64(len(stdout))), text.Clip(string(stdout[:room+1]), room))
	} else if len(stdout) > 0 {
		words += "\nIts standard output:\n" + string(stdout)
	}
	return words
}

// outputLimit counts all that one call gives back: its streams and its files.
type outputLimit struct{ used, max int64 }

// capture keeps one of those.
type capture struct {
	limit *outputLimit
	data  []byte
}

func (c *capture) Write(p []byte) (int, error) {
	if c.limit.used += int64(len(p)); c.limit.used > c.limit.max {
		return 0, abi.Errorf(abi.TooLarge, "the command wrote more than the output limit of %s", text.Size(c.limit.max))
	}
	c.data = append(c.data, p...)
	return len(p), nil
}
