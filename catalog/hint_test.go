package catalog_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/catalog"
)

const hintPatterns = `{"id":"a","service":"OpenSSH","rule_name":"auth-failure","tags":["noise"],"template":"Failed password for <*> from <*>"},
	{"id":"b","service":"billing-api","verdict":"known","template":"login failed for user = <*> ( attempt <*> )"}`

func TestHints(t *testing.T) {
	for name, reader := range readersOver(load(t, "["+hintPatterns+"]")) {
		for arguments, want := range map[string]string{
			`"service":"ssh"`:            `did you mean "OpenSSH"?`,
			`"service":"ling"`:           `did you mean "billing-api"?`,
			`"service":"zebra"`:          `no service "zebra". list_services`,
			`"rule_name":"Auth_Failure"`: `did you mean "auth-failure"?`,
			`"verdict":"spike"`:          "not a measurement",
			`"tag":"Noise"`:              `the tag "Noise"`,
			`"query":"USER=<*>"`:         `spaces are ignored; space it as in the template "login failed for user = <*>`,
			`"query":"pass word"`:        "spaces are ignored",
			`"query":"Failed password for root from gateway"`: "pattern_match",
			`"query":"disk 7 is on fire"`:                     "pattern_match",
			`"query":"segfault"`:                              "",
			`"query":"printer on fire"`:                       "",
			`"query":"failed"`:                                "",
			`"service":"openssh","verdict":"known","rule_name":"auth-failure","tag":"noise","query":"login failed"`: "",
		} {
			got := field(t, ask(t, reader, everything, "search", `{"hint":true,`+arguments+`}`), "hint")
			if !strings.Contains(got, want) || want == "" && got != "" {
				t.Errorf("%s, %s: got %q, want %q", name, arguments, got, want)
			}
		}
	}
}

func TestAMatchInAnUnknownServiceHasAHint(t *testing.T) {
	for _, reader := range readersOver(load(t, "["+hintPatterns+"]")) {
		hint := func(service string) string {
			return field(t, ask(t, reader, everything, "match", `{"line":"Failed password for ada from db","service":"`+service+`"}`), "hint")
		}
		equal(t, hint("ssh"), `There is no service "ssh"; did you mean "OpenSSH"? list_services names them all.`)
		equal(t, hint("billing-api")+hint("openssh"), "")
	}
}

func TestHintsCursorsAndMatchesKeepToTheScope(t *testing.T) {
	alone := load(t, "["+hintPatterns+"]")
	crowded := load(t, "["+hintPatterns+`,
		{"id":"a2","service":"vault","rule_name":"secret-rule","verdict":"spike","tags":["secret"],"template":"unsealed key = <*>"},
		{"id":"a","org_id":"acme","service":"OpenSSH","rule_name":"secret-rule","verdict":"spike","tags":["secret"],"template":"unsealed key = <*>"}]`)
	scope := catalog.Scope{Org: catalog.DefaultOrg, Services: []string{"openssh", "billing-api"}}
	outside := field(t, ask(t, crowded, everything, "search", `{"limit":3}`), "next_cursor")
	for _, reader := range readersOver(crowded) {
		for _, arguments := range []string{
			`"service":"vault"`, `"service":"vaul"`, `"rule_name":"secret-rule"`, `"rule_name":"secret"`, `"verdict":"spike"`, `"tag":"secret"`,
			`"query":"key=<*>"`, `"query":"unsealed key=x"`, `"query":"unsealed key"`, `"limit":1`, `"limit":2`, `"cursor":"` + outside + `"`,
		} {
			request := `{"hint":true,` + arguments + `}`
			equal(t, ask(t, reader, scope, "search", request), ask(t, alone, everything, "search", request))
		}
		for _, service := range []string{"", "vault", "vaul"} {
			request := `{"line":"unsealed key=7","service":"` + service + `"}`
			equal(t, ask(t, reader, scope, "match", request), ask(t, alone, everything, "match", request))
		}
	}
}

type withoutServices struct{ catalog.Reader }

func (withoutServices) Services(context.Context, catalog.Scope, string) ([]catalog.Service, error) {
	return nil, errors.New("down")
}

func TestAFailedHintLeavesTheAnswer(t *testing.T) {
	equal(t, ask(t, withoutServices{load(t, "[]")}, everything, "search", `{"hint":true,"service":"x"}`), `{"total_matched":0,"patterns":[]}`)
}
