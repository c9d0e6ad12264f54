package main

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/sdk/go/tooltest"
)

const (
	times = `"first_seen":"2026-01-01T00:00:00Z","last_seen":"2026-01-02T00:00:00Z"`
	bare  = `{"id":"a","template":"\"x\" ]}","count":9007199254740993,"baseline":0.5,` + times + `}`
	full  = `{"id":"b","template":"t","service":"Web","source":"f","rule_name":"r","verdict":"spike","tags":["x"],"count":1,"baseline":0,` + times + `}`
	both  = `[` + bare + `,` + full + `]`
)

type replies map[string]any

func expect(t *testing.T, operation, args string, given replies, requests, output string) {
	t.Helper()
	var host tooltest.Host
	for function, reply := range given {
		host.Reply("catalog."+function, reply)
	}
	result, err := host.Call(operation, args)
	var sent []string
	for _, request := range result.Requests {
		sent = append(sent, string(request.Body))
	}
	if got := strings.Join(sent, " "); got != requests {
		t.Errorf("%s(%s) sent %s\nwant %s", operation, args, got, requests)
	}
	if want := `{"tool":"` + operation + `",` + output + `}`; string(result.Output) != want {
		t.Errorf("%s(%s) = %s, %v\nwant %s", operation, args, result.Output, err, want)
	}
}

func TestSearch(t *testing.T) {
	const filters = `"query":"\"é","service":"web","verdict":"spike","rule_name":"r"`
	for _, reply := range []string{
		`{"total_matched":3,"patterns":` + both + `}`,
		`{"patterns": ` + both + `, "total_matched": 3}`,
		`{"total_matched":3,"later":1,"patterns":` + both + `}`,
	} {
		expect(t, "pattern_search", `{"order_by":"last_seen_desc", "since":"7d", `+filters+`, "limit":2}`, replies{"search": reply},
			`{"limit":2,`+filters+`,"since":"7d","order_by":"last_seen_desc","hint":true}`,
			`"found":true,"data":{"count":2,"total_matched":3,"truncated":true,"order_by":"last_seen_desc",`+filters+`,"patterns":`+both+`}`)
	}
}

func TestSearchClampsItsLimit(t *testing.T) {
	for limit, want := range map[string]int{"null": 20, "0": 20, "-4": 20, "1": 1, "7.0": 7, "100": 100, "9999": 100, "1e30": 100, "1e999": 100} {
		expect(t, "pattern_search", `{"since":"","limit":`+limit+`}`, replies{"search": `{"total_matched":1,"patterns":[` + bare + `]}`},
			fmt.Sprintf(`{"limit":%d,"order_by":"count_desc","hint":true}`, want),
			`"found":true,"data":{"count":1,"total_matched":1,"truncated":false,"order_by":"count_desc",`+
				`"query":"","service":"","verdict":"","rule_name":"","patterns":[`+bare+`]}`)
	}
}

func TestLaterPagesAndNotes(t *testing.T) {
	const echoed = `"order_by":"count_desc","query":"","service":"","verdict":"","rule_name":"","patterns":[` + bare + `]}`
	const request = `{"limit":20,"until":"1h","first_seen_since":"2d","tag":"x","order_by":"count_desc","cursor":"c","hint":true}`
	for notes, truncated := range map[string]string{`,"next_cursor":"d"`: "true", `,"hint":",\"patterns\":"`: "false", `,"as_of":"t","age_seconds":0`: "false"} {
		expect(t, "pattern_search", `{"cursor":"c","tag":"x","until":"1h","first_seen_since":"2d"}`,
			replies{"search": `{"total_matched":50,"count":1` + notes + `,"patterns":[` + bare + `]}`}, request,
			`"found":true,"data":{"count":1,"total_matched":50,"truncated":`+truncated+notes+`,`+echoed)
	}
	const age = `"as_of":"t","age_seconds":7`
	expect(t, "pattern_history", `{"pattern_id":"c"}`, replies{"get": `{"found":false,` + age + `}`}, `{"id":"c"}`, `"found":false,"data":{"pattern_id":"c",`+age+`}`)
	expect(t, "describe_service", `{"service":"db"}`, replies{"services": `{"services":[],` + age + `}`}, `{"name":"db"}`, `"found":false,"data":{"service":"db",`+age+`}`)
}

func TestMatch(t *testing.T) {
	expect(t, "pattern_match", `{"line":"x","service":"web","limit":99}`, replies{"match": `{"count":2,"patterns":` + both + `}`},
		`{"limit":20,"line":"x","service":"web"}`, `"found":true,"data":{"count":2,"patterns":`+both+`}`)
	expect(t, "pattern_match", `{"line":"x"}`, replies{"match": `{"count":0,"patterns":[]}`}, `{"limit":3,"line":"x"}`, `"found":false,"data":{"count":0,"patterns":[]}`)
}

func TestListServices(t *testing.T) {
	expect(t, "list_services", `{"query":"w","cursor":"c","limit":1}`,
		replies{"list_services": `{"total_matched":3,"count":1,"next_cursor":"d","services":[{"name":"Web"}]}`}, `{"limit":1,"query":"w","cursor":"c"}`,
		`"found":true,"data":{"count":1,"total_matched":3,"truncated":true,"next_cursor":"d","services":[{"name":"Web"}]}`)
}

func TestHistory(t *testing.T) {
	expect(t, "pattern_history", `{"pattern_id":"a"}`, replies{"get": `{"found":true,"pattern":` + bare + `}`}, `{"id":"a"}`,
		`"found":true,"data":{"pattern_id":"a","template":"\"x\" ]}","source":"","service":"","rule_name":"","verdict":"","tags":[],`+
			`"count":9007199254740993,"baseline":0.5,`+times+`}`)
	expect(t, "pattern_history", `{"pattern_id":"b"}`, replies{"get": `{"found":true,"pattern":` + full + `}`}, `{"id":"b"}`,
		`"found":true,"data":{"pattern_id":"b","template":"t","source":"f","service":"Web","rule_name":"r","verdict":"spike","tags":["x"],`+
			`"count":1,"baseline":0,`+times+`}`)
	expect(t, "pattern_history", `{"pattern_id":"c"}`, replies{"get": `{"found":false}`}, `{"id":"c"}`, `"found":false,"data":{"pattern_id":"c"}`)
}

func TestDescribeService(t *testing.T) {
	given := replies{
		"services": `{"services":[{"name":"Web","first_seen":"2025-01-01T00:00:00Z","pattern_count":2}]}`,
		"search":   `{"total_matched":2,"patterns":` + both + `}`,
	}
	for top, want := range map[string]string{"null": "5", "0": "5", "2": "2", "21": "20"} {
		expect(t, "describe_service", `{"service":"web","top_patterns":`+top+`}`, given,
			`{"name":"web"} {"service":"web","order_by":"count_desc","limit":`+want+`}`,
			`"found":true,"data":{"service":"Web","first_seen":"2025-01-01T00:00:00Z","pattern_count":2,"top_patterns":[`+
				`{"id":"a","template":"\"x\" ]}","count":9007199254740993,"baseline":0.5},{"id":"b","template":"t","count":1,"baseline":0,"verdict":"spike"}]}`)
	}
	expect(t, "describe_service", `{"service":"db"}`, replies{"services": `{"services":[]}`}, `{"name":"db"}`, `"found":false,"data":{"service":"db"}`)
}

func TestBadArgumentsAreNamed(t *testing.T) {
	var host tooltest.Host
	host.Reply("catalog.search", abi.Errorf(abi.InvalidInput, "since: not a time"))
	for _, test := range []struct{ operation, args, naming string }{
		{"pattern_search", `{"servce":"web"}`, `"servce"`},
		{"pattern_search", `{"":"web"}`, `unknown argument ""`},
		{"pattern_search", `{"since":"?"}`, "since: not a time"},
		{"pattern_history", `{}`, "pattern_id"},
		{"pattern_history", `{"id":"a"}`, `"id"`},
		{"describe_service", `{"service":""}`, "service"},
	} {
		if _, err := host.Call(test.operation, test.args); !errors.Is(err, abi.InvalidInput) || !strings.Contains(err.Error(), test.naming) {
			t.Errorf("%s(%s): got %v", test.operation, test.args, err)
		}
	}
}
