package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/catalog/postgres"
	"github.com/wasmtool/wasmtool/internal/testing/catalogtest"
	"github.com/wasmtool/wasmtool/internal/testing/pgtest"
	"github.com/wasmtool/wasmtool/registry"
)

const questionPatterns = 100_000

// asking calls an operation of the catalog, whose output must hold want.
func asking(reg *registry.Registry, operation string, arguments []byte, want string) work {
	uses, wanted := "tool.catalog."+operation, []byte(want)
	return func() error {
		output, _, err := reg.CallJSON(background, uses, arguments)
		if err == nil && !bytes.Contains(output, wanted) {
			err = fmt.Errorf("%s gave %.200s, want %s", arguments, output, want)
		}
		return err
	}
}

// inRotation does the next piece of work each time, so that no answer stays in the processor's cache.
func inRotation(all []work) work {
	next := -1
	return func() error {
		next = (next + 1) % len(all)
		return all[next]()
	}
}

// sampleLines makes lines, with headers, of templates that have some text to them.
func sampleLines(patterns []catalog.Pattern) (lines []string) {
	const count, shortest = 500, 30
	random := rand.New(rand.NewPCG(catalogSeed, 1))
	for len(lines) < count {
		if template := patterns[random.IntN(len(patterns))].Template; len(template) >= shortest {
			lines = append(lines, catalogtest.Line(random, template))
		}
	}
	return lines
}

func matching(reg *registry.Registry, lines []string) work {
	var calls []work
	for _, line := range lines {
		calls = append(calls, asking(reg, "pattern_match", must(json.Marshal(map[string]string{"line": line})), `"found":true`))
	}
	return inRotation(calls)
}

func questionRows(s *suite) {
	patterns := slices.Collect(catalogtest.Patterns(catalogSeed, questionPatterns))
	reg := s.registry(registry.Options{Catalog: must(catalog.Load(background, s.catalogFile(questionPatterns)))})
	lines, plain := sampleLines(patterns), catalogtest.NewMatcher(patterns)
	var tries []work
	for _, line := range lines {
		tries = append(tries, func() error {
			if len(plain.Match(line, catalog.Query{Limit: 3})) == 0 {
				return fmt.Errorf("no template fits %q", line)
			}
			return nil
		})
	}
	f := race(matching(reg, lines), inRotation(tries))
	s.add(row{work: "pattern_match", beside: "Native, trying each template, split beforehand", ours: f[0], peer: f[1]})

	arguments := []byte(`{}`)
	for range 999 {
		output, _, err := reg.CallJSON(background, "tool.catalog.pattern_search", arguments)
		check(err)
		arguments = fmt.Appendf(nil, `{"cursor":%s}`, gjson.GetBytes(output, "data.next_cursor").Raw)
	}
	ordered, _ := catalogtest.Scan(patterns, catalog.Query{})
	f = race(asking(reg, "pattern_search", arguments, ordered[999*20].ID), asking(reg, "pattern_search", []byte(`{}`), ordered[0].ID))
	s.add(row{work: "The thousandth page", beside: "The first", ours: f[0], peer: f[1]})

	// The larger catalog begins with the smaller, so the same lines match in both.
	large := s.registry(registry.Options{Catalog: must(catalog.Load(background, s.catalogFile(1_000_000)))})
	f = race(matching(large, lines), matching(reg, lines))
	s.add(row{work: "pattern_match, 1,000,000 patterns", beside: "100,000", ours: f[0], peer: f[1]})
}

func databaseRows(s *suite) {
	patterns, test := slices.Collect(catalogtest.Patterns(catalogSeed, questionPatterns)), groupAsTest{suite: s}
	server := pgtest.Start(test)
	server.Load(test, patterns)
	over := func(url string) *registry.Registry {
		database := must(postgres.Open(background, url))
		s.afterGroup(database.Close)
		return s.registry(registry.Options{Catalog: database})
	}
	searching := func(reg *registry.Registry) work {
		var calls []work
		for _, search := range catalogtest.Searches() {
			_, total := catalogtest.Scan(patterns, search.Query)
			calls = append(calls, asking(reg, "pattern_search", catalogtest.Arguments(search.Query), fmt.Sprintf(`"total_matched":%d,`, total)))
		}
		return inRotation(calls)
	}
	refreshed, direct, lines := over(server.URL+"&refresh=10m"), over(server.URL), sampleLines(patterns)
	f := race(searching(refreshed), searching(direct), matching(refreshed, lines), matching(direct, lines))
	s.add(row{work: "pattern_search, with refresh", beside: "Without", ours: f[0], peer: f[1]})
	s.add(row{work: "pattern_match, with refresh", beside: "Without", ours: f[2], peer: f[3]})
}

// groupAsTest is as much of a test as pgtest needs. It ends with the group.
type groupAsTest struct {
	testing.TB
	suite *suite
}

func (groupAsTest) Helper()                           {}
func (groupAsTest) Context() context.Context          { return background }
func (groupAsTest) Fatal(args ...any)                 { log.Fatal(args...) }
func (groupAsTest) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }

func (g groupAsTest) Cleanup(cleanup func()) {
	g.suite.afterGroup(func() error {
		cleanup()
		return nil
	})
}
