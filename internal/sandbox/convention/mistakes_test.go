package convention_test

import (
	"strconv"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

func TestAnUnknownImportIsNamedWithItsFix(t *testing.T) {
	for _, c := range []struct{ module, name, fix string }{
		{"gojs", "runtime.wasmExit", "GOOS=wasip1"},
		{"go", "debug", "GOOS=wasip1"},
		{"__wbindgen_placeholder__", "__wbindgen_describe", "remove wasm-bindgen"},
		{"./tool_bg.js", "log", "remove wasm-bindgen"},
		{"env", "emscripten_resize_heap", "not Emscripten"},
		{"env", "abort", "--use abort="},
		{"wasi:cli/stdout@0.2.0", "get-stdout", "preview 2"},
		{"wasi_unstable", "fd_write", "preview 0"},
		{"wasmtool_v2", "read", "speaks the guest ABI wasmtool_v1"},
		{"env", "\x1b[2J", "may import only from wasmtool_v1 and wasi_snapshot_preview1"},
	} {
		err := convention.UnknownImport(wasm.Import{Module: c.module, Name: c.name})
		wantError(t, err, abi.InvalidModule, strconv.Quote(c.module+"."+c.name))
		wantError(t, err, abi.InvalidModule, c.fix)
	}
}

func TestAModuleOfNoConventionIsToldWhatItLacks(t *testing.T) {
	wasi := wasm.Import{Module: convention.WASIModule, Name: "fd_write"}
	for says, module := range map[string]*wasm.Interface{
		"exports no function; build it with":     {Imports: []wasm.Import{wasi}},
		"none of the functions that make a tool": {Exports: []wasm.Export{{Name: "add"}}},
		`imports "gojs.debug"`:                   {Imports: []wasm.Import{wasi, {Module: "gojs", Name: "debug"}}},
	} {
		_, err := convention.Unknown.Bind(module, convention.Settings{})
		wantError(t, err, abi.InvalidModule, says)
	}
}
