//go:build integration

package conformance

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/cli/toolchain"
)

// exchange is a request that the tool must make, and the reply to it.
type exchange struct{ function, request, reply string }

// script has the host expect these exchanges, in order and no others.
func (s *subject) script(t *testing.T, exchanges ...exchange) (check func()) {
	s.answer = func(function string, request []byte) (string, error) {
		if len(exchanges) == 0 || exchanges[0].function != function {
			t.Errorf("unexpected %s %s", function, request)
			return "{}", nil
		}
		next := exchanges[0]
		exchanges = exchanges[1:]
		expectJSON(t, string(request), next.request)
		return " " + next.reply + "\n", nil // an encoder may put space around it
	}
	return func() {
		if len(exchanges) > 0 {
			t.Errorf("the tool never made %v", exchanges)
		}
	}
}

// Each filter of the tool's query excludes one pattern of testdata/patterns.json.
func (s *subject) testCatalog(t *testing.T) {
	s.expect(t, "granted.catalog", withText(`REFUSED "é"`), `{"total":2,"absent":true,"services":2,
		"pattern":{"id":"latest","template":"refused \"é\" <*>","service":"orders","source":"app","rule_name":"db","verdict":"known",
			"tags":["a","b"],"count":9007199254740993,"baseline":0.25,"first_seen":"2025-01-01T00:00:00Z","last_seen":"2025-06-01T00:00:00Z"},
		"service":{"name":"orders","first_seen":"2019-01-01T00:00:00Z","pattern_count":6}}`)
	s.expect(t, "granted.questions", withText("10:00 WARN refused \"é\"\tat once\n"), `{"second":"latest","last":true,
		"hint":"No pattern at all has the tag \"absent\"; letter case matters.","match":"service","service":"orders","named":1}`)
}

func (s *subject) testStore(t *testing.T) {
	key := `{"key":` + quote(awkward) + `}`
	list := exchange{"kv.list", `{"prefix":"p","after":"p1"}`, `{"keys":["p2",` + quote(awkward) + `],"more":true}`}
	for _, value := range []string{exact, `null`, quote(awkward), `9007199254740993`} {
		check := s.script(t, exchange{"kv.get", key, `{"found":true,"value":` + value + `}`},
			exchange{"kv.set", `{"key":"copy","value":` + value + `}`, `{}`}, exchange{"kv.delete", key, `{}`}, list)
		s.expect(t, "granted.kv", withText(awkward), `{"found":true,`+list.reply[1:])
		check()
	}
	list.reply = `{"keys":[],"more":false}`
	defer s.script(t, exchange{"kv.get", `{"key":""}`, `{"found":false}`}, list)()
	s.expect(t, "granted.kv", `{}`, `{"found":false,"keys":[],"more":false}`)
}

func (s *subject) testHTTP(t *testing.T) {
	bodies := []string{"", `,"body":` + quote(awkward)}
	for _, size := range []int{1, 2, 3, 100_000} {
		binary := make([]byte, size)
		for i := range binary {
			binary[i] = 0xff - byte(i)
		}
		bodies = append(bodies, `,"bodyBase64":"`+base64.StdEncoding.EncodeToString(binary)+`"`)
	}
	for _, body := range bodies {
		const headers = `"headers":{"x-kind":"a \"b\""}`
		check := s.script(t,
			exchange{"http.request", `{"method":"GET","url":"https://example.com/?q=a%20%26%2F%C3%A9-._~"}`, `{"status":404,"future":{"body":1},` + headers + body + `}`},
			exchange{"http.request", `{"method":"POST","url":"https://example.com/","followRedirects":false,` + headers + body + `}`, `{"status":204,"headers":{},"body":""}`})
		s.expect(t, "granted.http", withText("a &/é-._~"), `{"status":404}`)
		check()
	}
}

func (s *subject) testHostFunction(t *testing.T) {
	for _, message := range []string{`{}`, exact, `{"error":{"code":"none"}}`, withText(strings.Repeat(awkward, 1<<13))} {
		check := s.script(t, exchange{"host.mirror", message, message})
		s.expect(t, "granted.host", message, message)
		check()
	}
}

// The tool lists its grant, calls what it finds there, and sends the output through
// that again, side by side with a call of tool.bare.state.
func (s *subject) testTools(t *testing.T) {
	for _, with := range []string{`{}`, `{"error":{"code":"none"},"n":[9007199254740993]}`, withText(awkward)} {
		s.expect(t, "granted.tools", with, `{"listed":2,"description":"Returns its arguments.","refused":"denied","echoed":`+with+`}`)
	}
	s.expect(t, "granted.tool_code", withText("not_found"), `{"toolCode":"not_found"}`)
	if s.language == toolchain.AssemblyScript {
		t.Run("the fake host", s.testAssemblyScriptFake)
	}
}

func (s *subject) testDenials(t *testing.T) {
	for operation, function := range map[string]string{"catalog": "catalog.search", "kv": "kv.get", "http": "http.request", "host": "host.mirror", "tools": "tools.list"} {
		if got := s.expectFailure(t, "bare."+operation, `{}`, abi.Denied); !strings.Contains(got.Message, function) {
			t.Errorf("%s is not named in %q", function, got.Message)
		}
	}
	s.answer = func(function string, _ []byte) (string, error) {
		return "", abi.Errorf(abi.Unavailable, "%s is \"down\"", function)
	}
	for operation, function := range map[string]string{"kv": "kv.get", "http": "http.request", "host": "host.mirror"} {
		if got := s.expectFailure(t, "granted."+operation, `{}`, abi.Unavailable); got.Message != fmt.Sprintf(`%s is "down"`, function) {
			t.Errorf("got %q", got.Message)
		}
	}
}
