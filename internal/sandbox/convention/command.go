package convention

import (
	"errors"
	"fmt"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/text"
)

// stderrInMessage leaves room for the rest of a message.
const stderrInMessage = 3 << 10

type command struct {
	Settings
	start int
}

// Command is the convention of a WASI command: a program that exports _start,
// reads standard input and writes standard output.
var Command = Kind{Name: "wasi-command", Matches: isCommand, Bind: bindCommand, Reaches: reachesNothing}

func isCommand(module *wasm.Interface) bool {
	_, _, hasStart := module.Export("_start")
	return hasStart
}

func bindCommand(module *wasm.Interface, settings Settings) (Convention, error) {
	if settings.Stateful {
		return nil, abi.Errorf(abi.InvalidModule, "it is a WASI command, which ends with each call and so cannot be stateful; remove that setting, and grant it a folder instead")
	}
	for _, imported := range module.Imports {
		if imported.Module != WASIModule {
			return nil, UnknownImport(imported)
		}
	}
	start, err := OptionalExport(module, "_start", wasm.Signature{})
	return &command{Settings: settings, start: start}, err
}

func (c *command) NewSession(guest Guest) Session { return &commandSession{command: c, guest: guest} }

type commandSession struct {
	*command
	Stateless
	guest  Guest
	stdout []byte
}

func (*commandSession) Import(int, []uint64) error {
	return errors.New("a WASI command has only WASI imports")
}

// Start does nothing: a command sets itself up in each run.
func (*commandSession) Start() error { return nil }

func (*commandSession) Describe() (abi.Manifest, error) {
	return abi.Manifest{Name: "command", Operations: []abi.Operation{{
		Name: "run", Description: "Runs the command on the given standard input, and returns its standard output.", InputSchema: []byte(PlainSchema),
	}}}, nil
}

func (s *commandSession) Write(p []byte) (int, error) {
	if int64(len(s.stdout)+len(p)) > s.MaxOutput {
		return 0, abi.Errorf(abi.TooLarge, "the command wrote more than the output limit of %s", text.Size(s.MaxOutput))
	}
	s.stdout = append(s.stdout, p...)
	return len(p), nil
}

func (s *commandSession) Call(_ string, with []byte) (abi.Response, error) {
	s.guest.Redirect(PlainInput(with), s)
	err := s.guest.Invoke(s.start, nil)
	stdout := s.stdout
	s.stdout = nil
	exit, exited := errors.AsType[*wasi.ExitError](err)
	switch {
	case exited && exit.Code != 0:
		message := fmt.Sprintf("the command exited with status %d", exit.Code)
		if stderr := strings.TrimSpace(s.guest.StandardError()); stderr != "" {
			message += ": " + text.Tail(stderr, stderrInMessage)
		}
		return abi.Response{Error: &abi.Error{Code: abi.Code(fmt.Sprintf("exit_%d", exit.Code)), Message: message}}, nil
	case err != nil && !exited:
		return abi.Response{}, err
	}
	output, err := PlainOutput(stdout, s.JSON)
	return abi.Response{Output: output}, err
}
