package catalogtest

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/wasmtool/wasmtool/catalog"
)

// Scan answers a query by reading every pattern and sorting the matches. It
// tries the cheap conditions first.
func Scan(patterns []catalog.Pattern, q catalog.Query) (page []catalog.Pattern, total int) {
	q.Text = catalog.Fold(q.Text)
	var matches []*catalog.Pattern
	for i := range patterns {
		if p := &patterns[i]; inScope(p, &q.Scope) && meets(p, &q) {
			matches = append(matches, p)
		}
	}
	slices.SortFunc(matches, func(a, b *catalog.Pattern) int { return compare(a, b, q.Order) })
	for _, p := range matches[:min(len(matches), cmp.Or(q.Limit, len(matches)))] {
		page = append(page, *p)
	}
	return page, len(matches)
}

func inScope(p *catalog.Pattern, scope *catalog.Scope) bool {
	return (scope.Org == "" || scope.Org == cmp.Or(p.Org, catalog.DefaultOrg)) &&
		(scope.Services == nil || slices.ContainsFunc(scope.Services, func(name string) bool {
			return strings.EqualFold(name, p.Service)
		}))
}

func meets(p *catalog.Pattern, q *catalog.Query) bool {
	return (q.RuleName == "" || q.RuleName == p.RuleName) &&
		(q.Verdict == "" || q.Verdict == cmp.Or(p.Verdict, "unknown")) &&
		(q.Service == "" || strings.EqualFold(q.Service, p.Service)) &&
		(q.Since.IsZero() || !p.LastSeen.Before(q.Since)) &&
		(q.Text == "" || strings.Contains(catalog.Fold(p.Template), q.Text))
}

func compare(a, b *catalog.Pattern, order catalog.Order) int {
	c := cmp.Compare(b.Count, a.Count)
	if order == catalog.LastSeenDesc {
		c = b.LastSeen.Compare(a.LastSeen)
	}
	if order == catalog.FirstSeenDesc {
		c = b.FirstSeen.Compare(a.FirstSeen)
	}
	if c != 0 {
		return c
	}
	if a.ID != b.ID {
		return strings.Compare(a.ID, b.ID)
	}
	return strings.Compare(cmp.Or(a.Org, catalog.DefaultOrg), cmp.Or(b.Org, catalog.DefaultOrg))
}

// Search is a query with a name for a benchmark's row.
type Search struct {
	Name  string
	Query catalog.Query
}

// Searches returns a mix of queries for a generated catalog: common, rare and
// absent words, short texts, phrases, and filters alone.
func Searches() []Search {
	searches := []Search{
		{"common word", catalog.Query{Text: "connection"}},
		{"rare word", catalog.Query{Text: Word(4_000)}},
		{"absent word", catalog.Query{Text: "segfault"}},
		{"one letter", catalog.Query{Text: "e"}},
		{"two letters", catalog.Query{Text: "er"}},
		{"punctuation", catalog.Query{Text: "<*>:<*>"}},
		{"phrase", catalog.Query{Text: "connection refused"}},
		{"long phrase", catalog.Query{Text: "timed out after <*> ms"}},
		{"word in a service", catalog.Query{Text: "failed", Service: "orders", Order: catalog.LastSeenDesc}},
		{"letters in a rare service", catalog.Query{Text: "in", Service: "checkout"}},
		{"no filter", catalog.Query{}},
		{"service", catalog.Query{Service: "payments"}},
		{"rule", catalog.Query{RuleName: "oom", Order: catalog.FirstSeenDesc}},
		{"recent spikes", catalog.Query{Verdict: "spike", Since: End.Add(-24 * time.Hour)}},
	}
	for i := range searches {
		searches[i].Query.Limit = 20
	}
	return searches
}

// Arguments returns a query, less its scope, as the arguments of pattern_search.
func Arguments(q catalog.Query) []byte {
	arguments, err := json.Marshal(struct {
		Scope    catalog.Scope `json:"-"`
		Text     string        `json:"query,omitempty"`
		Service  string        `json:"service,omitempty"`
		Verdict  string        `json:"verdict,omitempty"`
		RuleName string        `json:"rule_name,omitempty"`
		Since    time.Time     `json:"since,omitzero"`
		Order    catalog.Order `json:"order_by,omitempty"`
		Limit    int           `json:"limit,omitempty"`
	}(q))
	if err != nil {
		panic(err) // only a year that RFC 3339 cannot write
	}
	return arguments
}
