package main

import (
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/testing/componentgen"
	"github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

// smallComponent is the component.wasm of testdata/modules/component.txtar.
func smallComponent() []byte {
	of, signature := componentgen.Of, componentgen.Signature
	u64, text := of(wit.U64), of(wit.String)
	directory := wit.New(wit.Type{Kind: wit.Own, Resource: "wasi:filesystem/types#descriptor"})
	g := componentgen.Guest{Docs: `{"worlds":{"w":{"func_exports":{"same":{"docs":"Returns its number."}}}}}`}
	g.Forward("variables", "wasi:cli/environment@0.2.0", "get-environment", signature(of(wit.List, of(wit.Tuple, text, text))))
	g.Forward("directories", "wasi:filesystem/preopens@0.2.0", "get-directories", signature(of(wit.List, of(wit.Tuple, directory, text))))
	g.Forward("random", "wasi:random/random@0.2.0", "get-random-u64", signature(u64))
	g.ImportBuiltin(componentgen.ResourceDrop, directory.Resource)
	g.Export("", "same", signature(u64, "big-number", u64), "", wasmgen.LocalGet, 0)
	g.Export("", "open", signature(directory), "", wasmgen.Unreachable)
	return g.Bytes()
}
