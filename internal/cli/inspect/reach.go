package inspect

import (
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

// Reach is one thing outside itself that a module could use.
type Reach struct {
	// Kind is one of the names in kinds.
	Kind        string `json:"kind"`
	Description string `json:"description"`
	// NeedsGrant is set if the module gets nothing until the host allows it.
	NeedsGrant bool `json:"needsGrant"`
	// Functions are the imports that lead there, without their module.
	Functions []string `json:"functions"`
}

// kinds is in order of how much each deserves a look.
var kinds = []Reach{
	{Kind: "unknown", Description: "nothing: the host has no such functions, and refuses the module"},
	{Kind: "http", Description: "the hosts that you list", NeedsGrant: true},
	{Kind: "fs", Description: "the files that you list; it can change those that you make writable", NeedsGrant: true},
	{Kind: "host", Description: "functions of a program that embeds wasmtool", NeedsGrant: true},
	{Kind: "tools", Description: "the tools that you list, and through them what they can reach", NeedsGrant: true},
	{Kind: "kv", Description: "storage of its own, kept from call to call", NeedsGrant: true},
	{Kind: "catalog", Description: "the pattern catalog, to read", NeedsGrant: true},
	{Kind: "env", Description: "the variables that you list", NeedsGrant: true},
	{Kind: "config", Description: "the configuration and the variables that you list", NeedsGrant: true},
	{Kind: "args", Description: "the arguments that you list", NeedsGrant: true},
	{Kind: "streams", Description: "its own standard streams, and files that it was granted"},
	{Kind: "log", Description: "the log and reports of progress"},
	{Kind: "clock", Description: "the time, and sleep"},
	{Kind: "random", Description: "random bytes"},
	{Kind: "sockets", Description: "nothing: there are no sockets"},
}

// wasiKinds gives the kind of a WASI function by the first word of its name.
// The rest, such as proc_exit, reach nothing.
var wasiKinds = map[string]string{
	"path": "fs", "environ": "env", "args": "args", "fd": "streams", "clock": "clock", "poll": "clock", "random": "random", "sock": "sockets",
}

func reachOf(imports []wasm.Import, kind convention.Kind) []Reach {
	functions := map[string][]string{}
	for _, imported := range imports {
		for _, reached := range kindsOf(imported, kind) {
			name := imported.Name
			if reached == "unknown" {
				name = imported.Module + "." + name
			}
			functions[reached] = append(functions[reached], name)
		}
	}
	found := []Reach{}
	for _, reach := range kinds {
		if reach.Functions = slices.Compact(slices.Sorted(slices.Values(functions[reach.Kind]))); len(reach.Functions) > 0 {
			found = append(found, reach)
		}
	}
	return found
}

func kindsOf(imported wasm.Import, kind convention.Kind) (found []string) {
	var functions []string
	known := false
	if imported.Module != convention.WASIModule {
		functions, known = kind.Reaches(imported)
	} else if _, known = wasi.Lookup(imported.Name); known {
		word, _, _ := strings.Cut(imported.Name, "_")
		found = []string{wasiKinds[word]}
	}
	if !known {
		return []string{"unknown"}
	}
	for _, function := range functions {
		group, _, _ := strings.Cut(function, ".")
		if group == "progress" {
			group = "log"
		}
		found = append(found, group)
	}
	return found
}
