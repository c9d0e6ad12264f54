package registry_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/adapter/functions"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/registry"
)

// The world of the property test. No name is part of another, so finding one in a text
// means that the text tells of it. Each tool's operations end in its first letter.
var (
	worldTools   = []string{"alpha", "bravo", "delta"}
	worldVerbs   = []string{"fetch", "erase", "tally"}
	worldTenants = []string{"acme", "globex", "initech"}
)

func operationsOfTool(tool string) (names []string) {
	for _, verb := range worldVerbs {
		names = append(names, verb+"_"+tool[:1])
	}
	return names
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// world returns tools that note what ran, scripts that may call them all, and a catalog
// in which each tenant has one pattern.
func world(t *testing.T, ran func(tool string)) registry.Options {
	var patterns []catalog.Pattern
	for _, tenant := range worldTenants {
		patterns = append(patterns, catalog.Pattern{ID: "p", Org: tenant, Template: "secret of " + tenant, Service: tenant + "-api"})
	}
	index, err := catalog.NewIndex(t.Context(), patterns, nil)
	if err != nil {
		t.Fatal(err)
	}
	all := append([]string{"one", "many", "list", "peek"}, worldTools...)
	opts := registry.Options{Catalog: index, Tools: tools{
		"native": {Hidden: true}, "catalog": {Hidden: true},
		"one": caller("tools.call", all...), "many": caller("tools.call_many", all...), "list": caller("tools.list", all...),
		"peek": {Module: guest{forward: "catalog.search"}.wasm(), Grants: registry.Grants{Catalog: &catalog.Scope{}, CatalogPerTenant: true}},
	}}
	for _, tool := range worldTools {
		note := func(context.Context, *capability.Call, []byte) ([]byte, error) {
			ran(tool)
			return []byte(`{"ran":true}`), nil
		}
		opts.Tools[tool] = registry.ToolSpec{
			Module: guest{operations: `{"name":"` + strings.Join(operationsOfTool(tool), `"},{"name":"`) + `"}`, relay: "host.note"}.wasm(),
			Grants: registry.Grants{Functions: []capability.Set{{"host.note": note}}},
		}
	}
	return opts
}

// visitor is a generated caller, with a model of what it may do that shares no code with the registry's.
type visitor struct {
	capability.Caller
	entries []string // of all its roles
}

func (v visitor) may(tool, operation string) bool {
	return slices.ContainsFunc(v.entries, func(entry string) bool {
		if !strings.Contains(entry, ".") {
			entry += ".*"
		}
		matched, _ := path.Match(entry, tool+"."+operation)
		return matched
	})
}

// foreign lists the words that nothing may tell the visitor.
func (v visitor) foreign() (words []string) {
	for _, tool := range worldTools {
		hidden := slices.DeleteFunc(operationsOfTool(tool), func(op string) bool { return v.may(tool, op) })
		if words = append(words, hidden...); len(hidden) == len(worldVerbs) {
			words = append(words, tool)
		}
	}
	return append(words, slices.DeleteFunc(slices.Clone(worldTenants), func(tenant string) bool { return tenant == v.Tenant })...)
}

func generateTeam(random *rand.Rand) (team roles, visitors []visitor) {
	team = roles{}
	for n := range 4 {
		role := registry.Role{Tools: []string{"one", "many", "list", "peek"}[random.IntN(2):]}
		for range random.IntN(3) {
			tool := pick(random, worldTools...)
			role.Tools = append(role.Tools, pick(random, tool, tool[:2]+"*", tool+"."+pick(random, operationsOfTool(tool)...), tool+".t*", "*.fet*"))
		}
		team[fmt.Sprint("role", n)] = role
	}
	for n := range 4 {
		v := visitor{Caller: capability.Caller{Name: fmt.Sprint("user", n), Tenant: pick(random, append(worldTenants[:3:3], "")...)}}
		for range random.IntN(3) {
			name := fmt.Sprint("role", random.IntN(5)) // the last is not defined
			v.Roles, v.entries = append(v.Roles, name), append(v.entries, team[name].Tools...)
		}
		visitors = append(visitors, v)
	}
	return team, visitors
}

func TestNothingCrossesARoleOrATenant(t *testing.T) {
	var ran []string
	opts := world(t, func(tool string) { ran = append(ran, tool) })
	base := open(t, opts)
	ranInAll := 0
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 16))
		var visitors []visitor
		opts.Roles, visitors = generateTeam(random)
		reg, err := base.Derive(opts, base.Tools()...)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = reg.Close() })
		for _, v := range visitors {
			ctx := capability.WithCaller(t.Context(), v.Caller)
			hear := func(asked string, answer ...any) {
				told := fmt.Sprintf("%s", answer)
				for _, word := range v.foreign() {
					if strings.Contains(told, word) && !strings.Contains(asked, word) {
						t.Fatalf("seed %d: %+v asked %s, and learnt of %s: %s", seed, v, asked, word, told)
					}
				}
			}
			checkLists(ctx, t, reg, v, hear)
			for range 25 {
				tool, operation, with, permitted := generateScript(random, v)
				ran = nil
				output, _, err := reg.CallJSON(ctx, "tool."+tool+"."+operation, []byte(with))
				hear(tool+"."+operation+with, output, err)
				if reached := len(ran) > 0 || strings.Contains(string(output), "secret of"); reached != permitted {
					t.Fatalf("seed %d: %+v called %s.%s %s; permitted: %v, but got %s, %v", seed, v, tool, operation, with, permitted, output, err)
				}
				if !v.may(tool, operation) && !errors.Is(err, abi.Denied) {
					t.Fatalf("seed %d: %+v called %s.%s, and got %v", seed, v, tool, operation, err)
				}
				ranInAll += len(ran)
			}
		}
	}
	if ranInAll < 200 {
		t.Errorf("only %d generated calls ran", ranInAll)
	}
}

// generateScript returns a call that may be misspelt, inside up to two scripts, and whether it should take effect.
func generateScript(random *rand.Rand, v visitor) (tool, operation, with string, permitted bool) {
	tool, with = pick(random, worldTools...), "{}"
	operation = pick(random, operationsOfTool(tool)...)
	switch random.IntN(8) {
	case 0:
		tool = pick(random, tool[:4], "zzz")
	case 1:
		operation = pick(random, operation[:6], "zzz")
	case 2:
		tool, operation, permitted = "peek", "run", v.Tenant != ""
		if random.IntN(2) == 0 { // another tenant's service, nearly, to draw a hint
			with, permitted = `{"service":"`+pick(random, worldTenants...)[1:]+`-api","hint":true}`, false
		}
	default:
		permitted = true
	}
	permitted = permitted && v.may(tool, operation)
	for range random.IntN(3) {
		with = `{"uses":"tool.` + tool + `.` + operation + `","with":` + with + `}`
		if tool, operation = pick(random, "one", "many"), "run"; tool == "many" {
			with = batch(with)
		}
		permitted = permitted && v.may(tool, operation)
	}
	return tool, operation, with, permitted
}

func checkLists(ctx context.Context, t *testing.T, reg *registry.Registry, v visitor, hear func(asked string, answer ...any)) {
	listed, err := reg.Operations(ctx)
	inner, _, innerErr := reg.CallJSON(ctx, "tool.list.run", nil)
	own, setErr := functions.New(ctx, reg)
	if err = errors.Join(err, setErr); err != nil {
		t.Fatal(err)
	}
	hear("lists", fmt.Sprint(listed), reg.ToolsFor(ctx), inner, innerErr, own.Functions())
	everybodys, _ := functions.New(t.Context(), reg)
	for _, tool := range worldTools {
		info, err := reg.Describe(ctx, tool)
		whole, _ := json.Marshal([]any{info, info.Module})
		_, misspelt := reg.Describe(ctx, tool[:4])
		hear(tool, whole, err)
		hear(tool[:4], misspelt)
		for _, op := range operationsOfTool(tool) {
			reply, _ := everybodys.Call(ctx, tool[:4]+"_"+op[:6], nil)
			hear("a misspelt function", reply)
			isListed := slices.ContainsFunc(listed, func(o registry.Operation) bool { return o.Name == op })
			if may := v.may(tool, op); isListed != may || innerErr == nil && strings.Contains(string(inner), op) != may {
				t.Fatalf("%+v: %s is permitted: %v, but the lists are %v and %s", v, op, may, listed, inner)
			}
		}
	}
}
