package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/wasmtool/wasmtool/internal/catalogquery"
)

// Index is a catalog in memory, made by [Load], [Read] or [NewIndex]. It never
// changes, and is safe for concurrent use.
type Index struct {
	store  *store
	orders orders
	text   *textIndex
	lines  matchIndex
	// byTag is built when a search first names a tag.
	byTag func() map[string][]uint32

	byOrg, byService, byVerdict, byRule facet

	// services is sorted by folded name.
	services []indexedService
	searches sync.Pool
}

var _ Reader = (*Index)(nil)

type indexedService struct {
	Service
	folded string
}

// Len returns the number of patterns.
func (x *Index) Len() int { return x.store.size }

// Search returns the first query.Limit matches in the query's order, and counts
// all of them in the page's Totals.
func (x *Index) Search(ctx context.Context, query Query) (Page, error) {
	s := x.beginSearch(ctx)
	defer s.end()
	patterns, total, err := s.run(query, catalogquery.Extras{})
	if err != nil {
		return Page{}, err
	}
	page := Page{Patterns: patterns}
	if total > 0 {
		for _, service := range tallyServices(x.store, s.matches) {
			page.Totals = append(page.Totals, Total{Org: service.Org, Service: service.Name, Count: service.PatternCount})
		}
	}
	return page, nil
}

// Get returns the patterns within scope that have this id: at most one for each
// organisation. A miss is no error.
func (x *Index) Get(ctx context.Context, scope Scope, id string) ([]Pattern, error) {
	byID, visible := x.orders.byID, newScopeFilter(scope)
	var patterns []Pattern
	i := sort.Search(len(byID), func(i int) bool { return x.store.id(byID[i]) >= id })
	for ; i < len(byID) && x.store.id(byID[i]) == id; i++ {
		if p := x.store.pattern(byID[i]); visible.allows(p.Org, p.Service) {
			patterns = append(patterns, p)
		}
	}
	return patterns, ctx.Err()
}

// Services returns the services within scope that have this name in any letter
// case, or all of them if it is empty.
func (x *Index) Services(ctx context.Context, scope Scope, name string) ([]Service, error) {
	folded, visible := Fold(name), newScopeFilter(scope)
	var services []Service
	first := sort.Search(len(x.services), func(i int) bool { return x.services[i].folded >= folded })
	for _, service := range x.services[first:] {
		if name != "" && service.folded != folded {
			break
		}
		if visible.allows(service.Org, service.folded) {
			services = append(services, service.Service)
		}
	}
	return services, ctx.Err()
}

func newIndex(ctx context.Context, s *store, listed []Service) (*Index, error) {
	s.seal()
	x := &Index{store: s, lines: matchIndex{ready: make(chan struct{})}, byTag: sync.OnceValue(s.indexTags)}
	var building sync.WaitGroup
	var textErr error
	building.Go(func() { x.text, textErr = buildTextIndex(ctx, s) })
	err := x.indexFields(ctx, listed)
	building.Wait()
	if err := cmp.Or(err, textErr); err != nil {
		return nil, err
	}
	return x, nil
}

func (x *Index) indexFields(ctx context.Context, listed []Service) (err error) {
	if x.orders, err = buildOrders(ctx, x.store); err != nil {
		return err
	}
	if err := x.refuseRepeatedID(); err != nil {
		return err
	}
	x.byOrg = newFacet(x.store, orgLabel, orgOrDefault)
	x.byService = newFacet(x.store, serviceLabel, Fold)
	x.byVerdict = newFacet(x.store, verdictLabel, verdictOrUnknown)
	x.byRule = newFacet(x.store, ruleLabel, func(rule string) string { return rule })
	x.indexServices(listed)
	return ctx.Err()
}

func (x *Index) refuseRepeatedID() error {
	for i := 1; i < len(x.orders.byID); i++ {
		a, b := x.orders.byID[i-1], x.orders.byID[i]
		if x.store.compareIdentity(a, b) != 0 {
			continue
		}
		const rule = "an id may occur once in an organisation"
		id, first, again := quote(x.store.id(a)), x.store.record(min(a, b)).line, x.store.record(max(a, b)).line
		if first == 0 { // not from a file
			return fmt.Errorf("pattern %s is repeated; %s", id, rule)
		}
		return fmt.Errorf("line %d: pattern %s is repeated, first on line %d; %s", again, id, first, rule)
	}
	return nil
}

func (x *Index) indexServices(listed []Service) {
	everything := newBitmap(x.store.size)
	everything.fill(x.store.size)
	for _, service := range slices.Concat(listed, tallyServices(x.store, everything)) {
		if service.Name != "" {
			x.services = append(x.services, indexedService{service, Fold(service.Name)})
		}
	}
	slices.SortFunc(x.services, func(a, b indexedService) int {
		return cmp.Or(strings.Compare(a.folded, b.folded), strings.Compare(a.Name, b.Name), strings.Compare(a.Org, b.Org))
	})
	merged := x.services[:0]
	for _, service := range x.services {
		if last := len(merged) - 1; last >= 0 && merged[last].Name == service.Name && merged[last].Org == service.Org {
			merged[last].Service = mergeServices(merged[last].Service, service.Service)
		} else {
			merged = append(merged, service)
		}
	}
	x.services = merged
}

// tallyServices groups patterns by organisation and service.
func tallyServices(s *store, patterns bitmap) []Service {
	var services []Service
	places := map[uint64]int{}
	for n := range patterns.all() {
		r := s.record(n)
		key := uint64(r.labels[orgLabel])<<32 | uint64(r.labels[serviceLabel])
		place, ok := places[key]
		if !ok {
			place, places[key] = len(services), len(services)
			services = append(services, Service{Name: s.label(n, serviceLabel), Org: s.label(n, orgLabel)})
		}
		services[place].PatternCount++
		services[place].FirstSeen = earliest(services[place].FirstSeen, r.firstSeen())
	}
	return services
}

func (s *store) indexTags() map[string][]uint32 {
	tagged := map[string][]uint32{}
	for n := range uint32(s.size) {
		for _, tag := range s.tags(n) {
			tagged[tag] = append(tagged[tag], n)
		}
	}
	return tagged
}

// facet finds the patterns that have one value of a label.
type facet struct {
	normalise func(string) string
	keys      map[string]uint32
	patterns  postings
}

func newFacet(s *store, which label, normalise func(string) string) facet {
	f := facet{normalise: normalise, keys: map[string]uint32{}}
	var counts []uint32
	keyOf, seen := make([]uint32, s.labels.len()), newBitmap(s.labels.len())
	for n := range uint32(s.size) {
		number := s.record(n).labels[which]
		if !seen.has(number) {
			seen.add(number)
			value := normalise(s.labelValue(number))
			if _, ok := f.keys[value]; !ok {
				f.keys[value] = uint32(len(counts))
				counts = append(counts, 0)
			}
			keyOf[number] = f.keys[value]
		}
		counts[keyOf[number]]++
	}
	f.patterns = newPostings(counts, s.size)
	for n := range uint32(s.size) {
		f.patterns.add(keyOf[s.record(n).labels[which]], n)
	}
	return f
}
