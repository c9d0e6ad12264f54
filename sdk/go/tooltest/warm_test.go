package tooltest_test

import (
	"slices"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	tool "github.com/wasmtool/wasmtool/sdk/go"
	"github.com/wasmtool/wasmtool/sdk/go/tooltest"
)

var warmUpSteps []string

func init() {
	tool.WarmUp(func(c *tool.Call) {
		_, err := tool.HostFunc{Name: "host.lookup"}.Call(c, nil)
		warmUpSteps = append(warmUpSteps, string(abi.CodeOf(err)))
	})
	tool.WarmUp(func(*tool.Call) { warmUpSteps = append(warmUpSteps, "second") })
}

func TestWarmUpsRunOnceInOrderWithNothingGranted(t *testing.T) {
	var host tooltest.Host
	host.Reply("host.lookup", object{})
	for range 2 {
		if _, err := host.Call("echo", object{}); err != nil || !slices.Equal(warmUpSteps, []string{"denied", "second"}) {
			t.Fatalf("the warm-ups did %q; the call gave %v", warmUpSteps, err)
		}
	}
}
