package component

import (
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// commandDialect runs a component that only exports wasi:cli/run as any WASI command.
var commandDialect = Dialect{Matches: isCommand, Bind: bindCommand}

// runType is func() -> result.
var runType = wit.Func{
	Params: wit.New(wit.Type{Kind: wit.Record}),
	Result: wit.New(wit.Type{Kind: wit.Result, Fields: []wit.Field{{Name: "ok"}, {Name: "err"}}}),
}

func isCommand(world *wit.World) bool {
	exports := authorsExports(world)
	return len(exports) == 1 && strings.HasPrefix(exports[0].Interface, "wasi:cli/run@0.2.") && exports[0].Name == "run"
}

// IsCommand reports whether a module is a component that runs as a WASI command.
func IsCommand(module *wasm.Interface) bool {
	if module.World == nil {
		return false
	}
	world, err := wit.DecodeWorld(module.World)
	return err == nil && isCommand(world)
}

type command struct{ run *wit.Export }

func bindCommand(world *wit.World, settings *convention.Settings) (Operations, error) {
	run := authorsExports(world)[0]
	if !runType.Equal(run.Type) {
		return nil, abi.Errorf(abi.InvalidModule, "it exports run from wasi:cli/run, which must be func() -> result")
	}
	return command{run}, settings.CheckCommand()
}

func (c command) session(i *Instance) convention.Session {
	return convention.NewCommandSession(i.Settings, i.Guest, func() error {
		result, err := i.Invoke(c.run, 0)
		if err == nil && result.(wit.Case).Index != 0 {
			return &wasi.ExitError{Code: 1}
		}
		return err
	})
}

func (c command) Describe(i *Instance) (abi.Manifest, error) { return c.session(i).Describe() }

func (c command) Call(i *Instance, operation string, with []byte) (abi.Response, error) {
	return c.session(i).Call(operation, with)
}
