// Package catalogquery holds the conditions of a catalog search that a
// catalog.Reader is never asked to apply. They are kept out of catalog.Query
// because a Reader that ignored one would return a wrong count, and nothing
// would show it. Only this module's own stores receive them.
package catalogquery

import "time"

// Extras narrows a catalog.Query. A field that is left zero sets no condition.
type Extras struct {
	// Until keeps the patterns last seen before it.
	Until *time.Time
	// FirstSeenSince is the earliest FirstSeen.
	FirstSeenSince time.Time
	// Tag is compared exactly.
	Tag string
	// After starts the page behind a position. It does not change the totals.
	After *Position
}

// Position is a place in an order of patterns. No pattern needs to be there.
type Position struct {
	// Count is the key of the order by count, and Time that of the others.
	Count int64
	Time  time.Time
	// ID and then Org break ties. Org is never empty.
	ID, Org string
}

// DatabaseOf returns what a catalog.Reader offers as a database, or nil if it is
// not one of this module's. Package postgres sets it as it is initialised, so
// that it need export nothing for package catalog, which cannot import it. The
// types are any because this package cannot import catalog either.
var DatabaseOf = func(reader any) any { return nil }
