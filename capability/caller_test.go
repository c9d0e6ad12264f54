package capability_test

import (
	"testing"

	"github.com/wasmtool/wasmtool/capability"
)

func TestACallerWithoutANameIsNobody(t *testing.T) {
	ada := capability.WithCaller(t.Context(), capability.Caller{Name: "ada", Tenant: "acme"})
	if caller, ok := capability.CallerFrom(ada); !ok || caller.Name != "ada" || caller.Tenant != "acme" {
		t.Errorf("got %+v, %v", caller, ok)
	}
	if caller, ok := capability.CallerFrom(capability.WithCaller(ada, capability.Caller{Tenant: "other"})); ok || caller.Tenant != "" {
		t.Errorf("got %+v, %v", caller, ok)
	}
}
