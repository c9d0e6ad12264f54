package catalog

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"github.com/wasmtool/wasmtool/internal/catalogquery"
)

// The work of each step of a search, roughly in machine instructions.
const (
	workPerByte    = 2   // of text searched
	workPerWord    = 4   // of a bitmap
	workPerMember  = 8   // of a list
	workPerTerm    = 100 // found in the dictionary
	workPerPattern = 200 // looked at
)

// search is the state of one query. It narrows the set of all patterns by each
// condition in turn. Its buffers are pooled.
type search struct {
	index *Index
	ctx   context.Context

	work, budget int64

	matches, other  bitmap // of patterns
	positions, next bitmap // of positions in the text index
	terms           []uint32
	folded          []byte
	buckets         [][]matchEntry
}

func (x *Index) beginSearch(ctx context.Context) *search {
	s, ok := x.searches.Get().(*search)
	if !ok {
		s = &search{index: x, matches: newBitmap(x.store.size), other: newBitmap(x.store.size)}
	}
	s.ctx, s.work = ctx, 0
	return s
}

func (s *search) end() {
	s.ctx = nil
	s.index.searches.Put(s)
}

func (s *search) charge(work int) { s.work += int64(work) }

// run leaves all matches in s.matches, and returns their number and one page.
func (s *search) run(q Query, extras catalogquery.Extras) (page []Pattern, total int, err error) {
	if err := s.ctx.Err(); err != nil || s.index.store.size == 0 {
		return nil, 0, err
	}
	s.keepLabels(q)
	s.keepTimes(q.Since, extras)
	if extras.Tag != "" {
		s.keepMembers(s.index.byTag()[extras.Tag])
	}
	if q.Text != "" {
		if err := s.keepText(appendFolded(nil, q.Text)); err != nil {
			return nil, 0, err
		}
	}
	total = s.matches.count()
	limit := total
	if q.Limit > 0 {
		limit = min(q.Limit, total)
	}
	page = make([]Pattern, 0, limit)
	for _, n := range s.first(q.Order, extras.After, limit, total) {
		page = append(page, s.index.store.pattern(n))
	}
	s.charge(len(s.matches)*workPerWord + limit*workPerPattern)
	return page, total, s.ctx.Err()
}

func (s *search) keepOther() {
	s.matches.intersect(s.other)
	s.charge(len(s.matches) * workPerWord)
}

func (s *search) keepLabels(q Query) {
	x := s.index
	s.matches.fill(x.store.size)
	if q.Scope.Services != nil {
		s.keepAny(&x.byService, q.Scope.Services...)
	}
	if q.Scope.Org != "" {
		s.keepAny(&x.byOrg, q.Scope.Org)
	}
	if q.Service != "" {
		s.keepAny(&x.byService, q.Service)
	}
	if q.Verdict != "" {
		s.keepAny(&x.byVerdict, q.Verdict)
	}
	if q.RuleName != "" {
		s.keepAny(&x.byRule, q.RuleName)
	}
}

func (s *search) keepAny(f *facet, values ...string) {
	clear(s.other)
	for _, value := range values {
		if key, ok := f.keys[f.normalise(value)]; ok {
			f.patterns.copyTo(s.other, key)
			s.charge(f.patterns.cost(key))
		}
	}
	s.keepOther()
}

func (s *search) keepMembers(patterns []uint32) {
	clear(s.other)
	for _, n := range patterns {
		s.other.add(n)
	}
	s.charge(len(patterns) * workPerMember)
	s.keepOther()
}

func (s *search) keepTimes(since time.Time, extras catalogquery.Extras) {
	// split cuts an order, newest first, where its times fall before t.
	split := func(order []uint32, seen func(*record) time.Time, t time.Time) (recent, older []uint32) {
		at := sort.Search(len(order), func(i int) bool { return seen(s.index.store.record(order[i])).Before(t) })
		return order[:at], order[at:]
	}
	o := &s.index.orders
	if !since.IsZero() {
		s.keepPart(split(o.byLastSeen, (*record).lastSeen, since))
	}
	if extras.Until != nil {
		recent, older := split(o.byLastSeen, (*record).lastSeen, *extras.Until)
		s.keepPart(older, recent)
	}
	if !extras.FirstSeenSince.IsZero() {
		s.keepPart(split(o.byFirstSeen, (*record).firstSeen, extras.FirstSeenSince))
	}
}

// keepPart takes all patterns in two lists, and walks only the shorter.
func (s *search) keepPart(kept, dropped []uint32) {
	if len(kept) <= len(dropped) {
		s.keepMembers(kept)
		return
	}
	for _, n := range dropped {
		s.matches.remove(n)
	}
	s.charge(len(dropped) * workPerMember)
}

// first returns up to limit of the total matches, from behind a position if there
// is one. It sorts a few; among many, a walk along the whole order meets enough
// of them sooner.
func (s *search) first(order Order, after *catalogquery.Position, limit, total int) []uint32 {
	if limit == 0 {
		return nil
	}
	sequence, key := s.index.orders.sequence(order)
	const sortWork = 4 * workPerPattern
	if int64(total)*sortWork < int64(len(sequence)/total)*int64(limit)*workPerMember {
		s.charge(total * sortWork)
		sequence = s.sorted(key)
	}
	if after != nil {
		sequence = sequence[sort.Search(len(sequence), func(i int) bool {
			s.charge(workPerPattern)
			return order.follows(s.index.store.pattern(sequence[i]), after)
		}):]
	}
	page := make([]uint32, 0, limit)
	for i, n := range sequence {
		if !s.matches.has(n) {
			continue
		}
		if page = append(page, n); len(page) == limit {
			s.charge(i * workPerMember)
			break
		}
	}
	return page
}

func (s *search) sorted(key sortKey) []uint32 {
	store := s.index.store
	return slices.SortedFunc(s.matches.all(), func(a, b uint32) int {
		majorA, minorA := key(store.record(a))
		majorB, minorB := key(store.record(b))
		if c := cmp.Or(cmp.Compare(majorB, majorA), cmp.Compare(minorB, minorA)); c != 0 {
			return c
		}
		return store.compareIdentity(a, b)
	})
}
