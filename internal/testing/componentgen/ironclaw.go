package componentgen

import (
	"encoding/binary"

	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

// IronClawTypes are those of version 0.4.1 of IronClaw's world, and the response of 0.3.
var IronClawTypes = wit.Scope{}.With("", `
	enum kind { auth-required, input, output-too-large, executor, network-denied, client, operation-failed }
	record request { params: string, context: option<string> }
	record failure { kind: kind, code: option<string>, message: option<string> }
	variant response { success(string), failure(failure) }
	record old-response { output: option<string>, error: option<string> }
	record http-response { status: u16, headers-json: string, body: list<u8> }
	record http-failure { kind: kind, code: option<string>, message: option<string>, request-sent: bool }`)

// Words encodes 32-bit numbers for [Guest.Data].
func Words(numbers ...int) (data []byte) {
	for _, n := range numbers {
		data = binary.LittleEndian.AppendUint32(data, uint32(n))
	}
	return data
}

// IronClawTool makes the guest one of IronClaw's tools, whose function execute has that
// result type and code. It takes the memory from 0x1000 on.
func (g *Guest) IronClawTool(schema, result string, execute ...any) {
	const tool, description, at = "near:agent/tool@0.4.1", "Its own words.", 0x1000
	g.Data(at, Words(at+16, len(description), at+16+len(description), len(schema)), description, schema)
	g.Export(tool, "description", IronClawTypes.Func("() -> string"), "", gen.I32Const, gen.S(at))
	g.Export(tool, "schema", IronClawTypes.Func("() -> string"), "", gen.I32Const, gen.S(at+8))
	g.Export(tool, "execute", IronClawTypes.Func("(req: request) -> "+result), "", execute...)
}

// IronClawEcho returns a tool that succeeds with its context, or without one its arguments.
func IronClawEcho(schema string) []byte {
	const i32Store, selectValue, params, hasContext, context = 0x36, 0x1b, 0, 2, 3
	var g Guest
	g.IronClawTool(schema, "response", gen.Each(2, func(n int) []byte { // the string's address, then its length
		return gen.Cat(gen.I32Const, 0, gen.LocalGet, context+n, gen.LocalGet, params+n, gen.LocalGet, hasContext, selectValue, i32Store, 2, 4+4*n)
	}), gen.I32Const, 0)
	return g.Bytes()
}
