package reload

import (
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/internal/rule"
)

// maxLoggedTools keeps the line for a large config readable.
const maxLoggedTools = 50

// Log writes a line for what [Host.Watch] reported, and is to be called from its
// report. For a reload, it says which tools changed and how.
func (h *Host) Log(log *slog.Logger, refusal error) {
	switch {
	case refusal == nil:
		log.Info("reloaded", h.changes...)
	case errors.Is(refusal, config.ErrLockedOut):
		log.Error("a caller is locked out", "error", refusal.Error())
	default:
		log.Error("a change is refused, and the last good version stays", "error", refusal.Error())
	}
}

// changesSince says how g differs from old, as the attributes of a log record.
func (g *generation) changesSince(old *generation) (attributes []any) {
	now, before := g.toolNames(), old.toolNames()
	var added, removed, changed []string
	for _, name := range now {
		if _, existed := slices.BinarySearch(before, name); !existed {
			added = append(added, name)
		} else if how := g.toolChanges(old, name); how != nil {
			changed = append(changed, name+" ("+strings.Join(how, ", ")+")")
		}
	}
	for _, name := range before {
		if _, stays := slices.BinarySearch(now, name); !stays {
			removed = append(removed, name)
		}
	}
	for _, row := range []struct {
		key   string
		names []string
	}{{"added", added}, {"removed", removed}, {"changed", changed}, {"shared", g.sharedChanges(old)}} {
		if len(row.names) > maxLoggedTools {
			row.names = append(row.names[:maxLoggedTools], "and more")
		}
		if row.names != nil {
			attributes = append(attributes, row.key, strings.Join(row.names, ", "))
		}
	}
	return attributes
}

// toolNames lists the registry's tools in order, with those that it does not offer.
func (g *generation) toolNames() []string {
	names := g.registry.Tools()
	for name, spec := range g.setup.Options.Tools {
		if !spec.Hidden && !rule.IsBuiltIn(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (g *generation) toolChanges(old *generation, name string) (how []string) {
	if !g.sameModule(old, name) {
		how = append(how, "module")
	}
	if g.setup == old.setup {
		return how
	}
	how = append(how, g.setup.Differences(old.setup.Setup, name)...)
	if slices.ContainsFunc(g.setup.HTTPFiles(name), func(path string) bool {
		before, known := old.setup.configFiles[path]
		return known && !before.equal(g.setup.configFiles[path])
	}) {
		how = append(how, "secret or certificate file")
	}
	return how
}

// sharedChanges names what has changed for all tools.
func (g *generation) sharedChanges(old *generation) (what []string) {
	now, before := &g.setup.Options, &old.setup.Options
	if !g.sameCatalog(old) {
		what = append(what, "catalog")
	}
	if !slices.Equal(now.Offer, before.Offer) {
		what = append(what, "offer")
	}
	if !reflect.DeepEqual(now.Roles, before.Roles) {
		what = append(what, "roles")
	}
	if !reflect.DeepEqual(g.setup.Callers, old.setup.Callers) {
		what = append(what, "callers")
	}
	if now.Limits != before.Limits {
		what = append(what, "limits")
	}
	if !sameRuntime(now, before) {
		what = append(what, "budget or engine")
	}
	return what
}
