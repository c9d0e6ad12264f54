//go:build integration

package postgres_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/catalog/postgres"
	"github.com/wasmtool/wasmtool/internal/testing/catalogtest"
	"github.com/wasmtool/wasmtool/internal/testing/pgtest"
)

// Values on which SQL, a locale or a collation would differ from the file.
var (
	words = []string{"İSTANBUL", "ıi", "INFO", "info", "ΟΔΟΣ", "οδος", "ÉCHEC", "échec", "echec", "Straße", "STRASSE", "ẞ", "ſpi\u212ae",
		"ǅ", "𐐀𐐨", "Привет", "100%", "a_b", "axb", `C:\tmp\`, `\%`, "it's", `"; --`, "$1", "%s", "{a,b}", "NULL", "\t", "😀", "\uFFFD"}
	services = []string{"", "orders", "Orders", "ORDERS", "ord%", "Işık", "işik", "ΟΔΟΣ", "οδος", `a"b,\`, "NULL", "listed", "LISTED"}
	orgs     = []string{"default", "default", "acme", "Acme", "é"}
	verdicts = []string{"", "known", "unknown", "spike", "KNOWN", " Spike\u00a0", " \t", "ſpİ\u212ae", "other"}
	rules    = []string{"", "oom", "OOM", "o_m"}
	idParts  = []string{"a", "B", "b", "_", "-", "é", "Z", "10", "9", " "}
	times    = []time.Time{{}, catalogtest.End, catalogtest.End.Add(time.Microsecond), catalogtest.End.Add(-time.Hour),
		time.Date(0, 6, 1, 0, 0, 0, 0, time.UTC), time.Date(1969, 12, 31, 23, 59, 59, 999_999_000, time.UTC)}
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// sometimes leaves most conditions out, so that queries match something.
func sometimes[T any](r *rand.Rand, choices ...T) (value T) {
	if r.IntN(3) == 0 {
		return pick(r, choices...)
	}
	return value
}

func awkwardPatterns(r *rand.Rand) []catalog.Pattern {
	var patterns []catalog.Pattern
	for range 400 {
		p := catalog.Pattern{
			ID: pick(r, idParts...) + pick(r, idParts...), Org: pick(r, orgs...),
			Template: pick(r, words...) + " " + pick(r, words...) + pick(r, words...),
			Service:  pick(r, services[:len(services)-1]...), Source: sometimes(r, words...),
			RuleName: pick(r, rules...), Verdict: pick(r, verdicts...), Tags: sometimes(r, words[:2], words[16:], []string{""}),
			Count: pick[int64](r, 0, 1, 1, 2, -1, 1<<53+1, math.MaxInt64), Baseline: pick(r, 0, r.Float64(), 1e-300),
			FirstSeen: pick(r, times...), LastSeen: pick(r, times...),
		}
		if !slices.ContainsFunc(patterns, func(q catalog.Pattern) bool { return q.ID == p.ID && q.Org == p.Org }) {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

func awkwardRequest(r *rand.Rand) (function string, request []byte) {
	const nul = "orders\x00"
	switch r.IntN(6) {
	case 0:
		return "get", must(json.Marshal(map[string]string{"id": pick(r, idParts...) + pick(r, append(idParts, nul)...)}))
	case 1:
		return "services", must(json.Marshal(map[string]string{"name": pick(r, append(services, "", nul, "absent")...)}))
	}
	word := []rune(pick(r, strings.ToUpper, strings.ToLower)(pick(r, words...)))
	return "search", catalogtest.Arguments(catalog.Query{
		Text:    pick(r, "", "", string(word), string(word[r.IntN(len(word)):]), pick(r, "%", "_", `\`, nul)),
		Service: sometimes(r, append(services, nul)...), RuleName: sometimes(r, append(rules, nul)...),
		Verdict: sometimes(r, "known", "unknown", "spike"),
		Since:   sometimes(r, pick(r, times...).Add(pick[time.Duration](r, -1, 0, 1, 999))),
		Order:   pick(r, catalog.CountDesc, catalog.FirstSeenDesc, catalog.LastSeenDesc), Limit: pick(r, 1, 3, 20, 100),
	})
}

// oneStatement fails a test if the host has to mend a page by asking again,
// which would hide a fault in the SQL.
type oneStatement struct {
	*postgres.Catalog
	t *testing.T
}

func (r oneStatement) Search(ctx context.Context, q catalog.Query) (catalog.Page, error) {
	if q.Limit == 0 {
		r.t.Errorf("the host asked again for %+v", q)
	}
	return r.Catalog.Search(ctx, q)
}

func TestIntegrationSameAnswersAsTheFile(t *testing.T) {
	server := pgtest.Start(t)
	for seed, locale := range []string{"", "LOCALE_PROVIDER icu ICU_LOCALE 'tr-TR'"} {
		r := rand.New(rand.NewPCG(uint64(seed), 6))
		path := writeCatalog(t, awkwardPatterns(r), `{"Orders":{"first_seen":"2026-02-01T00:00:00Z"},"ORDERS":null,
			"listed":{"org_id":"acme"},"LISTED":{"first_seen":"2020-01-01T00:00:00.000001Z"},"idle":{}}`)
		db := server.NewDatabase(t, locale)
		db.LoadFile(t, path)
		for _, setting := range []string{"DateStyle = 'German'", "TimeZone = 'Asia/Kolkata'", "extra_float_digits = -5", "client_encoding = 'LATIN1'"} {
			db.Exec(t, "ALTER DATABASE "+db.Name+" SET "+setting)
		}
		file, reader := must(catalog.Load(t.Context(), path)), oneStatement{open(t, db.URL), t}
		const rounds = 600
		hits := 0
		for range rounds {
			scope := catalog.Scope{Org: sometimes(r, append(orgs, "\x00")...)}
			scope.Services = sometimes(r, []string{}, []string{"\x00", "oRders"}, services[:1], services[4:], []string{pick(r, services...)})
			function, request := awkwardRequest(r)
			got, want := ask(t, reader, scope, function, string(request)), ask(t, file, scope, function, string(request))
			if got != want {
				t.Fatalf("locale %q, scope %+v, %s %s\n got %s\nwant %s", locale, scope, function, request, got, want)
			}
			if strings.Contains(got, "first_seen") {
				hits++
			}
		}
		if hits < rounds/4 {
			t.Errorf("only %d of %d requests found anything", hits, rounds)
		}
	}
}

func TestIntegrationEveryLetterFoldsAsInTheFile(t *testing.T) {
	var letters []rune
	for r := range unicode.MaxRune {
		if unicode.ToUpper(r) != r || unicode.ToLower(r) != r {
			letters = append(letters, r)
		}
	}
	db := pgtest.Start(t)
	db.Load(t, []catalog.Pattern{{ID: "a", Template: string(letters)}})
	reader := open(t, db.URL)
	for text, want := range map[string]int{strings.ToUpper(string(letters)): 1, strings.ToLower(string(letters)): 1, strings.Repeat("é", 32<<10): 0} {
		if page := must(reader.Search(t.Context(), catalog.Query{Text: text})); len(page.Patterns) != want {
			t.Errorf("%.20s: %d patterns, want %d", text, len(page.Patterns), want)
		}
	}
}

func TestIntegrationRowsBecomePatterns(t *testing.T) {
	db := pgtest.Start(t)
	db.Exec(t, `INSERT INTO vs_patterns VALUES
			('default', 'split', 'log', 'gone', NULL, '["x",null,1]', false), ('', 'edge', 'log', NULL, NULL, 'null', false),
			('default', 'metric', 'metric', 'a', NULL, '[]', false), ('default', 'deleted', 'log', 'b', NULL, '[]', true),
			('default', 'no logs', 'log', 'c', NULL, '[]', false);
		INSERT INTO vs_logs VALUES
			('default', 'split', 7, 'later', 'g', 'second', 2, 0.25, '2026-01-01Z', '2026-01-09Z'),
			('default', 'split', 2, 'lowest', 'f', 'first', 3, 0.5, '2026-01-02Z', '2026-01-03Z'),
			('other', 'split', 0, 'theirs', '', '', 100, 9, '2020-01-01Z', '2030-01-01Z'),
			('', 'edge', 0, '', NULL, NULL, 9223372036854775807, 'NaN', '-infinity', 'infinity'),
			('', 'edge', 1, '', NULL, NULL, 1, 0, '2026-01-01Z', '2026-01-01Z'),
			('default', 'metric', 0, '', '', '', 1, 0, now(), now()), ('default', 'deleted', 0, '', '', '', 1, 0, now(), now());
		INSERT INTO vs_services VALUES ('default', 'gone', '2020-01-01Z', true), ('default', 'd', '2020-01-01Z', true)`)
	file := must(catalog.Load(t.Context(), writeCatalog(t, []catalog.Pattern{
		{ID: "split", Template: "lowest", Service: "gone", Source: "f", RuleName: "first", Tags: []string{"x", "1"}, Count: 5, Baseline: 0.75,
			FirstSeen: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), LastSeen: time.Date(2026, 1, 9, 0, 0, 0, 0, time.UTC)},
		{ID: "edge", Count: math.MaxInt64, FirstSeen: time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC), LastSeen: time.Date(9999, 12, 31, 23, 59, 59, 999_999_000, time.UTC)},
	}, "{}")))
	reader := oneStatement{open(t, db.URL), t}
	for _, line := range []string{
		`search {}`, `search {"query":"lowest","limit":1}`, `search {"query":"later","limit":1}`, `search {"rule_name":"second","limit":1}`,
		`search {"since":"2026-01-05T00:00:00Z","rule_name":"first"}`, `get {"id":"split"}`, `get {"id":"no logs"}`, `services {}`,
	} {
		function, request, _ := strings.Cut(line, " ")
		scope := catalog.Scope{Org: catalog.DefaultOrg}
		if got, want := ask(t, reader, scope, function, request), ask(t, file, scope, function, request); got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

func writeCatalog(t *testing.T, patterns []catalog.Pattern, services string) string {
	var doc bytes.Buffer
	if err := catalogtest.Write(&doc, slices.Values(patterns)); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "patterns.json")
	if err := os.WriteFile(path, fmt.Appendf(nil, `{"services":%s,%s`, services, doc.Bytes()[1:]), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func ask(t *testing.T, r catalog.Reader, scope catalog.Scope, function, request string) string {
	t.Helper()
	reply, err := catalog.Functions(r, scope)["catalog."+function](t.Context(), &capability.Call{}, []byte(request))
	if err != nil {
		t.Fatalf("scope %+v, %s %s: %v", scope, function, request, errors.Join(err, errors.Unwrap(err)))
	}
	return string(reply)
}

func open(t *testing.T, url string) *postgres.Catalog {
	t.Helper()
	reader, err := postgres.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = reader.Close() })
	return reader
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
