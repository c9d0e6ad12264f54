package main

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/registry"
)

// callerRows times what a caller, a role and a rate add to an echo. Its guest is the
// tiny one, beside which they show the most.
func callerRows(s *suite) {
	// The rate is never reached, and each caller's bucket stays in use for the whole run.
	rate := registry.Rate{Calls: math.MaxInt32, Per: 100 * 365 * 24 * time.Hour}
	echo := func(callers int, roles map[string]registry.Role) work {
		reg := must(registry.New(registry.Options{
			Tools: map[string]registry.ToolSpec{"bench": {ModuleFile: "guest/tiny/tool.wasm"}}, Roles: roles, CacheDir: s.path("cache"),
		}))
		s.afterGroup(reg.Close)
		contexts := []context.Context{background}
		for n := range callers {
			contexts = append(contexts[:n], capability.WithCaller(background, capability.Caller{Name: fmt.Sprint("user-", n), Tenant: "acme", Roles: []string{"reader"}}))
		}
		next := 0
		return expect(message, func() ([]byte, error) {
			next = (next + 1) % len(contexts)
			output, _, err := reg.CallJSON(contexts[next], "tool.bench.echo", []byte(message))
			return output, err
		})
	}
	roles := map[string]registry.Role{"reader": {Tools: []string{"native", "bench.echo"}, Rate: rate}}
	f := race(echo(0, nil), echo(1, roles), echo(10_000, roles))
	s.add(row{work: "Echo, tiny guest, with a caller, a role and a rate", beside: "Without them", ours: f[1], peer: f[0]})
	s.add(row{work: "The same, with 10,000 callers in turn", beside: "One caller", ours: f[2], peer: f[1]})
}
