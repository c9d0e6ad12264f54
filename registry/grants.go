package registry

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/rule"
)

const howToWireCatalog = "wire one with --catalog FILE, the config's catalog key or Options.Catalog"

// functions joins all the host functions of the grants into one set.
func (g *Grants) functions(reader catalog.Reader) (capability.Set, error) {
	all := g.catalogFunctions(reader)
	if len(g.Tools) > 0 {
		maps.Copy(all, toolFunctions())
	}
	for _, set := range g.Functions {
		for name, fn := range set {
			switch {
			case strings.HasPrefix(name, "catalog."):
				return nil, fmt.Errorf("the host function %q cannot be supplied; set Grants.Catalog and Options.Catalog", name)
			case fn == nil:
				return nil, fmt.Errorf("the host function %q is nil", name)
			case all[name] != nil:
				return nil, fmt.Errorf("the host function %q is granted twice; keep one", name)
			}
			all[name] = fn
		}
	}
	return all, nil
}

// cannedCatalog answers the catalog's host functions itself, as a case file does.
type cannedCatalog interface {
	CannedFunctions(rule.Internal) capability.Set
}

func (g *Grants) catalogFunctions(reader catalog.Reader) capability.Set {
	if g.Catalog == nil {
		return capability.Set{}
	}
	if canned, ok := reader.(cannedCatalog); ok {
		return canned.CannedFunctions(rule.Internal{})
	}
	functions := catalog.Functions
	if g.CatalogPerTenant {
		functions = catalog.TenantFunctions
	}
	set := functions(reader, *g.Catalog)
	if reader == nil {
		for name := range set {
			set[name] = func(context.Context, *capability.Call, []byte) ([]byte, error) {
				return nil, abi.Errorf(abi.Denied, "%s is granted, but there is no catalog; %s", name, howToWireCatalog)
			}
		}
	}
	return set
}
