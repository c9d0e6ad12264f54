//go:build integration

package conformance

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/registry"
)

// testWarmUp checks that the hook runs once, after set-up, and is denied a
// function that the tool has. With DRAW set it also draws a random number, which
// must not make the calls draw the same ones.
func (s *subject) testWarmUp(t *testing.T) {
	mirror := capability.Set{"host.mirror": func(_ context.Context, _ *capability.Call, request []byte) ([]byte, error) {
		return request, nil
	}}
	for _, env := range []map[string]string{{"UNITS": "metric"}, {"UNITS": "metric", "DRAW": "1"}} {
		spec := registry.ToolSpec{Module: s.module, Grants: registry.Grants{Env: env, Functions: []capability.Set{mirror}}}
		reg := must(s.Derive(registry.Options{Limits: registry.Limits{Timeout: generousTimeout}, Tools: map[string]registry.ToolSpec{"warm": spec}}))
		t.Cleanup(func() { _ = reg.Close() })
		seen := map[string]bool{}
		for range 4 {
			var got struct{ Random, Warmed string }
			output := must(reg.Do(t.Context(), registry.Request{Uses: "tool.warm.system"})).Output
			if json.Unmarshal(output, &got) != nil || got.Warmed != "1 denied" || seen[got.Random] {
				t.Fatalf("with %v: got %s after %v", env, output, seen)
			}
			seen[got.Random] = true
		}
	}
}
