// Package catalog holds a read-only catalog of log patterns, and the host
// functions through which sandboxed tools query it.
//
// A [Pattern] is a family of log lines, such as "dial tcp <*>: connection
// refused", with how often and when it was seen. A catalog has three layers:
//
//   - A [Reader] stores patterns. [Load] and [Read] turn a catalog file into one
//     in memory, an [Index]. An embedder with a store of its own implements Reader.
//   - [Functions] turns a Reader into the host functions catalog.*, narrowed
//     to a [Scope].
//   - The built-in tool "catalog", a guest like any other, calls those functions.
//
// Most programs only pass a Reader to the registry as Options.Catalog, which
// sets up the other two. Nothing here can change a catalog.
// docs/reference/catalog.md describes the file and the tools.
package catalog

import (
	"cmp"
	"context"
	"strings"
	"time"
)

// DefaultOrg is the organisation of a pattern or service that names none.
const DefaultOrg = "default"

// Reader is a store of patterns. Its methods are called concurrently, and must
// return soon after their context ends.
//
// A Reader may return more than it was asked for, in any order: [Functions]
// filters, orders and cuts every result again. Applying the arguments saves
// work, but no grant depends on it. What a Reader must get right is the Org and
// the service of each value that it returns.
//
// For what a Query cannot express, such as a tag, a later page or a line to
// match, Functions asks for every pattern that may count, with a Limit of 0.
type Reader interface {
	// Search returns the patterns that match the query.
	Search(ctx context.Context, query Query) (Page, error)
	// Get returns the patterns with this id: at most one for each organisation.
	Get(ctx context.Context, scope Scope, id string) ([]Pattern, error)
	// Services returns the services of this name in any letter case, or all of
	// them if it is empty: one for each organisation and spelling.
	Services(ctx context.Context, scope Scope, name string) ([]Service, error)
}

// Pattern is a family of log lines that share a template. Org and ID together
// identify it.
type Pattern struct {
	// ID is unique within Org, and compared exactly.
	ID string
	// Org is the owning organisation; empty means DefaultOrg.
	Org string
	// Template is the text that the lines share, with <*> for what varies.
	Template string
	// Service is the name of the service that logs the lines.
	Service string
	// Source says where the lines were read, such as "file:orders".
	Source string
	// RuleName is the rule that picked the lines out.
	RuleName string
	// Verdict is "known", "unknown" or "spike". Empty counts as "unknown".
	// It is a stored label, not a measurement.
	Verdict string
	// Tags are free labels, in their stored order.
	Tags []string
	// Count is how many lines have fitted the template.
	Count int64
	// Baseline is the pattern's usual frequency: the file's baseline_frequency.
	Baseline float64
	// FirstSeen and LastSeen are zero if they are not known.
	FirstSeen time.Time
	LastSeen  time.Time
}

// Service is a source of patterns within one organisation.
type Service struct {
	// Name is spelt as the store has it, and compared through Fold.
	Name string
	// Org is the owning organisation; empty means DefaultOrg.
	Org string
	// Listed says that the store has an entry for the service itself. If only
	// patterns name it, FirstSeen is the earliest of theirs.
	Listed bool
	// FirstSeen is zero if it is not known.
	FirstSeen time.Time
	// PatternCount is how many patterns of Org name the service.
	PatternCount int
}

// Scope is the part of a catalog that a tool may see. The zero Scope is all of it.
type Scope struct {
	// Services, unless nil, are the only services visible, in any letter case.
	// An empty list that is not nil allows none.
	Services []string
	// Org, unless empty, is the only organisation visible.
	Org string
}

// Query selects the patterns that meet all of its conditions. A field that is
// left zero sets no condition.
type Query struct {
	// Scope is what the asking tool may see.
	Scope Scope
	// Text is a substring of the template, once both have been through Fold.
	Text string
	// Service is the whole name of a service, compared through Fold.
	Service string
	// Verdict is "known", "unknown" or "spike".
	Verdict string
	// RuleName is compared exactly.
	RuleName string
	// Since is the earliest LastSeen.
	Since time.Time
	// Order is CountDesc if empty.
	Order Order
	// Limit is how many patterns are wanted; 0 asks for all.
	Limit int
}

// Order is a sequence of patterns. Ties go by ID and then by organisation, both
// ascending and byte by byte.
type Order string

// The orders, spelt as in the order_by argument.
const (
	CountDesc     Order = "count_desc"
	LastSeenDesc  Order = "last_seen_desc"
	FirstSeenDesc Order = "first_seen_desc"
)

// Page is the result of a search.
type Page struct {
	// Patterns holds every match or, with Totals, at least the first
	// Query.Limit of them in the query's order.
	Patterns []Pattern
	// Totals counts all matches, those in Patterns included. It may be left
	// empty when Patterns holds them all.
	Totals []Total
}

// Total counts the matches in one service of one organisation. Counts are kept
// apart so that those outside a Scope can be told from the rest.
type Total struct {
	Org     string
	Service string
	Count   int
}

func orgOrDefault(org string) string { return cmp.Or(org, DefaultOrg) }

func verdictOrUnknown(verdict string) string {
	return Fold(cmp.Or(strings.TrimSpace(verdict), "unknown"))
}
