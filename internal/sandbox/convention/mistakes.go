package convention

import (
	"cmp"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

// UnknownImport refuses an import by name, with the fix if the mistake is a usual one.
func UnknownImport(imported wasm.Import) error {
	return ForeignImport(imported, "a tool may import only from "+NativeModule+" and "+WASIModule)
}

// ForeignImport is UnknownImport with a convention's own rule, for when there is no such fix.
func ForeignImport(imported wasm.Import, rule string) error {
	return abi.Errorf(abi.InvalidModule, "it imports %q, which the host does not provide; %s",
		imported.Module+"."+imported.Name, cmp.Or(fixFor(imported.Module, imported.Name), rule))
}

func fixFor(module, name string) string {
	switch {
	case module == "gojs" || module == "go":
		return "it was built for the browser: build with GOOS=wasip1, not GOOS=js"
	case strings.Contains(module, "wbindgen") || module == "wbg" || strings.HasSuffix(module, ".js"):
		return "it was built for the browser: remove wasm-bindgen and the js features of its dependencies"
	case strings.Contains(name, "emscripten"):
		return "it was built for the browser: compile with clang --target=wasm32-wasi, not Emscripten"
	case module == "env" && (name == "abort" || name == "seed" || name == "trace"):
		return "AssemblyScript expects that from JavaScript: build with `wasmtool build`, or replace it with --use " + name + "=..."
	case strings.HasPrefix(module, "wasi:"):
		return "it was built for WASI preview 2: build it for wasip1"
	case module == "wasi_unstable":
		return "it was built for WASI preview 0: build it for wasip1 with a newer toolchain"
	case strings.HasPrefix(module, "wasmtool"):
		return "this host speaks the guest ABI " + NativeModule
	case module == "env" && strings.HasPrefix(name, "extism_"):
		return "it was built for Extism before 1.0: build it with a current plugin development kit"
	}
	return ""
}

// Unknown stands for a module that follows no convention. Its Bind says what is missing.
var Unknown = Kind{
	Bind:    func(module *wasm.Interface, _ Settings) (Convention, error) { return nil, unrecognised(module) },
	Reaches: reachesNothing,
}

func reachesNothing(wasm.Import) ([]string, bool) { return nil, false }

func unrecognised(module *wasm.Interface) error {
	for _, imported := range module.Imports {
		if imported.Module != WASIModule {
			return UnknownImport(imported)
		}
	}
	what := "it exports no function"
	if len(module.Exports) > 0 {
		what = "it exports none of the functions that make a tool"
	}
	return abi.Errorf(abi.InvalidModule, "%s; build it with a wasmtool SDK, which exports wasmtool_describe and wasmtool_call, "+
		"or as a WASI command, which exports _start", what)
}
