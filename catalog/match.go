package catalog

import (
	"cmp"
	"context"
	"slices"

	"github.com/wasmtool/wasmtool/capability"
)

// ranking tries templates on a line, and keeps the few that explain it best.
type ranking struct {
	line  *logLine
	limit int
	best  []ranked

	squeezed []byte
	work     int64
}

type ranked struct {
	fit
	pattern Pattern
}

// compare puts the better fit first.
func (f fit) compare(other fit) int {
	return cmp.Or(cmp.Compare(other.fixed, f.fixed), cmp.Compare(f.wildcards, other.wildcards))
}

// try reports whether a template fits well enough for its pattern to be added.
func (r *ranking) try(template string) (fit, bool) {
	r.squeezed = appendTemplate(r.squeezed[:0], template)
	r.work += int64(templateWork(len(template)) + len(r.line.text)/4)
	f, ok := r.line.try(r.squeezed)
	return f, ok && r.hasRoomFor(f)
}

func (r *ranking) hasRoomFor(f fit) bool {
	return len(r.best) < r.limit || f.compare(r.best[r.limit-1].fit) <= 0
}

func (r *ranking) add(f fit, p Pattern) {
	entry := ranked{f, p}
	at, _ := slices.BinarySearchFunc(r.best, entry, func(a, b ranked) int {
		return cmp.Or(a.compare(b.fit), CountDesc.compare(a.pattern, b.pattern))
	})
	r.best = slices.Insert(r.best, at, entry)
	r.best = r.best[:min(len(r.best), r.limit)]
}

// match returns the visible patterns whose templates the line fits, best first.
func (v *view) match(ctx context.Context, call *capability.Call, line *logLine, service string, limit int) ([]Pattern, error) {
	r := &ranking{line: line, limit: limit}
	defer func() { call.Charge(r.work) }()
	var err error
	if v.index != nil {
		err = v.index.match(ctx, r, v.visible, Fold(service))
	} else {
		err = v.matchEach(ctx, call, r, Query{Scope: v.scope, Service: service})
	}
	patterns := make([]Pattern, len(r.best))
	for i := range r.best {
		patterns[i] = r.best[i].pattern
	}
	return patterns, err
}

// matchEach is match for a store without an index: it tries every candidate.
func (v *view) matchEach(ctx context.Context, call *capability.Call, r *ranking, q Query) (err error) {
	var candidates []Pattern
	if v.database != nil {
		candidates, err = v.database.Candidates(ctx, q, string(r.line.text))
	} else {
		candidates, _, err = v.searchReader(ctx, call, q)
	}
	if err != nil {
		return err
	}
	for _, p := range candidates {
		if err := ctx.Err(); err != nil {
			return err
		}
		if f, ok := r.try(p.Template); ok && v.visible.allows(p.Org, p.Service) {
			r.add(f, p)
		}
	}
	return nil
}
