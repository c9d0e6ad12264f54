package wasip2_test

import (
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component/wasip2"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/testing/componentgen"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
	"github.com/wasmtool/wasmtool/registry"
)

func TestEveryVersionOfWASI02IsFound(t *testing.T) {
	for version, want := range map[string]bool{"@0.2.0": true, "@0.2.12": true, "@0.2.0-draft": true, "@0.3.0": false, "@0.20.0": false, "": false} {
		if _, found := wasip2.Lookup("wasi:io/streams"+version, "[method]input-stream.read"); found != want {
			t.Errorf("version %q: found is %v", version, found)
		}
	}
}

func TestAComponentSeesOnlyItsOwnSettings(t *testing.T) {
	t.Setenv("UNGRANTED", "x")
	p := newPuppet(t, registry.ToolSpec{Config: map[string]string{"a": "config"}, Grants: registry.Grants{Env: map[string]string{"a": "env", "b": "c=d"}}})
	p.is(p.do("environment-get-environment"), "[[a env] [b c=d]]")
	p.is(p.ok("store-get-all"), "[[a config] [b c=d]]")
	p.is([]any{p.ok("store-get", "a"), p.ok("store-get", "UNGRANTED"), p.do("preopens-get-directories")}, "[config <nil> []]")
	p.is(p.drain(p.do("stdin-get-stdin")), "")
	p.ends(abi.Trap, "exited with status 3", "exit-exit-with-code", 3)
}

func TestSocketsLinkAndRefuse(t *testing.T) {
	p := newPuppet(t, registry.ToolSpec{})
	const denied, remedy = "[err:access-denied]", "--allow http=HOST"
	p.refused(p.do("tcp-create-socket-create-tcp-socket", "ipv4"), denied, remedy)
	p.refused(p.do("udp-create-socket-create-udp-socket", "ipv6"), denied, remedy)
	p.refused(p.do("ip-name-lookup-resolve-addresses", p.do("instance-network-instance-network"), "localhost"), denied, remedy)
}

func TestNoNumberFromAComponentDecidesTimeOrMemory(t *testing.T) {
	const most = uint64(1<<64 - 1)
	p := newPuppet(t, registry.ToolSpec{Limits: registry.Limits{Timeout: time.Second}})
	p.ends(abi.OutOfMemory, "random bytes", "random-get-random-bytes", most)
	p.ends(abi.Trap, "check-write permits", "output-stream-write-zeroes", p.do("stdout-get-stdout"), most)
	p.ends(abi.Timeout, "", "pollable-block", p.do("monotonic-clock-subscribe-duration", most))
}

// startingWith makes a component whose start-up stores the result of one function at address 0,
// and whose "stored" returns that.
func startingWith(g *componentgen.Guest, function int, store byte) {
	const i64Load = 0x29
	g.Core.Start = gen.U(g.Core.Add(gen.Type{}, "", gen.I32Const, 0, gen.Call, function, store, 0, 0))
	g.Export("", "stored", wit.Scope{}.Func("() -> tuple<u64>"), "", gen.I32Const, 0, i64Load, 0, 0)
}

func importWASI(g *componentgen.Guest, exportAs, iface, name string) int {
	function, _ := wasip2.Lookup(iface, name)
	return g.Forward(exportAs, iface, name, function.Type)
}

func TestAComponentsRandomStartUpIsNeverReused(t *testing.T) {
	const i64Store = 0x37
	var g componentgen.Guest
	startingWith(&g, importWASI(&g, "draw", "wasi:random/insecure@0.2.0", "get-insecure-random-u64"), i64Store)
	p := load(t, registry.ToolSpec{Module: g.Bytes()})
	if first := p.do("stored"); first == p.do("stored") {
		t.Errorf("two calls began with %v", first)
	}
}

func TestWhatACallDoesToAResourceFromStartUpIsReset(t *testing.T) {
	const i32Store, types, handle = 0x36, "wasi:http/types@0.2.0", 1
	g := componentgen.Guest{TupleResults: true}
	importWASI(&g, "fields-append", types, "[method]fields.append")
	importWASI(&g, "fields-entries", types, "[method]fields.entries")
	startingWith(&g, importWASI(&g, "new-fields", types, "[constructor]fields"), i32Store)
	p := load(t, registry.ToolSpec{Module: g.Bytes()})
	p.ok("fields-append", handle, "a", []byte("b"))
	p.is([]any{p.do("fields-entries", handle), p.do("new-fields"), p.do("new-fields")}, "[[] 2 2]")
}
