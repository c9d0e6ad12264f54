package config

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
	"github.com/wasmtool/wasmtool/registry"
)

func grantsTable(t *Tool) yamlnode.Fields {
	g := &t.Grants
	return yamlnode.Fields{
		"catalog": func(v yamlnode.Node) (err error) {
			g.Catalog, g.CatalogPerTenant, err = catalogGrant(v)
			return err
		},
		"fs":    yamlnode.Into(&g.Files, yamlnode.ListOf("[{path: data, as: /data}]", mountGrant)),
		"tmp":   yamlnode.Into(&g.Tmp, yamlnode.Bool),
		"env":   yamlnode.Into(&g.Env, yamlnode.Environment),
		"http":  yamlnode.Into(&t.http, readHTTP),
		"kv":    yamlnode.Into(&t.kv, kvGrant),
		"tools": yamlnode.Into(&g.Tools, yamlnode.ListOf("[catalog, notes.get]", word)),
	}
}

// checkCatalogGrants lets the built-in tool's one grant be narrowed, and no more.
func checkCatalogGrants(t *Tool, grants yamlnode.Node) error {
	return grants.Entries(func(key, value yamlnode.Node) error {
		if key.Value != "catalog" {
			return key.Errorf("the built-in tool takes only the grant catalog; remove %s", yamlnode.Quote(key.Value))
		}
		if t.Grants.Catalog == nil {
			return value.Errorf("the built-in tool needs the catalog; write hidden: true to leave the tool out")
		}
		return nil
	})
}

// catalogGrant opens the whole catalog for true alone: a scope that was left
// empty by mistake must not mean everything.
func catalogGrant(v yamlnode.Node) (_ *catalog.Scope, perTenant bool, err error) {
	var scope catalog.Scope
	if v.Kind != yaml.MappingNode {
		granted, err := yamlnode.Bool(v)
		if err != nil {
			return nil, false, v.Expected("true, false or {services: [NAME], org: NAME}")
		}
		if !granted {
			return nil, false, nil
		}
		return &scope, false, nil
	}
	err = yamlnode.Fields{
		"services": yamlnode.Into(&scope.Services, serviceList),
		"org":      yamlnode.Into(&scope.Org, word),
		"per": func(v yamlnode.Node) error {
			_, err := oneOf("tenant")(v)
			perTenant = true
			return err
		},
	}.Read(v)
	if err == nil && perTenant && scope.Org != "" {
		err = v.Errorf("with per: tenant, the organisation is the caller's tenant; remove org or per")
	}
	if err == nil && scope.Services == nil && scope.Org == "" && !perTenant {
		err = v.Errorf("the scope is empty; add services or org, or write catalog: true for all of it")
	}
	return &scope, perTenant, err
}

func serviceList(v yamlnode.Node) ([]string, error) {
	services, err := yamlnode.ListOf("[orders, billing]", word)(v)
	if err == nil && len(services) == 0 {
		err = v.Errorf("the list is empty; name a service, or write catalog: false for none, or catalog: true for all")
	}
	return services, err
}

func mountGrant(v yamlnode.Node) (registry.Mount, error) {
	var mount registry.Mount
	err := yamlnode.Fields{
		"path":  yamlnode.Into(&mount.Path, hostPath),
		"as":    yamlnode.Into(&mount.As, yamlnode.Scalar(parseGuestPath)),
		"write": yamlnode.Into(&mount.Write, yamlnode.Bool),
	}.Read(v)
	if err == nil && (mount.Path == "" || mount.As == "") {
		err = v.Errorf("both path and as are needed, as in {path: data, as: /data}")
	}
	return mount, err
}

func parseGuestPath(s string) (string, error) {
	if !strings.HasPrefix(s, "/") {
		return "", fmt.Errorf("the path that the tool sees, %s, must begin with /, such as /data", yamlnode.Quote(s))
	}
	return s, nil
}
