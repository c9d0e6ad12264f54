//go:build integration

package postgres_test

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/catalog/postgres"
	"github.com/wasmtool/wasmtool/internal/testing/catalogtest"
	"github.com/wasmtool/wasmtool/internal/testing/pgtest"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

var age = regexp.MustCompile(`,"as_of":"[^"]+","age_seconds":\d+`)

func TestIntegrationPagesMatchesAndHintsAreThoseOfTheFile(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	patterns := catalogtest.TiedPatterns(random, 200)
	path := writeCatalog(t, patterns, `{"orders":{"first_seen":"2020-01-01T00:00:00Z"},"gateway":null}`)
	file, db := must(catalog.Load(t.Context(), path)), pgtest.Start(t).NewDatabase(t, "LOCALE_PROVIDER icu ICU_LOCALE 'tr-TR'")
	db.LoadFile(t, path)
	for _, setting := range []string{"", "&refresh=1h"} {
		reader := open(t, db.URL+setting)
		both := func(scope catalog.Scope, function, request string) string {
			got, want := ask(t, reader, scope, function, request), ask(t, file, scope, function, request)
			if age.ReplaceAllString(got, "") != want || age.MatchString(got) != (setting != "") {
				t.Fatalf("%q, scope %+v, %s %s\n got %s\nwant %s", setting, scope, function, request, got, want)
			}
			return got
		}
		catalogtest.CheckPages(t, random, patterns, both, 40)
		catalogtest.CheckMatches(t, random, patterns, both, 150)
		for _, scope := range []catalog.Scope{{}, {Org: "acme", Services: []string{"auth"}}, {Services: []string{}}} {
			for _, arguments := range []string{`"service":"order"`, `"rule_name":"panik"`, `"tag":"\u0000"`, `"query":"toconnect:"`, `"query":"fai led"`} {
				both(scope, "search", `{"hint":true,`+arguments+`}`)
			}
			both(scope, "get", `{"id":"`+patterns[0].ID+`"}`)
			both(scope, "services", `{}`)
			both(scope, "match", `{"line":"failed\u0000"}`)
		}
	}
}

func TestIntegrationARedactionMarkIsAWildcard(t *testing.T) {
	server := pgtest.Start(t)
	server.Load(t, []catalog.Pattern{{ID: "a", Template: "no mailbox to:<REDACTED:email>"}})
	if got := ask(t, open(t, server.URL), catalog.Scope{}, "match", `{"line":"no mailbox to:ada@example.com"}`); !strings.Contains(got, `"count":1,`) {
		t.Error(got)
	}
}

// censor is an embedder's store that hides what the database holds.
type censor struct{ *postgres.Catalog }

func (censor) Search(context.Context, catalog.Query) (catalog.Page, error) {
	return catalog.Page{}, nil
}

func TestIntegrationAWrapperIsNotPassedOver(t *testing.T) {
	server := startWithOnePattern(t)
	for _, setting := range []string{"", "&refresh=1h"} {
		for function, request := range map[string]string{"search": `{"until":"0s"}`, "match": `{"line":"disk full"}`} {
			reader := open(t, server.URL+setting)
			plain, wrapped := ask(t, reader, catalog.Scope{}, function, request), ask(t, censor{reader}, catalog.Scope{}, function, request)
			if !strings.Contains(plain, "disk") || strings.Contains(wrapped, "disk") {
				t.Errorf("%q, %s: %s, and through the wrapper %s", setting, function, plain, wrapped)
			}
		}
	}
}

func TestIntegrationRefreshKeepsTheLastGoodCopy(t *testing.T) {
	server := startWithOnePattern(t)
	reader, outages := open(t, server.URL+"&refresh=1s"), make(chan error, 16)
	reader.OnOutage(func(reason error) { outages <- reason })
	type answer struct {
		Total int `json:"total_matched"`
		Age   int `json:"age_seconds"`
	}
	await := func(r catalog.Reader, done func(answer) bool) {
		t.Helper()
		for giveUp := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
			var a answer
			if err := json.Unmarshal([]byte(ask(t, r, catalog.Scope{}, "search", `{}`)), &a); err != nil || time.Now().After(giveUp) {
				t.Fatalf("still %+v, %v", a, err)
			}
			if done(a) {
				return
			}
		}
	}
	server.Load(t, []catalog.Pattern{{ID: "b"}})
	await(reader, func(a answer) bool { return a.Total == 2 })

	server.Stop(t)
	refusal(t, testenv.Receive(t, outages), "answering from the copy of 20", pgtest.Password)
	await(reader, func(a answer) bool { return a.Total == 2 && a.Age >= 2 })
	late := open(t, server.URL+"&refresh=1s")
	refusal(t, search(t.Context(), late), "unavailable: ")

	server.Restart(t)
	server.Load(t, []catalog.Pattern{{ID: "c"}})
	if reason := testenv.Receive(t, outages); reason != nil {
		t.Errorf("the outage was reported twice: %v", reason)
	}
	await(reader, func(a answer) bool { return a.Total == 3 && a.Age < 2 })
	await(late, func(a answer) bool { return a.Total == 3 })
	_ = reader.Close()
	refusal(t, search(t.Context(), reader), "closed")
}

func TestIntegrationURLsThatPsqlAccepts(t *testing.T) {
	server := startWithOnePattern(t)
	for _, parameters := range []string{
		"keepalives=1&keepalives_idle=30&keepalives_interval=10&keepalives_count=3&tcp_user_timeout=9000", "keepalives=0",
		"gssencmode=disable", "gssencmode=prefer&gsslib=gssapi&krbsrvname=postgres", "sslcompression=0&ssl_min_protocol_version=TLSv1.2&sslcrl=",
		"fallback_application_name=x&client_encoding=auto&options=-c%20work_mem%3D8MB", "host=localhost&hostaddr=127.0.0.1",
		"load_balance_hosts=disable&target_session_attrs=any&channel_binding=prefer",
	} {
		t.Run(parameters, func(t *testing.T) { works(t, open(t, server.URL+"&"+parameters)) })
	}
	works(t, open(t, strings.Replace(server.URL, "127.0.0.1", "", 1)+"&hostaddr=127.0.0.1"))
}

func TestIntegrationPgBouncerNamesTheCause(t *testing.T) {
	server := startWithOnePattern(t)
	listed, passing := server.StartPgBouncer(t, server.Name), server.StartPgBouncer(t, "*")
	works(t, open(t, listed))
	works(t, open(t, passing+"&keepalives=1&refresh=1h"))
	for url, want := range map[string]string{
		strings.Replace(listed, pgtest.Password, "hunter2", 1): "refused the login",
		strings.Replace(listed, "tester", "hunter3", 1):        "refused the login",
		strings.Replace(listed, server.Name, "hunter4", 1):     "no database of that name",
		strings.Replace(passing, server.Name, "hunter5", 1):    "no database of that name",
		listed + "&search_path=hunter6":                        "PgBouncer refused a parameter",
		listed + "&hunter7=x":                                  "PgBouncer refused a parameter",
	} {
		refusal(t, failedOpen(t, url), want, "hunter", pgtest.Password)
	}
	server.Stop(t)
	open(t, listed) // an outage behind it is still no fault of the URL
}
