package component

import (
	"strings"

	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// authorsExports lists the exports but those that a toolchain left behind, having
// called them to initialise the component when it was built.
func authorsExports(world *wit.World) (exports []*wit.Export) {
	for n := range world.Exports {
		if export := &world.Exports[n]; !isLeftover(export) {
			exports = append(exports, export)
		}
	}
	return exports
}

func isLeftover(export *wit.Export) bool {
	params := export.Type.Params.Fields
	byPython := export.Interface == "exports"
	byQuickJS := export.Interface == "" && len(params) > 1 && params[0].Name == "shim" && params[1].Name == "script"
	return export.Name == "init" && (byPython || byQuickJS)
}

// shortName gives "count" for "demo:words/count@0.1.0".
func shortName(iface string) string {
	id, _, _ := strings.Cut(iface, "@")
	return id[strings.LastIndexByte(id, '/')+1:]
}

// operationNames gives each export the shortest name that is its alone: the function's,
// or that after the interface's short name, or after its full name.
func operationNames(exports []*wit.Export) []string {
	spellings, uses := make([][]string, len(exports)), map[string]int{}
	for n, export := range exports {
		spellings[n] = []string{export.Name}
		if short := shortName(export.Interface); short != "" {
			spellings[n] = append(spellings[n], short+"."+export.Name)
			if short != export.Interface {
				spellings[n] = append(spellings[n], export.Interface+"."+export.Name)
			}
		}
		for _, spelling := range spellings[n] {
			uses[spelling]++
		}
	}
	names := make([]string, len(exports))
	for n := range exports {
		for _, names[n] = range spellings[n] {
			if uses[names[n]] == 1 {
				break
			}
		}
	}
	return names
}
