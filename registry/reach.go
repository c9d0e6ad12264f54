package registry

import (
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/capability"
)

// Reach is the most that a tool's grants let any of its operations do. Later
// releases may add fields.
type Reach struct {
	// Writes is false only if no call can change anything that outlasts it.
	Writes bool
	// OpenWorld is true if a call can reach other systems, over HTTP or through
	// the host's own code.
	OpenWorld bool
}

func reachOf(spec *ToolSpec, functions capability.Set) Reach {
	reach := Reach{Writes: spec.Stateful || slices.ContainsFunc(spec.Grants.Files, func(m Mount) bool { return m.Write })}
	for name := range functions {
		switch {
		case strings.HasPrefix(name, "catalog."), name == "kv.get", name == "kv.list":
		case strings.HasPrefix(name, "tools.") && len(spec.Grants.Tools) > 0: // see Registry.reachOf
		case strings.HasPrefix(name, "kv."):
			reach.Writes = true
		default:
			return Reach{Writes: true, OpenWorld: true}
		}
	}
	return reach
}

// reachOf adds to a tool's own reach that of all that it can call, at any depth.
func (r *Registry) reachOf(t *tool) Reach {
	reach := t.reach
	r.walkGrants(t, func(caller, called *tool) {
		reach.OpenWorld = reach.OpenWorld || called.reach.OpenWorld
		reach.Writes = reach.Writes || caller.grant.writes(called)
	})
	return reach
}

// writes reports whether the grant lets a call of that tool change anything.
func (g toolsGrant) writes(called *tool) bool {
	for name := range called.spec.Operations {
		if g.allows(called.name, name) && called.operationReach(name, called.reach).Writes {
			return true
		}
	}
	// Whatever the host has not described has the tool's reach.
	return called.reach.Writes && slices.ContainsFunc(g.patterns, func(p toolPattern) bool {
		_, described := called.spec.Operations[p.operation]
		return g.names(p, called.name) && !described
	})
}
