package reload

import (
	"slices"
	"testing"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/config"
)

func TestAsCallerFollowsTheConfig(t *testing.T) {
	withRoles := func(name string, roles ...string) *generation {
		callers := map[string]config.Caller{name: {Caller: capability.Caller{Name: name, Roles: roles}}}
		return &generation{setup: &sharedSetup{Setup: &config.Setup{Callers: callers}}}
	}
	h := &Host{current: withRoles("ada", "admin")}
	ctx, err := h.AsCaller(t.Context(), "ada")
	if err != nil {
		t.Fatal(err)
	}
	for _, role := range []string{"admin", "reader"} {
		h.current = withRoles("ada", role)
		if caller, _ := capability.CallerFrom(ctx); !slices.Equal(caller.Roles, []string{role}) {
			t.Errorf("got %+v, want the role %s", caller, role)
		}
	}
	h.current = withRoles("bob", "admin")
	if caller, known := capability.CallerFrom(ctx); known {
		t.Errorf("a caller that the config dropped is still %+v", caller)
	}
}
