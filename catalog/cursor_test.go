package catalog_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/testing/catalogtest"
)

func field(t *testing.T, reply, name string) string {
	t.Helper()
	var fields map[string]any
	if err := json.Unmarshal([]byte(reply), &fields); err != nil {
		t.Fatal(err)
	}
	value, _ := fields[name].(string)
	return value
}

func TestPagesJoinUp(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	patterns := catalogtest.TiedPatterns(random, 300)
	readers := readersOver(indexOf(t, patterns))
	built, err := catalog.NewIndex(t.Context(), patterns, nil)
	if err != nil {
		t.Fatal(err)
	}
	readers["built"] = built
	for name, reader := range readers {
		t.Run(name, func(t *testing.T) { catalogtest.CheckPages(t, random, patterns, asker(t, reader), 60) })
	}
}

func TestACursorOutlivesItsCatalog(t *testing.T) {
	before := load(t, `[{"id":"a","count":9},{"id":"b","count":5},{"id":"c","count":5},{"id":"d","count":1}]`)
	after := load(t, `[{"id":"new","count":7},{"id":"a","count":9},{"id":"c","count":5},{"id":"d","count":1}]`)
	cursor := field(t, ask(t, before, everything, "search", `{"limit":2}`), "next_cursor")
	for _, reader := range readersOver(after) {
		ids, _ := searchIDs(t, reader, everything, `{"cursor":"`+cursor+`"}`)
		equal(t, ids, "c d")
	}
}

func TestASpanIsTheSameOnEveryPage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := canned{patterns: []catalog.Pattern{{ID: "a", LastSeen: time.Now()}, {ID: "b", LastSeen: time.Now().Add(-59 * time.Minute)}}}
		cursor := field(t, ask(t, store, everything, "search", `{"since":"1h","limit":1}`), "next_cursor")
		time.Sleep(10 * time.Minute)
		ids, total := searchIDs(t, store, everything, `{"since":"1h","cursor":"`+cursor+`"}`)
		equal(t, fmt.Sprint(ids, total), "b2")
	})
}

func TestForeignCursorsAreRefused(t *testing.T) {
	index := load(t, `[{"id":"a","service":"s"},{"id":"b","service":"t"}]`)
	ours := field(t, ask(t, index, everything, "search", `{"limit":1}`), "next_cursor")
	services := field(t, ask(t, index, everything, "list_services", `{"limit":1}`), "next_cursor")
	lines := []string{`search {"cursor":"` + services + `"}`, `list_services {"cursor":"` + ours + `"}`, `list_services {"query":"t","cursor":"` + services + `"}`}
	for _, cursor := range []string{"2", "page two", ours[:len(ours)-4], ours + "AAAA", "B" + ours[1:], strings.ToLower(ours)} {
		lines = append(lines, `search {"cursor":"`+cursor+`"}`)
	}
	for _, other := range []string{`"query":"a"`, `"service":"s"`, `"verdict":"known"`, `"rule_name":"r"`, `"tag":"t"`,
		`"since":"1h"`, `"until":"1h"`, `"first_seen_since":"1h"`, `"order_by":"last_seen_desc"`} {
		lines = append(lines, `search {`+other+`,"cursor":"`+ours+`"}`)
	}
	for _, line := range lines {
		function, request, _ := strings.Cut(line, " ")
		_, err := catalog.Functions(index, everything)["catalog."+function](t.Context(), &capability.Call{}, []byte(request))
		if !errors.Is(err, abi.InvalidInput) || !strings.Contains(err.Error(), "cursor: ") {
			t.Errorf("%s: got %v", line, err)
		}
	}
}
