package catalog

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/catalogquery"
)

var errShortPage = errors.New("catalog: asked for every match, the Reader returned fewer than its Totals count")

// searchReader returns exactly min(total, q.Limit) patterns, which guests rely
// on, or all for a Limit of 0. If the Reader's page may lack some, it asks again
// for every match.
func (v *view) searchReader(ctx context.Context, call *capability.Call, q Query) (patterns []Pattern, total int, err error) {
	wanted := cmp.Or(q.Limit, math.MaxInt)
	for _, q.Limit = range slices.Compact([]int{q.Limit, 0}) {
		page, err := v.reader.Search(ctx, q)
		if err != nil {
			return nil, 0, err
		}
		received := distinct(page.Patterns)
		visible := slices.DeleteFunc(slices.Clone(received), func(p Pattern) bool { return !v.visible.allows(p.Org, p.Service) })
		matches, err := matching(ctx, call, visible, q)
		if err != nil {
			return nil, 0, err
		}
		inside, all := v.sum(page.Totals, q.Service)
		var complete bool
		if all <= len(received) {
			// Without totals, a page of just the size asked for may have been cut.
			total, complete = len(matches), all > 0 || q.Limit == 0 || len(page.Patterns) != q.Limit
		} else {
			// A Reader that returns what does not match has counted it too.
			total = max(inside, len(matches))
			complete = len(matches) == len(visible) && len(matches) >= min(total, wanted)
		}
		if complete {
			slices.SortFunc(matches, q.Order.compare)
			return matches[:min(wanted, len(matches))], total, nil
		}
	}
	return nil, 0, errShortPage
}

// searchAll asks the Reader for every match of q, and applies the extras itself.
func (v *view) searchAll(ctx context.Context, call *capability.Call, q Query, extras catalogquery.Extras) (patterns []Pattern, total int, err error) {
	q.Limit = 0
	patterns, _, err = v.searchReader(ctx, call, q)
	patterns = slices.DeleteFunc(patterns, func(p Pattern) bool {
		return extras.Until != nil && !p.LastSeen.Before(*extras.Until) ||
			!extras.FirstSeenSince.IsZero() && p.FirstSeen.Before(extras.FirstSeenSince) ||
			extras.Tag != "" && !slices.Contains(p.Tags, extras.Tag)
	})
	total = len(patterns)
	if extras.After != nil {
		patterns = slices.DeleteFunc(patterns, func(p Pattern) bool { return !q.Order.follows(p, extras.After) })
	}
	return patterns, total, err
}

// selectRows leaves the conditions to the database, but checks the scope again.
func (v *view) selectRows(ctx context.Context, call *capability.Call, q Query, extras catalogquery.Extras) (patterns []Pattern, total int, err error) {
	page, err := v.database.Select(ctx, q, extras)
	patterns = slices.DeleteFunc(page.Patterns, func(p Pattern) bool { return !v.visible.allows(p.Org, p.Service) })
	slices.SortFunc(patterns, q.Order.compare)
	call.Charge(int64(len(patterns)) * workPerPattern)
	total, _ = v.sum(page.Totals, q.Service)
	return patterns, total, err
}

// distinct returns a copy with each pattern once.
func distinct(patterns []Pattern) []Pattern {
	seen := make(map[[2]string]bool, len(patterns))
	return slices.DeleteFunc(slices.Clone(patterns), func(p Pattern) bool {
		identity := [2]string{orgOrDefault(p.Org), p.ID}
		repeated := seen[identity]
		seen[identity] = true
		return repeated
	})
}

// sum adds up the totals within the scope and the service asked for, and all of them.
func (v *view) sum(totals []Total, service string) (inside, all int) {
	service = Fold(service)
	for _, total := range totals {
		all += total.Count
		if v.visible.allows(total.Org, total.Service) && (service == "" || service == Fold(total.Service)) {
			inside += total.Count
		}
	}
	return inside, all
}

func matching(ctx context.Context, call *capability.Call, patterns []Pattern, q Query) ([]Pattern, error) {
	text, service := Fold(q.Text), Fold(q.Service)
	var matches []Pattern
	for _, p := range patterns {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		call.Charge(int64(templateWork(len(p.Template))))
		if (service == "" || service == Fold(p.Service)) &&
			(q.Verdict == "" || q.Verdict == verdictOrUnknown(p.Verdict)) &&
			(q.RuleName == "" || q.RuleName == p.RuleName) &&
			(q.Since.IsZero() || !p.LastSeen.Before(q.Since)) &&
			(text == "" || strings.Contains(Fold(p.Template), text)) {
			matches = append(matches, p)
		}
	}
	return matches, nil
}
