package catalog_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/testing/catalogtest"
)

var everything catalog.Scope

func TestOnlyReadsExist(t *testing.T) {
	names := slices.Sorted(maps.Keys(catalog.Functions(load(t, "[]"), everything)))
	equal(t, strings.Join(names, " "), "catalog.get catalog.list_services catalog.match catalog.search catalog.services")
}

func TestRepliesHoldStoredValues(t *testing.T) {
	index := load(t, `[{"id":"a","template":"<*> \"é\ud83d\ude00\ud83d\"\\\n","service":"Orders","source":"f","rule_name":"r",
		"verdict":"spike","tags":["x",null,""],"count":9007199254740993,"baseline_frequency":0.0005,"samples":["secret"],"org_id":"o",
		"first_seen":"2026-01-02T09:00:00+07:00","last_seen":"2026-01-02T03:00:00.5Z"}, {"id":"b","verdict":""}]`)
	full := `{"id":"a","template":"<*> \"é😀` + "\uFFFD" + `\"\\\n","service":"Orders","source":"f","rule_name":"r","verdict":"spike","tags":["x",""],` +
		`"count":9007199254740993,"baseline":0.0005,"first_seen":"2026-01-02T02:00:00Z","last_seen":"2026-01-02T03:00:00.5Z"}`
	bare := `{"id":"b","template":"","count":0,"baseline":0,"first_seen":"0001-01-01T00:00:00Z","last_seen":"0001-01-01T00:00:00Z"}`
	equal(t, ask(t, index, everything, "search", `{}`), `{"total_matched":2,"patterns":[`+full+`,`+bare+`]}`)
	equal(t, ask(t, index, everything, "search", `{"verdict":"unknown"}`), `{"total_matched":1,"patterns":[`+bare+`]}`)
	equal(t, ask(t, index, everything, "search", `{"query":"secret"}`), `{"total_matched":0,"patterns":[]}`)
	equal(t, ask(t, index, everything, "get", `{"id":"a"}`), `{"found":true,"pattern":`+full+`}`)
	equal(t, ask(t, index, everything, "get", `{"id":"A"}`), `{"found":false}`)
}

func TestServices(t *testing.T) {
	index := load(t, `{"patterns":[
		{"id":"1","service":"orders","first_seen":"2026-01-01T00:00:00Z"}, {"id":"2","service":"ORDERS"}, {"id":"3"},
		{"id":"4","service":"Mail","first_seen":"2026-01-05T00:00:00Z"}, {"id":"5","service":"Mail","first_seen":"2026-01-04T00:00:00Z"},
		{"id":"6","service":"Mail"}, {"id":"7","service":"undated","first_seen":"2026-01-07T00:00:00Z"}],
		"services":{"Orders":{"first_seen":"2026-02-01T00:00:00Z"},"idle":{"first_seen":"2026-03-01T00:00:00Z"},"undated":null}}`)
	orders := `{"name":"Orders","first_seen":"2026-02-01T00:00:00Z","pattern_count":2}`
	for _, reader := range readersOver(index) {
		equal(t, ask(t, reader, everything, "services", `{}`), `{"services":[{"name":"idle","first_seen":"2026-03-01T00:00:00Z","pattern_count":0},`+
			`{"name":"Mail","first_seen":"2026-01-04T00:00:00Z","pattern_count":3},`+orders+
			`,{"name":"undated","first_seen":"2026-01-07T00:00:00Z","pattern_count":1}]}`)
		equal(t, ask(t, reader, everything, "services", `{"name":"oRDers"}`), `{"services":[`+orders+`]}`)
		equal(t, ask(t, reader, everything, "services", `{"name":"order"}`), `{"services":[]}`)
	}
}

func TestScopeHidesTheRestWhoeverReads(t *testing.T) {
	const visible = `{"id":"shared","org_id":"acme","service":"orders","count":2,"first_seen":"2026-01-05T00:00:00Z"},
		{"id":"mine","org_id":"acme","service":"orders","count":1,"first_seen":"2026-01-06T00:00:00Z"}`
	alone := load(t, "["+visible+"]")
	crowded := load(t, `{"services":{"Orders":{"first_seen":"2020-01-01T00:00:00Z"},"auth":{"org_id":"acme"}},"patterns":[`+visible+`,
		{"id":"shared","service":"orders","count":9,"first_seen":"2021-01-01T00:00:00Z"},
		{"id":"theirs","org_id":"acme","service":"auth","count":9}, {"id":"nameless","org_id":"acme","count":9}]}`)
	for name, reader := range readersOver(crowded) {
		t.Run(name, func(t *testing.T) {
			for _, line := range []string{
				`search {}`, `search {"limit":1}`, `search {"service":"auth"}`, `get {"id":"shared"}`, `get {"id":"theirs"}`,
				`get {"id":"nameless"}`, `services {}`, `services {"name":"orders"}`, `services {"name":"auth"}`,
				`list_services {"limit":1}`, `list_services {"query":"au"}`,
			} {
				function, request, _ := strings.Cut(line, " ")
				scope := catalog.Scope{Org: "acme", Services: []string{"ORDERS"}}
				equal(t, ask(t, reader, scope, function, request), ask(t, alone, everything, function, request))
				equal(t, ask(t, reader, catalog.Scope{Services: []string{}}, function, request), ask(t, load(t, "[]"), everything, function, request))
			}
			equal(t, strings.Contains(ask(t, reader, everything, "get", `{"id":"shared"}`), `"count":9`), true)
		})
	}
}

func TestLimit(t *testing.T) {
	for name, reader := range readersOver(indexOf(t, slices.Collect(catalogtest.Patterns(1, 150)))) {
		for limit, want := range map[string]int{"null": 20, "0": 20, "-4": 20, "-1e99": 20, "3": 3, "3.0": 3, "101": 100, "1e99": 100} {
			ids, total := searchIDs(t, reader, everything, `{"limit":`+limit+`,"query":"","verdict":null,"order_by":""}`)
			if got := len(strings.Fields(ids)); got != want || total != 150 {
				t.Errorf("%s, limit %s: %d of %d, want %d of 150", name, limit, got, total, want)
			}
		}
	}
}

func TestSince(t *testing.T) {
	var patterns []catalog.Pattern
	for _, hours := range []time.Duration{1, 30, 100, 300} {
		patterns = append(patterns, catalog.Pattern{ID: fmt.Sprint(int(hours)), LastSeen: time.Now().Add(-hours * time.Hour)})
	}
	index := indexOf(t, patterns)
	for since, want := range map[string]int{
		"30m": 0, "24h": 1, "1d12h": 2, "1.5d": 2, "1d 5h": 1, "7d": 3, "2w": 4, "99999999999999999999w": 4,
		patterns[1].LastSeen.In(time.FixedZone("", 7*3600)).Format(time.RFC3339Nano): 2,
	} {
		if _, total := searchIDs(t, index, everything, `{"since":"`+since+`"}`); total != want {
			t.Errorf("since %s: %d patterns, want %d", since, total, want)
		}
	}
}

func TestBadRequestsAreNamed(t *testing.T) {
	functions := catalog.Functions(load(t, "[]"), everything)
	for line, want := range map[string]string{
		`search {"servce":"x"}`:                               `unknown argument "servce"; allowed: query, service,`,
		`search {"org":null}`:                                 `unknown argument "org"`,
		`search {"verdict":"bogus"}`:                          `verdict: "bogus" is not one of ["known" "unknown" "spike"]`,
		`search {"order_by":"name"}`:                          `order_by: "name" is not one of`,
		`search {"limit":"many"}`:                             `limit: expected a number, found a string`,
		`search {"limit":2.5}`:                                `limit: 2.5 is not a whole number`,
		`search {"query":["a"]}`:                              `query: expected a string, found a list`,
		`search {"since":"?"}`:                                `since: "?" is neither`,
		`search {"since":"-1h"}`:                              `since: "-1h"`,
		`search {"since":"1mo"}`:                              `since: "1mo"`,
		`search {"since":"2026-01-01T00:00:00"}`:              `since: "2026`,
		`search {"limit":1,"limit":2}`:                        `duplicate key "limit"`,
		`search {"until":"soon"}`:                             `until: "soon" is neither`,
		`search {"first_seen_since":"?"}`:                     `first_seen_since: "?" is neither`,
		`search {"hint":1}`:                                   `hint: expected true or false`,
		`match {}`:                                            `line is required`,
		`match {"line":"` + strings.Repeat("x", 65537) + `"}`: `line: 65537 bytes is over the limit of 64 KiB; pass one log line`,
		`get {}`:                 `id is required`,
		`get {"pattern_id":"a"}`: `unknown argument "pattern_id"; allowed: id`,
		`services {"name":true}`: `name: expected a string, found true`,
		`search {"query":"` + strings.Repeat("x", 65537) + `"}`: `query: 65537 bytes is over the limit of 64 KiB`,
	} {
		function, request, _ := strings.Cut(line, " ")
		_, err := functions["catalog."+function](t.Context(), &capability.Call{}, []byte(request))
		if !errors.Is(err, abi.InvalidInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want invalid_input with %s", line, err, want)
		}
	}
}

// canned returns the same to every question.
type canned struct {
	patterns []catalog.Pattern
	err      error
}

func (r canned) Search(context.Context, catalog.Query) (catalog.Page, error) {
	return catalog.Page{Patterns: r.patterns}, r.err
}

func (r canned) Get(context.Context, catalog.Scope, string) ([]catalog.Pattern, error) {
	return r.patterns, r.err
}

func (r canned) Services(context.Context, catalog.Scope, string) ([]catalog.Service, error) {
	return nil, r.err
}

func TestFailures(t *testing.T) {
	outage, index := errors.New("password hunter2 refused"), load(t, `[{"id":"a","service":"s"}]`)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for name, request := range map[string]string{"catalog.search": `{}`, "catalog.get": `{"id":"a"}`, "catalog.services": `{}`} {
		_, err := catalog.Functions(canned{err: outage}, everything)[name](t.Context(), &capability.Call{}, []byte(request))
		if !errors.Is(err, abi.Unavailable) || !errors.Is(err, outage) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s in an outage: %v", name, err)
		}
		if _, err := catalog.Functions(index, everything)[name](ended, &capability.Call{}, []byte(request)); !errors.Is(err, context.Canceled) {
			t.Errorf("%s after its context ended: %v", name, err)
		}
	}
	_, err := catalog.Functions(index, everything)["catalog.search"](t.Context(), &capability.Call{MaxReply: 50}, []byte(`{}`))
	equal(t, abi.CodeOf(err), abi.TooLarge)
}

func TestValuesThatJSONLacks(t *testing.T) {
	reply := ask(t, canned{patterns: []catalog.Pattern{{ID: "a", Template: "\xff", Baseline: math.NaN()}}}, everything, "search", `{}`)
	equal(t, strings.Contains(reply, "\"template\":\"\uFFFD\",\"count\":0,\"baseline\":0,"), true)
}

func TestChangingAScopeAfterwardsShowsNothingMore(t *testing.T) {
	index := load(t, `[{"id":"mine","service":"orders"},{"id":"theirs","service":"auth"}]`)
	scope := catalog.Scope{Services: []string{"orders"}}
	search := catalog.Functions(index, scope)["catalog.search"]
	scope.Services[0] = "auth"
	reply, err := search(t.Context(), &capability.Call{}, []byte(`{}`))
	if err != nil || !strings.Contains(string(reply), "mine") || strings.Contains(string(reply), "theirs") {
		t.Errorf("got %s, %v", reply, err)
	}
}
