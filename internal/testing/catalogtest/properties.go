package catalogtest

import (
	"encoding/json"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/catalog"
)

// Ask calls one of the catalog's host functions, such as "search", over a store.
type Ask func(scope catalog.Scope, function, request string) (reply string)

type object = map[string]any

type reply struct {
	Total      int    `json:"total_matched"`
	NextCursor string `json:"next_cursor"`
	Patterns   []struct{ ID, Template string }
	Services   []struct{ Name string }
}

func (ask Ask) decoded(t testing.TB, scope catalog.Scope, function string, arguments object) (r reply, keys []string) {
	t.Helper()
	request, err := json.Marshal(arguments)
	if err := errors.Join(err, json.Unmarshal([]byte(ask(scope, function, string(request))), &r)); err != nil {
		t.Fatal(err)
	}
	for _, p := range r.Patterns {
		keys = append(keys, p.ID+" "+p.Template)
	}
	for _, s := range r.Services {
		keys = append(keys, catalog.Fold(s.Name))
	}
	return r, keys
}

func keysOf(patterns []catalog.Pattern) (keys []string) {
	for _, p := range patterns {
		keys = append(keys, p.ID+" "+p.Template)
	}
	return keys
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// TiedPatterns returns patterns in two organisations that share their ids, with
// many equal counts and times, and with short templates that overlap.
func TiedPatterns(random *rand.Rand, n int) []catalog.Pattern {
	patterns := slices.Collect(Patterns(random.Uint64(), n))
	for i := range patterns {
		p := &patterns[i]
		if i%2 == 1 {
			p.ID, p.Org, p.Template = patterns[i-1].ID, "acme", ""
			for range 1 + random.IntN(5) {
				p.Template += pick(random, "<*>", "<*>", " ", " ", "a", "ab", "aba", "ok", ":", " = ", "é", "日", "\t", "\u00a0", "%", `\`, "failed", "to connect")
			}
		}
		someTime := func() time.Time {
			return pick(random, time.Time{}, End, End.Add(time.Microsecond), End.Add(-time.Duration(random.IntN(9))*time.Hour))
		}
		p.Count, p.FirstSeen, p.LastSeen = pick(random, 0, 1, 1, -1, 1<<53+1, p.Count), someTime(), someTime()
		p.Tags = pick(random, nil, []string{"a"}, []string{"A", "ab"}, []string{"b", "a", "a"})
	}
	return patterns
}

func randomScope(random *rand.Rand) catalog.Scope {
	return catalog.Scope{
		Org:      pick(random, "", "", "acme", catalog.DefaultOrg),
		Services: pick(random, nil, nil, []string{"ORDERS", "gateway", "auth"}),
	}
}

// allPages follows the cursors, with another limit for each page.
func (ask Ask) allPages(t testing.TB, random *rand.Rand, scope catalog.Scope, function string, arguments object, want []string) (pages int) {
	t.Helper()
	var got []string
	for next := maps.Clone(arguments); ; pages++ {
		next["limit"] = pick(random, 1, 3, 7, 30, 100)
		page, keys := ask.decoded(t, scope, function, next)
		got, next["cursor"] = append(got, keys...), page.NextCursor
		if page.Total != len(want) || (page.NextCursor != "") != (len(got) < len(want)) || page.NextCursor != "" && len(keys) != next["limit"] {
			t.Fatalf("%s %v in %+v: after %d of %d, the page is %+v", function, next, scope, len(got), len(want), page)
		}
		if page.NextCursor == "" {
			break
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s %v in %+v:\n got %q\nwant %q", function, arguments, scope, got, want)
	}
	return pages
}

// CheckPages requires that the pages of random searches, and of the services,
// join up to what a scan of the patterns gives.
func CheckPages(t testing.TB, random *rand.Rand, patterns []catalog.Pattern, ask Ask, rounds int) {
	t.Helper()
	laterPages := 0
	for range rounds {
		q := catalog.Query{
			Scope: randomScope(random), Text: pick(random, "", "", "a", "failed"),
			Order: pick(random, catalog.CountDesc, catalog.LastSeenDesc, catalog.FirstSeenDesc),
		}
		arguments := object{"query": q.Text, "order_by": q.Order, "tag": pick(random, "", "", "a", "A")}
		bounds := map[string]time.Time{}
		for _, name := range []string{"until", "first_seen_since"} {
			if random.IntN(3) == 0 {
				bounds[name] = End.Add(pick(random, 0, 1, -1, time.Microsecond, -4*time.Hour))
				arguments[name] = bounds[name]
			}
		}
		want, _ := Scan(patterns, q)
		want = slices.DeleteFunc(want, func(p catalog.Pattern) bool {
			until, bounded := bounds["until"]
			tag, _ := arguments["tag"].(string)
			return bounded && !p.LastSeen.Before(until) || p.FirstSeen.Before(bounds["first_seen_since"]) || tag != "" && !slices.Contains(p.Tags, tag)
		})
		laterPages += ask.allPages(t, random, q.Scope, "search", arguments, keysOf(want))

		part, names := pick(random, "", "E", "in"), map[string]bool{}
		visible, _ := Scan(patterns, catalog.Query{Scope: q.Scope})
		for _, p := range visible {
			if strings.Contains(p.Service, catalog.Fold(part)) {
				names[p.Service] = true
			}
		}
		ask.allPages(t, random, q.Scope, "list_services", object{"query": part}, slices.Sorted(maps.Keys(names)))
	}
	if laterPages < rounds/2 {
		t.Errorf("%d searches had only %d later pages", rounds, laterPages)
	}
}

// CheckMatches requires that random lines get the patterns that a [Matcher] gives them.
func CheckMatches(t testing.TB, random *rand.Rand, patterns []catalog.Pattern, ask Ask, rounds int) {
	t.Helper()
	plain, hits := NewMatcher(patterns), 0
	for range rounds {
		p, other := pick(random, patterns...), pick(random, patterns...)
		line := pick(random, Line(random, p.Template), Line(random, other.Template+p.Template), strings.ReplaceAll(p.Template, "<*>", pick(random, "", "ab"))+"\n")
		q := catalog.Query{Scope: randomScope(random), Service: pick(random, "", "", "", strings.ToUpper(p.Service)), Limit: pick(random, 1, 3, 20)}
		_, got := ask.decoded(t, q.Scope, "match", object{"line": line, "service": q.Service, "limit": q.Limit})
		if want := keysOf(plain.Match(line, q)); !slices.Equal(got, want) {
			t.Fatalf("%q in %+v:\n got %q\nwant %q", line, q, got, want)
		}
		hits += min(len(got), 1)
	}
	if hits < rounds/3 {
		t.Errorf("only %d of %d lines matched anything", hits, rounds)
	}
}
