package registry_test

import (
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component/wasip2"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/testing/componentgen"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

// soakComponent opens a listing of its first directory, which takes a descriptor of the
// host, and never closes it. Its mark(n) then answers with the listing's handle plus what
// an earlier call left where it plants n. Its mark-and-trap traps instead.
func soakComponent() []byte {
	const i32Load, i32Store, unreachable = 0x28, 0x36, 0x00
	const directories, listing, plot = 0, 16, 32 // addresses
	var g componentgen.Guest
	importWASI := func(iface, name string) int {
		function, _ := wasip2.Lookup(iface, name)
		return g.Import(iface, name, function.Type)
	}
	getDirectories := importWASI("wasi:filesystem/preopens@0.2.0", "get-directories")
	readDirectory := importWASI("wasi:filesystem/types@0.2.0", "[method]descriptor.read-directory")
	g.Core.Start = gen.U(g.Core.Add(gen.Type{}, "", gen.I32Const, directories, gen.Call, getDirectories))
	load := gen.Cat(i32Load, 2, 0)
	mark := gen.Cat(
		gen.I32Const, directories, load, load, gen.I32Const, listing, gen.Call, readDirectory,
		gen.I32Const, listing+4, load, gen.I32Const, plot, load, gen.I32Add,
		gen.I32Const, plot, gen.LocalGet, 0, i32Store, 2, 0)
	of := wit.Scope{}.Func("(n: u32) -> u32")
	g.Export("", "mark", of, "", mark)
	g.Export("", "mark-and-trap", of, "", mark, unreachable)
	return g.Bytes()
}
