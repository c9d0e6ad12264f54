package catalog_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/testing/catalogtest"
)

func asker(t *testing.T, r catalog.Reader) catalogtest.Ask {
	return func(scope catalog.Scope, function, request string) string { return ask(t, r, scope, function, request) }
}

func lineRequest(t *testing.T, line string) string {
	request, err := json.Marshal(map[string]string{"line": line})
	if err != nil {
		t.Fatal(err)
	}
	return string(request)
}

func TestMatchAgreesWithTryingEachTemplate(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, size := range []int{20, 400} {
		patterns := catalogtest.TiedPatterns(random, size)
		for name, reader := range readersOver(indexOf(t, patterns)) {
			rounds := 100
			if name == "index" {
				rounds = 2000
			}
			t.Run(name, func(t *testing.T) { catalogtest.CheckMatches(t, random, patterns, asker(t, reader), rounds) })
		}
	}
	equal(t, ask(t, load(t, "[]"), everything, "match", `{"line":"x"}`), `{"count":0,"patterns":[]}`)
}

func TestWhatALineMatches(t *testing.T) {
	var patterns []catalog.Pattern
	for id, template := range map[string]string{
		"login": "login failed for user = <*> ( attempt <*> )", "failed": "<*> failed <*>", "up": "connected to <*>", "ok": "OK",
		"get": "GET <*>", "coloured": "\x1b[31mdisk <*> full\x1b[0m", "any": "<*> <*>", "colon": "<*>: <*>", "in": "<*> in <*>", "blank": "",
		"redacted": "cannot reach amqp://<REDACTED:basic_auth>@broker/<REDACTED:uuid> yet",
	} {
		patterns = append(patterns, catalog.Pattern{ID: id, Template: template})
	}
	for name, reader := range readersOver(indexOf(t, patterns)) {
		for line, want := range map[string]string{
			"login failed for user=u7 (attempt 3)":                                            "login failed",
			"Mar  1 10:00:00 web sshd[7]: login failed for user= (attempt 3)":                 "login failed",
			"\ufeff\x1b[1;31mlogin\x1b[m\tfailed for\u00a0user=u7 (attempt 3)\x1b[K\r\n":      "login failed",
			"\x1b]8;;https://example.com\x1b\\connected\x1b]8;;\a to db\x1b(B":                "up",
			"login failed for user=u7 (attempt 3) and then worked":                            "failed",
			"10:00:00|db|connected to primary":                                                "up",
			"disconnected to save power, then connected to db":                                "up",
			"disconnected to save power":                                                      "",
			"2026-03-01 10:00:00 health check OK":                                             "ok",
			"2026-03-01 10:00:00 reading the BOOK":                                            "",
			"GET /a/very/long/path/that/is/most/of/the/line":                                  "get",
			"cannot reach amqp://ada:hunter2@broker/0b9c4e1a-7d2f-4c58-9a36-5e1f0d8b7c42 yet": "redacted",
			"cannot reach amqp://<REDACTED:basic_auth>@broker/<REDACTED:uuid> yet":            "redacted",
			"cannot reach amqp://ada:hunter2@elsewhere/7 yet":                                 "",
			"disk sda full":                       "coloured",
			"the printer: it is in flames, again": "",
			"a: b":                                "colon",
			" \n":                                 "",
		} {
			var reply struct{ Patterns []struct{ ID string } }
			if err := json.Unmarshal([]byte(ask(t, reader, everything, "match", lineRequest(t, line))), &reply); err != nil {
				t.Fatal(err)
			}
			if got := strings.NewReplacer("[", "", "]", "", "{", "", "}", "").Replace(fmt.Sprint(reply.Patterns)); got != want {
				t.Errorf("%s, %q: got %q, want %q", name, line, got, want)
			}
		}
	}
}

// A matcher that backtracks would never finish these.
func TestNoTemplateStallsAMatch(t *testing.T) {
	index := indexOf(t, []catalog.Pattern{
		{ID: "wildcards", Template: strings.Repeat("a<*>", 5000) + "b<*>a"},
		{ID: "overlaps", Template: strings.Repeat("a", 20_000) + "b<*>"},
		{ID: "huge", Template: strings.Repeat("<*>a", 250_000)},
	})
	request := lineRequest(t, "b"+strings.Repeat("a", 64<<10-1))
	for _, reader := range readersOver(index) {
		equal(t, ask(t, reader, everything, "match", request), `{"count":0,"patterns":[]}`)
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := catalog.Functions(reader, everything)["catalog.match"](ended, &capability.Call{}, []byte(request))
		equal(t, errors.Is(err, context.Canceled), true)
	}
}

// The template's text occurs thousands of times, but never where a word begins.
func TestATemplateThatBeginsInsideEveryWord(t *testing.T) {
	const word = "baaaaaaa"
	index := indexOf(t, []catalog.Pattern{{ID: "a", Template: "a" + strings.Repeat(word, 4000) + "<*>"}})
	line := strings.Repeat(word+" ", 7200)
	equal(t, ask(t, index, everything, "match", lineRequest(t, line)), `{"count":0,"patterns":[]}`)
	atTheLastPlace := line[:3200*len(word+" ")] + "a " + line[:4000*len(word+" ")]
	equal(t, strings.HasPrefix(ask(t, index, everything, "match", lineRequest(t, atTheLastPlace)), `{"count":1,`), true)
}

func TestAMatchReadsFewTemplates(t *testing.T) {
	patterns := slices.Collect(catalogtest.Patterns(1, 3000))
	index, request := indexOf(t, patterns), lineRequest(t, catalogtest.Line(rand.New(rand.NewPCG(1, 1)), patterns[7].Template))
	fuel := func(r catalog.Reader) int64 {
		call := &capability.Call{}
		if _, err := catalog.Functions(r, everything)["catalog.match"](t.Context(), call, []byte(request)); err != nil {
			t.Fatal(err)
		}
		return call.Charged()
	}
	if indexed, each := fuel(index), fuel(obedient{index}); indexed <= 0 || indexed != fuel(index) || indexed*100 > each {
		t.Errorf("the index took %d fuel, and trying each template %d", indexed, each)
	}
}
