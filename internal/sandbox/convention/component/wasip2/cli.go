package wasip2

import (
	"strings"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

type (
	standardInput struct{}
	// standardOutput is 1, or 2 for standard error.
	standardOutput int
)

func (standardInput) read(h *Host, limit int) ([]byte, error) { return h.process().ReadInput(limit) }

func (fd standardOutput) write(h *Host, data []byte) error {
	return h.process().WriteOutput(int(fd), data)
}

func addCLI(all map[string]Interface) {
	types := ioTypes.
		With("wasi:cli/terminal-input", "resource terminal-input;").
		With("wasi:cli/terminal-output", "resource terminal-output;")
	for name, calls := range map[string]Calls{
		"environment": {
			"get-environment() -> list<tuple<string, string>>": getEnvironment,
			"get-arguments() -> list<string>":                  getArguments,
			"initial-cwd() -> option<string>":                  always(none),
		},
		"exit": {
			"exit(status: result)": func(_ *Host, args []wit.Value) (wit.Value, error) {
				return nil, &wasi.ExitError{Code: uint32(args[0].(wit.Case).Index)}
			},
			"exit-with-code(status-code: u8)": func(_ *Host, args []wit.Value) (wit.Value, error) {
				return nil, &wasi.ExitError{Code: uint32(args[0].(uint64))}
			},
		},
		"stdin":           {"get-stdin() -> input-stream": always(standardInput{})},
		"stdout":          {"get-stdout() -> output-stream": always(standardOutput(1))},
		"stderr":          {"get-stderr() -> output-stream": always(standardOutput(2))},
		"terminal-stdin":  {"get-terminal-stdin() -> option<terminal-input>": always(none)},
		"terminal-stdout": {"get-terminal-stdout() -> option<terminal-output>": always(none)},
		"terminal-stderr": {"get-terminal-stderr() -> option<terminal-output>": always(none)},
	} {
		all["wasi:cli/"+name] = Define(types, calls)
	}
}

// unicode makes text from the host fit a WIT string, which cannot hold other bytes.
func unicode(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func getEnvironment(h *Host, _ []wit.Value) (wit.Value, error) {
	var pairs []wit.Value
	for _, variable := range h.process().Environment() {
		name, value, _ := strings.Cut(unicode(variable), "=")
		pairs = append(pairs, []wit.Value{name, value})
	}
	return pairs, nil
}

func getArguments(h *Host, _ []wit.Value) (wit.Value, error) {
	var list []wit.Value
	for _, argument := range h.process().Arguments() {
		list = append(list, unicode(argument))
	}
	return list, nil
}
