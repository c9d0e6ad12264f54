package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/catalogquery"
)

// scopeFilter is a Scope made ready for many questions.
type scopeFilter struct {
	org      string
	services map[string]bool // by folded name; nil allows all
}

func newScopeFilter(scope Scope) scopeFilter {
	f := scopeFilter{org: scope.Org}
	if scope.Services != nil {
		f.services = make(map[string]bool, len(scope.Services))
		for _, name := range scope.Services {
			f.services[Fold(name)] = true
		}
	}
	return f
}

func (f scopeFilter) allows(org, service string) bool {
	return (f.org == "" || f.org == orgOrDefault(org)) && (f.services == nil || f.services[Fold(service)])
}

// view is the part of a Reader that one grant shows. It does not rely on the
// Reader to keep to the scope, and changes nothing that the Reader returns.
type view struct {
	reader  Reader
	scope   Scope
	visible scopeFilter

	// At most one of these is set, to the reader in its own type.
	index    *Index
	database database
	// asOf is when the index was read from a database, or else zero.
	asOf time.Time
}

// results is one page of a search.
type results struct {
	patterns []Pattern
	total    int  // on all pages
	more     bool // on later pages
}

// search returns a page of up to q.Limit patterns, which must be above 0.
func (v *view) search(ctx context.Context, call *capability.Call, q Query, extras catalogquery.Extras) (found results, err error) {
	q.Scope = v.scope
	limit := q.Limit
	if extras.After != nil {
		q.Limit++ // the total cannot tell whether more follow a later page
	}
	switch {
	case v.index != nil:
		s := v.index.beginSearch(ctx)
		defer s.end()
		found.patterns, found.total, err = s.run(q, extras)
		call.Charge(s.work)
	case extras == catalogquery.Extras{}:
		found.patterns, found.total, err = v.searchReader(ctx, call, q)
	case v.database != nil:
		found.patterns, found.total, err = v.selectRows(ctx, call, q, extras)
	default:
		found.patterns, found.total, err = v.searchAll(ctx, call, q, extras)
	}
	found.more = len(found.patterns) > limit || extras.After == nil && found.total > limit
	found.patterns = found.patterns[:min(limit, len(found.patterns))]
	return found, err
}

func (o Order) compare(a, b Pattern) int {
	var first int
	switch o {
	case LastSeenDesc:
		first = b.LastSeen.Compare(a.LastSeen)
	case FirstSeenDesc:
		first = b.FirstSeen.Compare(a.FirstSeen)
	default:
		first = cmp.Compare(b.Count, a.Count)
	}
	return cmp.Or(first, strings.Compare(a.ID, b.ID), strings.Compare(orgOrDefault(a.Org), orgOrDefault(b.Org)))
}

// get returns nil for a miss. Where several visible organisations have the id,
// the default one answers, or else the first by name.
func (v *view) get(ctx context.Context, id string) (*Pattern, error) {
	patterns, err := v.reader.Get(ctx, v.scope, id)
	if err != nil {
		return nil, err
	}
	var best *Pattern
	for i := range patterns {
		switch p := &patterns[i]; {
		case p.ID != id || !v.visible.allows(p.Org, p.Service):
		case orgOrDefault(p.Org) == DefaultOrg:
			return p, nil
		case best == nil || p.Org < best.Org:
			best = p
		}
	}
	return best, nil
}

// services joins the visible entries whose names differ only in letter case,
// since a search cannot tell them apart either.
func (v *view) services(ctx context.Context, name string) ([]Service, error) {
	entries, err := v.reader.Services(ctx, v.scope, name)
	if err != nil {
		return nil, err
	}
	wanted, byName := Fold(name), map[string]Service{}
	entries = slices.SortedFunc(slices.Values(entries), func(a, b Service) int { // merging depends on the order
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(orgOrDefault(a.Org), orgOrDefault(b.Org)))
	})
	for _, entry := range entries {
		key := Fold(entry.Name)
		if key == "" || wanted != "" && key != wanted || !v.visible.allows(entry.Org, key) {
			continue
		}
		if earlier, ok := byName[key]; ok {
			entry = mergeServices(earlier, entry)
		}
		byName[key] = entry
	}
	services := make([]Service, 0, len(byName))
	for _, key := range slices.Sorted(maps.Keys(byName)) {
		services = append(services, byName[key])
	}
	return services, ctx.Err()
}

// mergeServices adds up two entries for one service. What is listed goes before
// what is only inferred from patterns.
func mergeServices(a, b Service) Service {
	if b.Listed && !a.Listed {
		a, b = b, a
	}
	a.PatternCount += b.PatternCount
	if a.Listed == b.Listed {
		a.Name = min(a.Name, b.Name)
	}
	if a.Listed == b.Listed || a.FirstSeen.IsZero() {
		a.FirstSeen = earliest(a.FirstSeen, b.FirstSeen)
	}
	return a
}

// earliest passes over a time that is not known.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
