// Package quickjs makes a tool of a JavaScript program, with no compiler. The
// TypeScript SDK and code mode both build on it.
//
//	npm's quickjs.wasm + glue.wat = the code, which is the same in every tool
//	core.js + the script          = the payload, which is never compiled
//
// glue.wat gives the interpreter our guest ABI, and hands core.js a few native
// functions. core.js adds what the language lacks: host calls, an event loop,
// console, timers and a Math.random that is fresh in each call.
//
// # The script
//
// A script is the body of an async function. It runs once, at start-up, so each call
// begins with it loaded. Its one parameter, wasmtoolCore, has the type Core, which
// core.js documents. The script must pass its handlers to serve:
//
//	wasmtoolCore.serve({
//		describe: () => ({name: "notes", operations: [{name: "get"}]}),
//		call: async (request) => {
//			const output = wasmtoolCore.call("kv.get", JSON.parse(request).with);
//			return wasmtoolCore.stringify({output});
//		},
//	});
//
// Nothing here is a security boundary. A script may reach the core's internals, and
// is held only by the host: to the functions that it lists, and to the tool's grants.
package quickjs

import (
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

// The one build of the interpreter that glue.wat fits.
const (
	// Package and Version name it on npm.
	Package = "quickjs-wasi"
	Version = "3.7.1"
	// File is the interpreter's path in that package, and SHA256 its digest.
	File   = "quickjs.wasm"
	SHA256 = "4dc2ff0d041a35fa89e2b08158c4fd4b625aafd134a297eb8da33a99f776ee21"
)

var (
	//go:embed glue.wasm
	glue []byte
	//go:embed core.js
	core string
)

// Script is a tool's JavaScript.
type Script struct {
	// Name is the file's name in stack traces.
	Name string
	// Source is the body of an async function, in UTF-8.
	Source string
	// Functions are the host functions that it may call, beside log.write.
	Functions []string
}

// Check refuses any interpreter but the pinned one.
func Check(interpreter []byte) error {
	if digest := sha256.Sum256(interpreter); hex.EncodeToString(digest[:]) != SHA256 {
		return fmt.Errorf("the interpreter is not the %s of npm's %s@%s: its sha256 is %x, not %s", File, Package, Version, digest, SHA256)
	}
	return nil
}

// Build returns the module that runs a script. The interpreter is the content of
// [File], and must pass [Check]. A fault in the script shows when the module loads.
func Build(interpreter []byte, script Script) ([]byte, error) {
	if err := Check(interpreter); err != nil {
		return nil, err
	}
	library, err := wasm.Parse(interpreter)
	if err != nil {
		return nil, err
	}
	wrapper, err := wasm.Parse(glue)
	if err != nil {
		return nil, err
	}
	code, err := wasm.Wrap(library, wrapper, "quickjs")
	if err != nil {
		return nil, err
	}
	functions := slices.Compact(slices.Sorted(slices.Values(append([]string{"log.write"}, script.Functions...))))
	list, err := json.Marshal(functions)
	if err != nil {
		return nil, err
	}
	// Two programs, each after its name. The wrappers add no line before a source.
	data := fmt.Appendf(nil, "wasmtool\x00(%s).bind(null, %s)\x00%s\x00(async (wasmtoolCore) => {%s\n})\x00", core, list, script.Name, script.Source)
	return wasm.Payload{Functions: functions, Data: data}.AppendTo(code), nil
}
