package component

import (
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

// wasiReach says what WASI's functions reach without any host function, in the words of
// inspect, by the beginning of their full name. The rest, such as exit, reach nothing.
var wasiReach = map[string]string{
	"wasi:filesystem/":                     "fs",
	"wasi:cli/environment#get-environment": "env",
	"wasi:cli/environment#get-arguments":   "args",
	"wasi:cli/std":                         "streams",
	"wasi:clocks/":                         "clock",
	"wasi:random/":                         "random",
	"wasi:sockets/":                        "sockets",
	"wasi:config/":                         "config",
}

// reaches serves [convention.Kind]. The linker names an import by its interface and function.
func (d dialectList) reaches(imported wasm.Import) ([]string, bool) {
	if imported.Module == convention.NativeModule { // an entry of the payload's list
		return convention.Native.Reaches(imported)
	}
	function, ok := d.lookUp(imported.Module, imported.Name)
	if !ok {
		// Those of the other roles only work on the instance's own handles and memory.
		return nil, strings.HasPrefix(imported.Name, "[resource-") || imported.Name == "[allocate]"
	}
	iface, _, _ := strings.Cut(imported.Module, "@")
	for prefix, reached := range wasiReach {
		if strings.HasPrefix(iface+"#"+imported.Name, prefix) {
			return append(slices.Clip(function.Reaches), reached), true
		}
	}
	return function.Reaches, true
}
