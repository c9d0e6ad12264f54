package registry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
)

// Role says what the callers that have it may call, and how much. Its rate and its
// spend are counted for each caller apart. Where several of a caller's roles name an
// operation, the most generous rate and the most generous spend apply. Later releases
// may add fields.
type Role struct {
	// Tools lists tools and operations, as [Grants.Tools] does.
	Tools []string
	// Rate is unlimited if it is zero.
	Rate Rate
	// Spend is unlimited if it is zero.
	Spend Spend
}

// role is a [Role], parsed.
type role struct {
	name  string
	grant toolsGrant
	rate  Rate
	spend Spend
}

func newRoles(specs map[string]Role) map[string]*role {
	if specs == nil {
		return nil
	}
	roles := make(map[string]*role, len(specs))
	for name, spec := range specs {
		roles[name] = &role{name: name, grant: newToolsGrant("", spec.Tools), rate: spec.Rate, spend: spec.Spend}
	}
	return roles
}

func (o *Options) checkRoles() error {
	for _, name := range slices.Sorted(maps.Keys(o.Roles)) {
		if err := o.checkRole(o.Roles[name]); err != nil {
			return fmt.Errorf("role %s: %w", quote(name), err)
		}
	}
	return nil
}

func (o *Options) checkRole(r Role) error {
	if r.Rate != (Rate{}) && (r.Rate.Calls <= 0 || r.Rate.Per <= 0) {
		return errors.New("its rate needs both Calls and Per above 0")
	}
	if r.Spend != (Spend{}) && !(r.Spend.USD >= 0 && r.Spend.USD <= maxUSD && r.Spend.Per >= time.Second) {
		return fmt.Errorf("its spend needs USD from 0 to %.0f, and Per of a second or more", maxUSD)
	}
	for _, pattern := range r.Tools {
		if err := o.checkToolPattern(pattern); err != nil {
			return err
		}
	}
	return nil
}

// view is the part of a registry that a context's caller is shown. Every list and
// hint passes through one.
type view struct {
	roles map[string]*role // nil if it shows everything
	held  []string
}

// viewOf gives a context without a caller the host's own view, which is everything.
func (r *Registry) viewOf(ctx context.Context) view {
	if r.roles != nil {
		if caller, ok := capability.CallerFrom(ctx); ok {
			return view{roles: r.roles, held: caller.Roles}
		}
	}
	return view{}
}

func (v view) anyRole(test func(*role) bool) bool {
	return v.roles == nil || slices.ContainsFunc(v.held, func(name string) bool { return v.roles[name] != nil && test(v.roles[name]) })
}

func (v view) shows(tool, operation string) bool {
	return v.anyRole(func(r *role) bool { return r.grant.allows(tool, operation) })
}

func (v view) showsTool(tool string) bool {
	return v.anyRole(func(r *role) bool { return r.grant.namesTool(tool) })
}

func (v view) toolsAmong(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !v.showsTool(name) })
}

func (v view) operationsAmong(tool string, all []abi.Operation) []abi.Operation {
	return slices.DeleteFunc(slices.Clone(all), func(op abi.Operation) bool { return !v.shows(tool, op.Name) })
}

// Lists reports whether the roles of the context's caller let it see an operation,
// named as tool.<name>.<operation>. It is for a server that lists the operations once,
// without a caller, and shows each caller its part. If there are roles, it is false
// for a context with no caller. It loads no module.
func (r *Registry) Lists(ctx context.Context, uses string) bool {
	tool, operation, err := ParseUses(uses)
	caller, _ := capability.CallerFrom(ctx)
	return err == nil && view{roles: r.roles, held: caller.Roles}.shows(tool, operation)
}

// enforceRoles is the step that refuses what none of the caller's roles names. It
// answers alike whether or not that exists.
func enforceRoles(ctx context.Context, c *Call, next func(context.Context) error) error {
	tool, operation, err := ParseUses(c.Uses)
	if err != nil {
		return err
	}
	caller, known := capability.CallerFrom(ctx)
	if !known {
		return abi.Errorf(abi.Denied, "there are roles, so a call needs a caller; use a caller's token, --caller NAME or capability.WithCaller")
	}
	v := view{roles: c.registry.roles, held: caller.Roles}
	if !v.shows(tool, operation) {
		return abi.Errorf(abi.Denied, "no role of the caller %s allows %s%s", quote(caller.Name), quote(tool+"."+operation), c.permittedInstead(ctx, v, tool, operation))
	}
	return next(ctx)
}

// permittedInstead ends a refusal with what the caller may have meant.
func (c *Call) permittedInstead(ctx context.Context, v view, tool, operation string) string {
	names := c.callableTools(v)
	if !slices.Contains(names, tool) {
		return alternatives(tool, names)
	}
	m, err := c.registry.tools[tool].load(ctx, nil)
	if err != nil {
		return ""
	}
	return alternatives(operation, operationNames(v.operationsAmong(tool, m.offered)))
}

// callableTools names the tools that a hint to this call may mention.
func (c *Call) callableTools(v view) []string {
	if c.outer != nil {
		return v.toolsAmong(c.outer.tool.grant.toolsAmong(c.registry.allNames))
	}
	return v.toolsAmong(c.registry.names)
}

// mostGenerous returns the caller's role that allows the most of this call, by an amount
// for each second. It returns nil if one of them sets no limit.
func (c *Call) mostGenerous(caller capability.Caller, allowance func(*role) (perSecond float64, limited bool)) (best *role) {
	tool, operation, _ := ParseUses(c.Uses)
	most := -1.0
	for _, name := range caller.Roles {
		r := c.registry.roles[name]
		if r == nil || !r.grant.allows(tool, operation) {
			continue
		}
		amount, limited := allowance(r)
		if !limited {
			return nil
		}
		// Ties go by name, so that the order of a token's roles cannot choose a fresh count.
		if amount > most || amount == most && r.name < best.name {
			best, most = r, amount
		}
	}
	return best
}

func (o *Options) anyRole(test func(Role) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(o.Roles)), test)
}

// shortDuration writes 1h for 1h0m0s.
func shortDuration(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// roundedUp is a wait in whole seconds, after which a call will not be too early.
func roundedUp(wait time.Duration) string {
	return shortDuration((wait + time.Second - 1).Truncate(time.Second))
}
