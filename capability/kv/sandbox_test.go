package kv_test

import (
	"context"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/capability/kv"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
	"github.com/wasmtool/wasmtool/runtime"
)

// openKeepers runs one module as the tools a and b, which have the grant, and as bare.
func openKeepers(t *testing.T, store anyStore, limits registry.Limits) *registry.Registry {
	module := testenv.Module(t, "keeper")
	granted := registry.ToolSpec{Module: module, Grants: registry.Grants{Functions: []capability.Set{store.Functions(kv.Options{Quota: 100})}}}
	reg, err := registry.New(registry.Options{
		Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t), Limits: limits,
		Tools: map[string]registry.ToolSpec{"a": granted, "b": granted, "bare": {Module: module}},
	})
	check(t, err)
	t.Cleanup(func() { check(t, reg.Close()) })
	return reg
}

func TestAGuestKeepsItsOwnKeys(t *testing.T) {
	reg := openKeepers(t, open(t, newLocation(t)), registry.Limits{})
	for _, step := range [][3]string{
		{"tool.a.set", `{"key":"k","value":9007199254740993}`, `{}`},
		{"tool.a.get", `{"key":"k"}`, `{"found":true,"value":9007199254740993}`},
		{"tool.b.get", `{"key":"k","tool":"a"}`, `{"found":false}`},
	} {
		if got, _, err := reg.CallJSON(t.Context(), step[0], []byte(step[1])); string(got) != step[2] {
			t.Errorf("%s gave %s, %v", step[0], got, err)
		}
	}
	_, _, err := reg.CallJSON(t.Context(), "tool.a.set", []byte(`{"key":"more","value":1}`))
	wantFailure(t, err, abi.TooLarge, "its quota is 100")
	_, _, err = reg.CallJSON(t.Context(), "tool.bare.get", []byte(`{"key":"k"}`))
	wantFailure(t, err, abi.Denied, "--allow kv")
}

func TestACallThatFailsWritesNothing(t *testing.T) {
	store := open(t, newLocation(t))
	save(t, store, "a", "k", "1")
	for _, test := range []struct {
		operation string
		limits    registry.Limits
		want      abi.Code
	}{
		{"trap", registry.Limits{}, abi.Trap},
		{"error", registry.Limits{}, abi.ToolError},
		{"broken", registry.Limits{}, abi.InvalidOutput},
		{"misfit", registry.Limits{}, abi.InvalidOutput},
		{"loop", registry.Limits{Fuel: 1e6}, abi.OutOfFuel},
		{"loop", registry.Limits{Timeout: time.Second}, abi.Timeout},
		{"loop", registry.Limits{}, abi.Canceled},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		var written bool
		_, err := openKeepers(t, store, test.limits).Do(ctx, registry.Request{
			Uses: "tool.a." + test.operation, With: []byte(`{"key":"k","value":2}`),
			OnEvent: func(e registry.Event) {
				if written = written || e.Kind == runtime.EventHostCall && e.Err == nil; written && test.want == abi.Canceled {
					cancel()
				}
			},
		})
		cancel()
		if wantFailure(t, err, test.want, ""); !written {
			t.Errorf("%s failed before it wrote", test.operation)
		}
		wantContents(t, store, "a", "k:1")
	}
}

func TestACommitThatFailsFailsTheCall(t *testing.T) {
	store := open(t, newLocation(t))
	result, err := openKeepers(t, store, registry.Limits{}).Do(t.Context(), registry.Request{
		Uses: "tool.a.set", With: []byte(`{"key":"k","value":1}`),
		OnEvent: func(e registry.Event) {
			if e.Kind == runtime.EventHostCall {
				check(t, store.Close())
			}
		},
	})
	if wantFailure(t, err, abi.Unavailable, "closed"); result.Output != nil {
		t.Errorf("the output is %s", result.Output)
	}
}
