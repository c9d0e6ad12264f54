package catalog

import (
	"context"
	"time"

	"github.com/wasmtool/wasmtool/internal/catalogquery"
)

// database is what package postgres does beyond a Reader. For any other store
// the host asks for every pattern that may count, and does that work itself.
type database interface {
	// Copy returns the copy in memory and when it was read, or nil.
	Copy() (*Index, time.Time)
	// Select is Search with further conditions, all of which it applies.
	Select(ctx context.Context, q Query, extras catalogquery.Extras) (Page, error)
	// Candidates returns at least those matches of q that a squeezed line fits.
	Candidates(ctx context.Context, q Query, line string) ([]Pattern, error)
	// RuleNames returns the rules of the patterns in scope.
	RuleNames(ctx context.Context, scope Scope) ([]string, error)
}

// newView goes round the Reader interface only for this module's own stores. An
// embedder's type that embeds one may filter what it returns, so it is always asked.
func newView(r Reader, scope Scope) *view {
	v := &view{reader: r, scope: scope, visible: newScopeFilter(scope)}
	v.index, _ = r.(*Index)
	v.database, _ = catalogquery.DatabaseOf(r).(database)
	return v
}

// current returns the view for one request. Over a database that keeps a copy in
// memory, it reads that one copy throughout.
func (v *view) current() *view {
	if v.database != nil {
		if index, readAt := v.database.Copy(); index != nil {
			return &view{reader: index, index: index, asOf: readAt, scope: v.scope, visible: v.visible}
		}
	}
	return v
}
