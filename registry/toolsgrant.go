package registry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/wasmtool/wasmtool/internal/rule"
)

// toolsGrant is [Grants.Tools], parsed. It holds names and no tools, since the
// tool that has it may be shared by registries whose other tools differ.
type toolsGrant struct {
	holder   string // the tool that has it
	patterns []toolPattern
}

// toolPattern is one entry of a grant. Both parts may hold a *.
type toolPattern struct{ tool, operation string }

func newToolsGrant(holder string, entries []string) toolsGrant {
	g := toolsGrant{holder: holder}
	for _, entry := range entries {
		tool, operation, named := strings.Cut(entry, ".")
		if !named {
			operation = "*"
		}
		g.patterns = append(g.patterns, toolPattern{tool, operation})
	}
	return g
}

// names reports whether a pattern is about that tool.
func (g toolsGrant) names(p toolPattern, tool string) bool {
	return p.tool == tool || tool != g.holder && matches(p.tool, tool)
}

// allows reports whether the holder may call that operation.
func (g toolsGrant) allows(tool, operation string) bool {
	return slices.ContainsFunc(g.patterns, func(p toolPattern) bool { return g.names(p, tool) && matches(p.operation, operation) })
}

// namesTool reports whether the holder may call some operation of that tool.
func (g toolsGrant) namesTool(tool string) bool {
	return slices.ContainsFunc(g.patterns, func(p toolPattern) bool { return g.names(p, tool) })
}

// toolsAmong returns the names of which the holder may call some operation.
func (g toolsGrant) toolsAmong(names []string) (granted []string) {
	for _, name := range names {
		if g.namesTool(name) {
			granted = append(granted, name)
		}
	}
	return granted
}

// matches reports whether name fits a pattern in which * stands for any text.
// Unlike in path.Match, no other character is special, since a name may hold any.
func matches(pattern, name string) bool {
	part, pattern, starred := strings.Cut(pattern, "*")
	name, found := strings.CutPrefix(name, part)
	if !starred {
		return found && name == ""
	}
	for found {
		if part, pattern, starred = strings.Cut(pattern, "*"); !starred {
			return strings.HasSuffix(name, part)
		}
		_, name, found = strings.Cut(name, part)
	}
	return false
}

// checkToolPattern refuses an entry of a grant that can only be a mistake.
func (o *Options) checkToolPattern(entry string) error {
	tool, operation, named := strings.Cut(entry, ".")
	_, configured := o.Tools[tool]
	switch {
	case tool == "" || named && operation == "":
		return fmt.Errorf("%s is not TOOL or TOOL.OPERATION, such as catalog or notes.get", quote(entry))
	case named && tool+"." == usesPrefix && !configured:
		return fmt.Errorf("%s begins with %q; write %s", quote(entry), usesPrefix, quote(operation))
	case strings.Contains(tool, "*"):
		return nil
	}
	return o.checkKnown(tool)
}

func (o *Options) checkKnown(tool string) error {
	switch _, configured := o.Tools[tool]; {
	case tool == rule.CatalogTool && o.Catalog == nil:
		return errors.New(`the tool "catalog" needs a catalog; ` + howToWireCatalog)
	case configured || rule.IsBuiltIn(tool):
		return nil
	}
	return fmt.Errorf("there is no tool %s%s", quote(tool), alternatives(tool, slices.Sorted(maps.Keys(o.allTools()))))
}

// walkGrants visits each tool that t may call, then each that those may call, and so on.
func (r *Registry) walkGrants(t *tool, visit func(caller, called *tool)) {
	if len(t.grant.patterns) == 0 {
		return
	}
	callers := []*tool{t}
	for n := 0; n < len(callers); n++ {
		for _, name := range callers[n].grant.toolsAmong(r.allNames) {
			called := r.tools[name]
			visit(callers[n], called)
			if len(called.grant.patterns) > 0 && !slices.Contains(callers, called) {
				callers = append(callers, called)
			}
		}
	}
}

// preload loads, once, all the tools that t may come to call. Compiling can take
// longer than t's time limit, so it is done before that starts. A tool that does
// not load fails its own calls.
func (r *Registry) preload(ctx context.Context, t *tool, onEvent func(Event)) {
	if _, done := r.preloaded.Load(t); done {
		return
	}
	// The tools load side by side, but events belong on the caller's goroutine.
	var loading sync.WaitGroup
	events, seen := make(chan Event), map[*tool]bool{}
	r.walkGrants(t, func(_, called *tool) {
		if !seen[called] {
			seen[called] = true
			loading.Go(func() {
				if _, err := called.load(ctx, func(e Event) {
					if e.Kind != EventWarning || r.viewOf(ctx).roles == nil {
						events <- e
					}
				}); err != nil && ctx.Err() == nil && r.viewOf(ctx).showsTool(called.name) {
					events <- Event{Kind: EventWarning, Message: fmt.Sprintf("the tool %q may call %q, which does not load: %v", t.name, called.name, err)}
				}
			})
		}
	})
	go func() { loading.Wait(); close(events) }()
	compiling := false
	for e := range events {
		switch {
		case onEvent == nil:
		case e.Kind == EventCompile && !compiling:
			onEvent(e)
			compiling = true
		case e.Kind == EventWarning:
			onEvent(e)
		}
	}
	if compiling {
		onEvent(Event{Kind: EventCompiled})
	}
	if ctx.Err() == nil {
		r.preloaded.Store(t, true)
	}
}
