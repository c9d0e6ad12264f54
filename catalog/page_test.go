package catalog_test

import (
	"context"
	"slices"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/testing/catalogtest"
)

// sloppy is a store that changes the query before it searches, or the page after.
type sloppy struct {
	*catalog.Index
	before func(*catalog.Query)
	after  func(*catalog.Page)
}

func (r sloppy) Search(ctx context.Context, q catalog.Query) (catalog.Page, error) {
	if r.before != nil {
		r.before(&q)
	}
	page, err := r.Index.Search(ctx, q)
	if r.after != nil {
		r.after(&page)
	}
	return page, err
}

func TestSloppyPagesGiveTheRightReply(t *testing.T) {
	index := indexOf(t, slices.Collect(catalogtest.Patterns(1, 300)))
	for name, reader := range map[string]sloppy{
		"short page":     {before: func(q *catalog.Query) { q.Limit = min(q.Limit, 3) }},
		"long page":      {before: func(q *catalog.Query) { q.Limit *= 3 }},
		"no scope":       {before: func(q *catalog.Query) { q.Scope = everything }},
		"no text":        {before: func(q *catalog.Query) { q.Text = "" }},
		"no service":     {before: func(q *catalog.Query) { q.Service = "" }},
		"cut, no totals": {after: func(p *catalog.Page) { p.Totals = nil }},
		"each row twice": {after: func(p *catalog.Page) { p.Patterns = slices.Repeat(p.Patterns, 2) }},
		"a stranger's": {after: func(p *catalog.Page) {
			p.Patterns = append(p.Patterns, catalog.Pattern{ID: "x", Org: "other", Count: 1e9})
		}},
		"strangers' sums": {after: func(p *catalog.Page) { p.Totals = append(p.Totals, catalog.Total{Org: "other", Count: 7}) }},
	} {
		reader.Index = index
		t.Run(name, func(t *testing.T) {
			for _, scope := range []catalog.Scope{{Org: "default"}, {Org: "default", Services: []string{"orders", "auth"}}} {
				for _, request := range []string{`{}`, `{"limit":5}`, `{"limit":100}`, `{"query":"refused","limit":5}`, `{"service":"auth","limit":2}`} {
					equal(t, ask(t, reader, scope, "search", request), ask(t, index, scope, "search", request))
				}
			}
		})
	}
}

func TestAPageThatStaysShortIsAFailure(t *testing.T) {
	capped := sloppy{Index: indexOf(t, slices.Collect(catalogtest.Patterns(1, 30))), before: func(q *catalog.Query) { q.Limit = 3 }}
	_, err := catalog.Functions(capped, everything)["catalog.search"](t.Context(), &capability.Call{}, []byte(`{}`))
	equal(t, abi.CodeOf(err), abi.Unavailable)
	equal(t, ask(t, capped, everything, "search", `{"limit":3}`), ask(t, capped.Index, everything, "search", `{"limit":3}`))
}

func TestServicesMergeAlikeInAnyOrder(t *testing.T) {
	index := load(t, `{"patterns":[{"id":"1","service":"Mail","first_seen":"2026-01-01T00:00:00Z"}],
		"services":{"MAIL":null,"mail":{"first_seen":"2026-02-01T00:00:00Z"}}}`)
	equal(t, ask(t, indiscriminate{index}, everything, "services", `{}`), ask(t, index, everything, "services", `{}`))
}
