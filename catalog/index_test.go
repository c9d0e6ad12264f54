package catalog_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/testing/catalogtest"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func awkwardText(random *rand.Rand, pieces int) string {
	var text strings.Builder
	for range pieces {
		text.WriteString(pick(random, " ", " ", " ", "a", "A", "b", "ab", "<*>", "Σ", "ς", "K", "k", "Ⱥ", "日", "\t", "\x00", `"`))
	}
	return text.String()
}

// awkwardPatterns have many ties, runs of spaces, long templates, ids with
// common prefixes, and letters whose cases differ in length.
func awkwardPatterns(random *rand.Rand, n int) []catalog.Pattern {
	someTime := func() time.Time {
		return pick(random, time.Time{}, catalogtest.End, catalogtest.End.Add(time.Duration(random.IntN(9)-4)*time.Second/2))
	}
	patterns := make([]catalog.Pattern, n)
	for i, number := range random.Perm(n) {
		patterns[i] = catalog.Pattern{
			ID:       []string{"p", "a long common prefix ", strings.Repeat("x", 300)}[number/2%3] + fmt.Sprint(number/2),
			Org:      []string{catalog.DefaultOrg, "acme"}[number%2],
			Template: awkwardText(random, random.IntN(pick(random, 3, 20, 20, 400))),
			Service:  pick(random, "", "orders", "Orders", "auth", fmt.Sprint("s", random.IntN(50))),
			RuleName: pick(random, "", "error", "Error"), Verdict: pick(random, "", "known", "unknown", "spike"),
			Count: pick(random, 0, 1, -1, 1<<53+1, random.Int64()), FirstSeen: someTime(), LastSeen: someTime(),
		}
	}
	return patterns
}

func randomQuery(random *rand.Rand, patterns []catalog.Pattern) catalog.Query {
	p := pick(random, patterns...)
	sometimes := func(value string) string { return pick(random, "", "", "", "", value) }
	letters := []rune(pick(random, p.Template, strings.ToUpper(p.Template)))
	letters = letters[random.IntN(len(letters)+1):]
	excerpt := string(letters[:min(len(letters), pick(random, 1, 2, 3, 6, 12, 40))])
	return catalog.Query{
		Scope: catalog.Scope{
			Org:      sometimes(pick(random, p.Org, p.Org, "nobody")),
			Services: pick(random, nil, nil, nil, nil, []string{"ORDERS", "s1", p.Service}),
		},
		Text:    pick(random, "", excerpt, excerpt, excerpt, awkwardText(random, 1+random.IntN(5))),
		Service: sometimes(strings.ToUpper(p.Service)), Verdict: sometimes(p.Verdict), RuleName: sometimes(p.RuleName),
		Since: pick(random, time.Time{}, time.Time{}, p.LastSeen),
		Order: pick(random, "", catalog.CountDesc, catalog.LastSeenDesc, catalog.FirstSeenDesc),
		Limit: pick(random, 1, 20, 100),
	}
}

func TestIndexAgreesWithScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	catalogs := [][]catalog.Pattern{slices.Collect(catalogtest.Patterns(3, 1200))}
	for _, size := range []int{1, 2, 63, 64, 65, 256, 257, 700} {
		catalogs = append(catalogs, awkwardPatterns(random, size))
	}
	for _, patterns := range catalogs {
		index := indexOf(t, patterns)
		for range 120 {
			q := randomQuery(random, patterns)
			want, missing := catalogtest.Scan(patterns, q)
			got, err := index.Search(t.Context(), q)
			for _, total := range got.Totals {
				missing -= total.Count
			}
			if err != nil || missing != 0 || len(got.Patterns)+len(want) > 0 && !reflect.DeepEqual(got.Patterns, want) {
				t.Fatalf("%d patterns, query %#v: error %v, total short by %d\n got %v\nwant %v", len(patterns), q, err, missing, got.Patterns, want)
			}
		}
	}
}

func TestEveryReaderGivesTheSameReplies(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	patterns := awkwardPatterns(random, 150)
	index := indexOf(t, patterns)
	for range 100 {
		q := randomQuery(random, patterns)
		request := string(catalogtest.Arguments(q))
		want := ask(t, index, q.Scope, "search", request)
		for name, reader := range readersOver(index) {
			if got := ask(t, reader, q.Scope, "search", request); got != want {
				t.Fatalf("%s, %s in %+v:\n got %s\nwant %s", name, request, q.Scope, got, want)
			}
		}
	}
}

func TestLetterCase(t *testing.T) {
	index := load(t, `[{"id":"fr","template":"Échec"},{"id":"el","template":"οδος"},{"id":"tr","template":"İzmir"},
		{"id":"ru","template":"ОШИБКА","service":"Ключ"},{"id":"sql","template":"100% _","verdict":" Spike "}]`)
	for request, want := range map[string]string{
		`{"query":"éCH"}`: "fr", `{"query":"ΟΔΟΣ"}`: "el", `{"query":"izmir"}`: "tr", `{"query":"ошиб"}`: "ru",
		`{"service":"кЛЮЧ"}`: "ru", `{"query":"%"}`: "sql", `{"query":".*"}`: "", `{"query":"echec"}`: "",
		`{"verdict":"spike"}`: "sql",
	} {
		got, _ := searchIDs(t, index, catalog.Scope{}, request)
		equal(t, got, want)
	}
}

func TestFuelIsRepeatableAndFollowsTheWork(t *testing.T) {
	patterns := slices.Collect(catalogtest.Patterns(1, 3000))
	fuel := func(index *catalog.Index, request string) int64 {
		call := &capability.Call{}
		if _, err := catalog.Functions(index, catalog.Scope{})["catalog.search"](t.Context(), call, []byte(request)); err != nil {
			t.Error(err)
		}
		return call.Charged()
	}
	first, second := indexOf(t, patterns), indexOf(t, patterns)
	var callers sync.WaitGroup
	for _, s := range catalogtest.Searches() {
		callers.Go(func() {
			request := string(catalogtest.Arguments(s.Query))
			want := fuel(first, request)
			equal(t, fuel(second, request), want)
			equal(t, fuel(second, request), want)
		})
	}
	testenv.Await(t, callers.Wait)
	absent, common := fuel(first, `{"query":"segfault"}`), fuel(first, `{"query":"connection"}`)
	if absent <= 0 || common <= absent || common > 20*int64(len(patterns)) {
		t.Errorf("an absent word cost %d and a common one %d; want more for the latter, but far less than a scan", absent, common)
	}
}

func TestNewIndexRefusesARepeatedID(t *testing.T) {
	_, err := catalog.NewIndex(t.Context(), []catalog.Pattern{{ID: "a"}, {ID: "a", Org: catalog.DefaultOrg}}, nil)
	equal(t, fmt.Sprint(err), `catalog: pattern "a" is repeated; an id may occur once in an organisation`)
}
