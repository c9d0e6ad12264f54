package config_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/config"
	"github.com/wasmtool/wasmtool/registry"
)

func TestMistakesAboutCallersNameTheirLine(t *testing.T) {
	inScratchDirectory(t)
	const team = "callers: {ada: {}}\ntools:\n  t: "
	for source, want := range map[string]string{
		"roles: {reader: {}}\ncallers:\n  ada: {roles: [raeder]}":                 `line 3: callers.ada.roles[0]: there is no role "raeder"; did you mean "reader"`,
		"callers:\n  ada: {roles: [reader]}":                                      "define it under roles",
		"callers:\n  ada: {token: abc}":                                           "line 2: callers.ada: unknown key \"token\"; keep the token in a file",
		"callers:\n  \"a\\nb\": {}":                                               "is not a name",
		"tools: {notes: {type: mock}}\nroles:\n  r: {tools: [ntoes.get]}":         `line 3: roles.r.tools[0]: there is no tool "ntoes"; did you mean "notes"`,
		"roles:\n  r: {tools: [tool.native.echo]}":                                `write "native.echo"`,
		"roles:\n  r: {tools: [catalog]}":                                         "line 2: roles.r.tools[0]: the tool \"catalog\" needs a catalog",
		"roles:\n  r: {tools: [native], rate: 60}":                                "line 2: roles.r.rate: \"60\" is not a rate",
		"roles:\n  r: {tools: [native], rate: 0/m}":                               "is not a rate",
		"roles:\n  r: {tools: [native], rate: 1/99999999999999999999d}":           "is not a rate",
		"roles:\n  r: {tools: [native], spend: -1/d}":                             "is not a spend",
		"roles:\n  r: {rate: 1/s}":                                                "it names none",
		team + "{module: t.wasm, stateful: true}":                                 `line 3: all callers of "t" would share its stateful memory`,
		team + "{module: t.wasm, grants: {fs: [{path: d, as: /d, write: true}]}}": "would share its writable folder",
		team + "{module: t.wasm, grants: {catalog: {per: tenant, org: a}}}":       "remove org or per",
		team + "{module: t.wasm, grants: {catalog: {per: caller}}}":               "choose from tenant",
		"tools: {catalog: {grants: {catalog: false}}}":                            "write hidden: true",
		"tools: {catalog: {grants: {kv: true}}}":                                  "takes only the grant catalog",
	} {
		save(t, file, source)
		if _, err := config.Open(t.Context(), file, config.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want %s", source, err, want)
		}
	}
}

func TestRatesAndSpendOutlastAReload(t *testing.T) {
	const source = `
tools: {native: {hidden: true}, paid: {type: mock, costUsd: 2}, free: {type: mock}, kept: {module: t.wasm, stateful: true, shared: true}}
roles:
  r: {tools: [paid], spend: $3/366d}
  s: {tools: [free], rate: 1 / d}
`
	host, nextReload := open(t, source, config.Options{})
	host.Watch(t.Context(), nil)
	ada := capability.WithCaller(t.Context(), capability.Caller{Name: "ada", Roles: []string{"r", "s"}})
	for _, want := range []error{nil, abi.RateLimited} {
		for _, uses := range []string{"tool.paid.run", "tool.free.run"} {
			if _, err := host.Call(ada, registry.ToolCallRequest{Uses: uses}); !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", uses, err, want)
			}
		}
		if want == nil {
			save(t, file, source+"budget: {calls: 4}\n") // which makes a registry that shares nothing else
			if err := nextReload(); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestAReloadCanDivideTheCatalogByTenant(t *testing.T) {
	host, nextReload := open(t, "", config.Options{})
	host.Watch(t.Context(), nil)
	save(t, "tenants.json", `{"version":1,"patterns":{}}`)
	for _, step := range []struct {
		grant string
		want  error
	}{{"true", nil}, {"{per: tenant}", abi.Denied}} {
		save(t, file, "catalog: tenants.json\ntools: {catalog: {grants: {catalog: "+step.grant+"}}}")
		if err := nextReload(); err != nil {
			t.Fatal(err)
		}
		if _, err := host.Call(t.Context(), registry.ToolCallRequest{Uses: "tool.catalog.list_services"}); !errors.Is(err, step.want) {
			t.Errorf("catalog: %s: got %v, want %v", step.grant, err, step.want)
		}
	}
}
