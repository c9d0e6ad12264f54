// Command seeded is a guest that seeds a generator of its own at start-up.
package main

import (
	"math/rand/v2"
	"strconv"

	tool "github.com/wasmtool/wasmtool/sdk/go"
)

var generator = rand.NewPCG(rand.Uint64(), rand.Uint64())

// keepClaim is set by the linker, to leave the claim to reseed to the SDK.
var keepClaim string

func init() {
	if keepClaim == "" {
		tool.DisableReseed()
	}
	tool.HandleRaw("draw", "", func(*tool.Call, []byte) ([]byte, error) {
		return []byte(`{"n":"` + strconv.FormatUint(generator.Uint64(), 10) + `"}`), nil
	})
}

func main() {}
