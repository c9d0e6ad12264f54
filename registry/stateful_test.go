package registry_test

import (
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

// The operation mark leaves its number in memory, and answers the one it found.
func TestStateBelongsToOneToolAndLastsUntilItFails(t *testing.T) {
	module := testenv.Module(t, "probe")
	reg := open(t, registry.Options{Engine: testenv.Engine(), Tools: tools{
		"a": {Module: module, Stateful: true}, "b": {Module: module, Stateful: true}, "plain": {Module: module},
	}})
	wantOutput(t, reg, "tool.a.mark", `{"n":1}`, `{"n":0}`)
	wantOutput(t, reg, "tool.b.mark", `{"n":2}`, `{"n":0}`)
	wantOutput(t, reg, "tool.plain.mark", `{"n":3}`, `{"n":0}`)
	wantOutput(t, reg, "tool.plain.mark", `{"n":3}`, `{"n":0}`)

	// These never reach the guest.
	_ = wantFailure(t, callError(t, reg, "tool.a.mark", `[`), abi.InvalidInput, "")
	_ = wantFailure(t, callError(t, reg, "tool.a.none", `{}`), abi.UnknownOperation, "")
	wantOutput(t, reg, "tool.a.mark", `{"n":4}`, `{"n":1}`)

	_ = wantFailure(t, callError(t, reg, "tool.a.reply", `{"error":{"code":"invalid_input"}}`), abi.InvalidInput, "")
	wantOutput(t, reg, "tool.a.mark", `{"n":5}`, `{"n":0}`)
	wantOutput(t, reg, "tool.b.mark", `{"n":6}`, `{"n":2}`)
}
