package toolworld_test

import (
	"context"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/testing/componentgen"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
	"github.com/wasmtool/wasmtool/registry"
)

// relay returns a tool whose operation sends its arguments to the host function of the same
// name. The function's output is its response; a failure gives one that is not JSON.
func relay(version string, listed ...string) []byte {
	const manifest, at = `{"name":"relay","operations":[{"name":"host.a"},{"name":"host.b"}]}`, 0x1000
	types := wit.Scope{}.With("", "record failure { code: string, message: string, tool-code: option<string> }")
	guest := "wasmtool:tool/guest@" + version
	var g componentgen.Guest
	call := g.Import("wasmtool:tool/host@1.0.0", "call", types.Func("(function: string, request: string) -> result<string, failure>"))
	g.Data(at, componentgen.Words(at+8, len(manifest)), manifest)
	g.Export(guest, "warm", types.Func("()"), "")
	g.Export(guest, "describe", types.Func("() -> string"), "", gen.I32Const, gen.S(at))
	g.Export(guest, "call", types.Func("(operation: string, arguments: string) -> string"), "",
		gen.Each(4, func(n int) []byte { return gen.Cat(gen.LocalGet, n) }), gen.I32Const, 0, gen.Call, call, gen.I32Const, 4)
	return wasm.Payload{Functions: listed}.AppendTo(g.Bytes())
}

func TestCalls(t *testing.T) {
	const fits = `{"output":{"text":"of 24 bytes.."}}`
	mirror := func(_ context.Context, _ *capability.Call, request []byte) ([]byte, error) { return request, nil }
	for name, c := range map[string]struct {
		module          []byte
		operation, with string
		code            abi.Code
		want            string
	}{
		"a listed function":       {relay("1.0.0", "host.a"), "host.a", fits, "", `{"text":"of 24 bytes.."}`},
		"a later minor version":   {relay("1.3.0", "host.a"), "host.a", fits, "", `{"text":`},
		"granted, but not listed": {relay("1.0.0", "host.a"), "host.b", fits, abi.Trap, `"host.b", which its payload does not list`},
		"an error":                {relay("1.0.0", "host.a"), "host.a", `{"error":{"message":"no"}}`, abi.ToolError, "no"},
		"over the output limit":   {relay("1.0.0", "host.a"), "host.a", strings.Replace(fits, "..", "...", 1), abi.TooLarge, "limit"},
		"no such function":        {relay("1.0.0", "kv.drop"), "host.a", fits, abi.InvalidModule, `lists "kv.drop"`},
		"a later major version":   {relay("2.0.0", "host.a"), "host.a", fits, abi.InvalidModule, "upgrade wasmtool"},
	} {
		t.Run(name, func(t *testing.T) {
			reg, err := registry.New(registry.Options{Engine: testenv.Engine(), Tools: map[string]registry.ToolSpec{"relay": {
				Module: c.module, Limits: registry.Limits{Output: 24},
				Grants: registry.Grants{Functions: []capability.Set{{"host.a": mirror, "host.b": mirror}}},
			}}})
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = reg.Close() }()
			got, _, err := reg.CallJSON(t.Context(), "tool.relay."+c.operation, []byte(c.with))
			if err != nil {
				got = []byte(err.Error())
			}
			if abi.CodeOf(err) != c.code || !strings.Contains(string(got), c.want) {
				t.Errorf("got %s; want %s %s", got, c.code, c.want)
			}
		})
	}
}
