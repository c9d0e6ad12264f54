// Package codemode makes the tool with which a model runs one JavaScript script over
// many tools, so that the data between them stays out of the model's context.
//
// The tool has two operations. "search" gives the model TypeScript declarations of
// the operations that match a query, and "run" runs a script that calls them:
//
//	const page = await tools.catalog.pattern_search({verdict: "spike"});
//	return page.data.patterns.map(p => p.id);
//
// It is an ordinary guest. Each script starts from a pristine interpreter, runs under
// the tool's limits, and reaches nothing but the tools of its grant:
//
//	module, err := codemode.Module(interpreter)
//	if err != nil { ... }
//	reg, err := registry.New(registry.Options{
//		Tools: map[string]registry.ToolSpec{
//			"code": {Module: module, Grants: registry.Grants{Tools: []string{"*"}}},
//		},
//		Offer: []string{"code"}, // optional: the model sees no other tool
//	})
//
// With package config, write type: code instead, and the interpreter is fetched for you.
package codemode

import (
	_ "embed"

	"github.com/wasmtool/wasmtool/internal/sandbox/quickjs"
)

// The guest's sources, which run as one script.
var (
	//go:embed guest/declarations.js
	declarations string
	//go:embed guest/search.js
	search string
	//go:embed guest/run.js
	run string
	//go:embed guest/main.js
	entry string
)

// Module returns the tool's WebAssembly module. The interpreter is the content of
// quickjs.wasm in npm's package quickjs-wasi. Only one version fits each release of
// wasmtool; for any other, the error names the right one.
func Module(interpreter []byte) ([]byte, error) {
	return quickjs.Build(interpreter, quickjs.Script{
		Name:      "codemode",
		Source:    declarations + search + run + entry,
		Functions: []string{"tools.call", "tools.call_many", "tools.list"},
	})
}
