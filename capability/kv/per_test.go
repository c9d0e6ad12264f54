package kv_test

import (
	"context"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/capability/kv"
	"github.com/wasmtool/wasmtool/internal/calltree"
)

// beginAs begins a call of the tool "t" with room for one short key.
func beginAs(store anyStore, per kv.Per, name, tenant string) *call {
	return &call{
		Call:      capability.Call{Tool: "t"},
		ctx:       capability.WithCaller(context.Background(), capability.Caller{Name: name, Tenant: tenant}),
		functions: store.Functions(kv.Options{Per: per, Quota: 100}),
	}
}

func TestCallersAndTenantsHaveTheirOwnKeysAndQuota(t *testing.T) {
	location := newLocation(t)
	store := open(t, location)
	owners := []struct {
		per               kv.Per
		name, tenant, key string
	}{
		{"", "ada", "acme", "shared"},
		{kv.PerCaller, "ada", "acme", "ab"},
		{kv.PerCaller, "ada", "globex", "other tenant"},
		{kv.PerCaller, "ada", "", "no tenant"},
		{kv.PerCaller, "acme/ada", "", "slash"},
		{kv.PerCaller, "acme%2Fada", "", "escape"},
		{kv.PerCaller, "b/c", "a", "slash in name"},
		{kv.PerCaller, "c", "a/b", "slash in tenant"},
		{kv.PerCaller, "adaa", "acme", "b"},
		{kv.PerCaller, "Ada", "acme", "upper"},
		{kv.PerCaller, "acme", "acme", "namesake"},
		{kv.PerCaller, strings.Repeat("é", 512), "", "long"},
		{kv.PerTenant, "ada", "acme", "team"},
		{kv.PerTenant, "ada", "ada", "rival"},
	}
	var calls []*call // all at once, since none waits for another
	for _, owner := range owners {
		c := beginAs(store, owner.per, owner.name, owner.tenant)
		check(t, c.set(owner.key, "1"))
		wantFailure(t, c.set("second", "1"), abi.TooLarge, string(owner.per)+"'s stored keys")
		calls = append(calls, c)
	}
	for _, c := range calls {
		check(t, c.End(true))
	}
	store = open(t, location)
	for _, owner := range owners {
		if owner.per != kv.PerCaller {
			owner.name = "colleague"
		}
		c := beginAs(store, owner.per, owner.name, owner.tenant)
		if keys, err := c.keys(""); err != nil || len(keys) != 1 || keys[0] != owner.key {
			t.Errorf("%.20v lists %q, %v", owner, keys, err)
		}
		for _, other := range owners {
			if value, err := c.get(other.key); err != nil || (value != "") != (other.key == owner.key) {
				t.Errorf("%.20v reads %q in %s, %v", owner, value, other.key, err)
			}
			if other.key != owner.key {
				check(t, c.delete(other.key))
			}
		}
		check(t, c.End(true))
	}
}

func TestWithoutACallerOrTenantTheStoreIsDenied(t *testing.T) {
	store := open(t, newLocation(t))
	save(t, store, "t", "k", "1")
	for _, test := range []struct {
		per                  kv.Per
		name, tenant, naming string
	}{
		{kv.PerCaller, "", "", "has no caller"},
		{kv.PerTenant, "", "acme", "has no caller"},
		{kv.PerTenant, "ada", "", "give the caller a tenant"},
		{kv.PerCaller, "ada\xffk", "", "UTF-8"},
		{kv.PerCaller, "ada\x00", "", "no NUL"},
		{kv.PerTenant, "ada", strings.Repeat("x", 1025), "at most 1024 bytes"},
		{"user", "ada", "acme", `per "user", which is unknown`},
	} {
		c := beginAs(store, test.per, test.name, test.tenant)
		for _, function := range []string{"get", "list", "set", "delete"} {
			_, err := c.do(function, `{"key":"k","value":2}`)
			wantFailure(t, err, abi.Denied, test.naming)
		}
		check(t, c.End(true))
	}
	wantContents(t, store, "t", "k:1")
}

// waitingFor stands in for a call that is in tools.call.
type waitingFor struct{ call *capability.Call }

func (p waitingFor) Includes(call any) bool { return call == any(p.call) }
func (waitingFor) Failed(*abi.Error)        {}

func TestAnInnerCallHasATransactionOfItsOwn(t *testing.T) {
	store := open(t, newLocation(t))
	outer := beginAs(store, kv.PerCaller, "ada", "")
	check(t, outer.set("k", "1"))
	same, other := beginAs(store, kv.PerCaller, "ada", ""), begin(store, "other", 0)
	same.ctx = calltree.With(same.ctx, waitingFor{&outer.Call})
	other.ctx = same.ctx
	wantFailure(t, same.set("k", "2"), abi.Denied, "waiting for this one")
	check(t, other.set("k", "3"))
	check(t, other.End(true))
	check(t, outer.End(false))
	wantContents(t, store, "other", "k:3")
}

func TestKeysAreListedInByteOrder(t *testing.T) {
	store := open(t, newLocation(t))
	c := begin(store, "t", 0)
	for _, key := range []string{`é`, `a_`, `a\u0000`, `a%`, `B`, `a\\`, `a😀`} {
		_, err := c.do("set", `{"key":"`+key+`","value":0}`)
		check(t, err)
	}
	check(t, c.End(true))
	for prefix, want := range map[string]string{"": "B a\x00 a% a\\ a_ a😀 é", "a": "a\x00 a% a\\ a_ a😀", "a%": "a%"} {
		if keys, err := c.keys(prefix); err != nil || strings.Join(keys, " ") != want {
			t.Errorf("the prefix %q lists %q, %v", prefix, keys, err)
		}
	}
	check(t, c.End(true))
}
