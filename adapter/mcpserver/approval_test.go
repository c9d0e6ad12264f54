package mcpserver

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

// approving has adder_add and adder_repeat, which need approval, and counter_count,
// which calls the first three times.
func approving(t *testing.T, opts registry.Options) *registry.Registry {
	module := must(os.ReadFile(testenv.GoGuest(t, "adapter/mcpserver/testdata/guest")))
	opts.Tools = tools{
		"adder":   {Module: module, Operations: map[string]registry.OperationSpec{"add": {Approve: true}, "repeat": {Approve: true}}},
		"counter": {Module: module, Grants: registry.Grants{Tools: []string{"adder"}}},
	}
	return derive(t, opts)
}

// person gives a list of answers, and keeps the questions and the progress.
type person struct {
	mu        sync.Mutex
	answers   []string
	questions []string
	progress  []float64
}

func (p *person) options() *mcp.ClientOptions {
	return &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.questions = append(p.questions, r.Params.Message)
			if len(p.questions) > len(p.answers) {
				return nil, errors.New("nobody is there")
			}
			return &mcp.ElicitResult{Action: p.answers[len(p.questions)-1]}, nil
		},
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.progress = append(p.progress, r.Params.Progress)
		},
	}
}

func TestApprovalInEachRevision(t *testing.T) {
	reg := approving(t, registry.Options{})
	for _, transport := range []string{"stdio", "http"} {
		for _, revision := range revisions {
			t.Run(transport+"/"+revision, func(t *testing.T) {
				l, s := link{transport, revision}, New(reg, Options{})
				wantIn(t, textOf(call(t, l.connect(t, s, nil), "adder_add", `{"a":1,"b":2}`)), "denied", "nobody to ask")
				p := &person{answers: []string{"accept", "decline", "cancel", "accept", "accept", "accept", "accept"}}
				session := l.connect(t, s, p.options())
				if revision < revisionWithElicitation {
					wantIn(t, textOf(call(t, session, "adder_add", `{"a":1,"b":2}`)), "denied", "nobody to ask")
					return
				}
				for _, want := range []string{`{"total":3}`, "denied: tool.adder.add was not approved", "denied: tool.adder.add was not approved"} {
					wantIn(t, textOf(call(t, session, "adder_add", `{"a":"1","b":2}`)), want)
				}
				wantIn(t, textOf(call(t, session, "adder_add", `{"a":"x"}`)), "invalid_input")
				wantIn(t, textOf(call(t, session, "adder_repeat", `{"text":"`+strings.Repeat("x", maxQuestion)+`"}`)), "denied", "too long to show")
				call(t, session, "adder_repeat", "{\"text\":\"a\u202eb\"}")
				counted := must(session.CallTool(testenv.Context(t), &mcp.CallToolParams{Name: "counter_count", Meta: mcp.Meta{"progressToken": "p"}}))
				wantIn(t, textOf(counted), `{"total":3}`)
				eventually(t, "each step was reported once", func() bool {
					p.mu.Lock()
					defer p.mu.Unlock()
					return slices.Equal(p.progress, []float64{1, 2, 3})
				})
				wantIn(t, p.questions[0], "Allow adder.add to run once", `"a": 1,`)
				wantIn(t, p.questions[3], `a\u202eb`)
				wantIn(t, p.questions[6], "adder.add, called by counter,", `"a": 2,`)
				if revision < revisionWithoutHandshake { // a later client keeps its failure to itself
					wantIn(t, textOf(call(t, session, "adder_add", `{"a":1,"b":2}`)), "denied", "failed to ask")
				}
			})
		}
	}
}

var questionID = regexp.MustCompile(questionPrefix + `\w+`)

const accepted = `{"action":"accept"}`

func TestARequestStateApprovesOneCallOfOneCaller(t *testing.T) {
	opts := registry.Options{Login: loginOf("ada", "bob"), Roles: map[string]registry.Role{"ada": {Tools: []string{"*"}}, "bob": {Tools: []string{"*"}}}}
	s := New(approving(t, opts), Options{})
	h := s.Handler(Access{})
	capabilities := `{"elicitation":{}}`
	post := func(caller, arguments, state, answer string) string {
		params := `{"name":"adder_add","arguments":` + arguments + `,"requestState":"` + state + `",` + modernMeta(capabilities)
		if answer != "" {
			params += `,"inputResponses":{"approval":` + answer + `}`
		}
		_, reply := send(t, h, "POST", "/mcp", request("1", "tools/call", params+"}"),
			headers{"Authorization": "Bearer " + caller, headerRevision: revisionWithoutHandshake, "Mcp-Method": "tools/call", "Mcp-Name": "adder_add"})
		return reply
	}
	const arguments = `{"a":1,"b":2}`
	asked := post("ada", arguments, "", accepted)
	wantIn(t, asked, `"resultType":"input_required"`)
	state := questionID.FindString(asked)
	wantIn(t, post("bob", arguments, state, accepted), notWaiting)
	wantIn(t, post("ada", `{"a":1,"b":200}`, state, accepted), notWaiting)
	wantIn(t, post("ada", arguments, state+"X", accepted), notWaiting)
	wantIn(t, post("ada", arguments, state, ""), "input_required", state)
	wantIn(t, post("ada", arguments, state, accepted), `"total":3`, `"resultType":"complete"`)
	wantIn(t, post("ada", arguments, state, accepted), notWaiting)

	state = questionID.FindString(post("ada", arguments, "", ""))
	post("bob", arguments, "", "") // and never answers
	delete(opts.Roles, "ada")
	unused := s.Swap(approving(t, opts))
	wantIn(t, post("ada", arguments, state, accepted), "denied", "was not approved")
	s.Drain()
	<-unused
	capabilities = `{"elicitation":{"url":{}}}`
	wantIn(t, post("bob", arguments, "", ""), "nobody to ask")
	expectNoLeak(t, s)
}

func TestOnlyTheClientThatWasAskedCanAnswer(t *testing.T) {
	s := New(approving(t, registry.Options{Login: loginOf("ada", "bob")}), Options{})
	web := startHTTP(t, s, Access{})
	post := func(caller, session, body string) (int, io.Reader) {
		return open(t, web, "POST", strings.NewReader(body), headers{"Authorization": "Bearer " + caller, headerSession: session + elicitMark, headerRevision: "2025-11-25"})
	}
	ask := func() (id string, rest *bufio.Reader) {
		_, body := post("ada", "one", callRequest("1", "adder_add", `{"a":1,"b":2}`))
		for rest = bufio.NewReader(body); id == ""; {
			id = questionID.FindString(must(rest.ReadString('\n')))
		}
		return id, rest
	}
	id, rest := ask()
	for _, from := range []struct {
		caller, session string
		want            int
	}{{"bob", "one", http.StatusBadRequest}, {"ada", "two", http.StatusBadRequest}, {"ada", "one", http.StatusAccepted}, {"ada", "one", http.StatusBadRequest}} {
		if status, _ := post(from.caller, from.session, `{"jsonrpc":"2.0","id":"`+id+`","result":`+accepted+`}`); status != from.want {
			t.Errorf("%v got %d", from, status)
		}
	}
	wantIn(t, string(must(io.ReadAll(rest))), `"total":3`)

	id, rest = ask()
	s.Drain()
	wantIn(t, string(must(io.ReadAll(rest))), `notifications/cancelled","params":{"requestId":"`+id, "the server is stopping")
}

func TestAQuestionEndsWithTheInput(t *testing.T) {
	reg := approving(t, registry.Options{})
	for _, lines := range []string{
		request("1", "initialize", `{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}},"clientInfo":{"name":"a"}}`) + "\n" + callRequest("2", "counter_count", "{}"),
		request("2", "tools/call", `{"name":"counter_count",`+modernMeta(`{"elicitation":{}}`)+`}`),
	} {
		s := New(reg, Options{})
		in, out, ended := startStdio(t, s)
		must(io.WriteString(in, lines+"\n"))
		for replies := bufio.NewReader(out); !questionID.MatchString(must(replies.ReadString('\n'))); {
		}
		_ = in.Close()
		must(io.ReadAll(out))
		if err := <-ended; err != nil || !isIdle(s) {
			t.Errorf("a call outlasted its client: %v", err)
		}
	}
}

func isIdle(s *Server) bool {
	for range s.questions.Range {
		return false
	}
	return s.current().registry.Stats().Running == 0
}
