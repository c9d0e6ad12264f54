package mcpserver

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/registry"
)

const (
	// maxQuestion bounds what a person is shown. Once escaped it still fits in an event.
	maxQuestion    = 256 << 10
	questionPrefix = "approval-"
	// nothingToFillIn is the form of a question: to accept it is to approve.
	nothingToFillIn = `{"type":"object","properties":{}}`

	notWaiting = "no call is waiting for this approval: it was answered already, or has expired, or was asked by another replica"
)

// question is one request for approval, put to a client as an elicitation. It is in
// Server.questions until it is answered or withdrawn, so an answer counts only once.
type question struct {
	key         questionKey
	uses        string
	elicitation json.RawMessage // the parameters of elicitation/create
	answered    chan []byte     // takes the client's result, or nil if it could not ask
	call        *resumableCall  // nil before revision 2026-07-28
}

// questionKey has all that an answer must match.
type questionKey struct {
	client  client
	id      string
	request [sha256.Size]byte // of the request that is sent again; zero before revision 2026-07-28
}

// canElicit reports whether a client with these capabilities can show a form. One
// that names no mode can.
func canElicit(capabilities []byte) bool {
	modes := jsonscan.Field(capabilities, "elicitation")
	return jsonscan.IsObject(modes) && (jsonscan.IsObject(jsonscan.Field(modes, "form")) || !jsonscan.IsObject(jsonscan.Field(modes, "url")))
}

// canAsk reports whether the request's client can ask a person.
func (x *exchange) canAsk() bool {
	if x.revision >= revisionWithoutHandshake {
		return canElicit(jsonscan.Field(jsonscan.Field(x.params, "_meta"), mcp.MetaKeyClientCapabilities))
	}
	return x.client.elicits()
}

// newQuestion shows the arguments whole, or not at all.
func newQuestion(to client, request registry.Approval) (*question, error) {
	var arguments bytes.Buffer
	if len(request.With) <= maxQuestion {
		_ = json.Indent(&arguments, request.With, "", "  ") // the registry has checked them
	}
	shown := string(text.VisibleJSON(strings.TrimSpace(arguments.String())))
	if len(request.With) > maxQuestion || len(shown) > maxQuestion {
		return nil, abi.Errorf(abi.Denied, "%s needs a person's approval, and its arguments are too long to show: over %s; send less", request.Uses, text.Size(maxQuestion))
	}
	what := strings.TrimPrefix(request.Uses, "tool.")
	if request.Via != "" {
		what += ", called by " + request.Via + ","
	}
	return &question{
		key: questionKey{client: to, id: questionPrefix + rand.Text()}, uses: request.Uses, answered: make(chan []byte, 1),
		elicitation: encodeValue(map[string]any{ // with no mode, which every revision takes for a form
			"message":         "Allow " + text.Printable(what) + " to run once with these arguments?\n\n" + shown,
			"requestedSchema": json.RawMessage(nothingToFillIn),
		}),
	}, nil
}

// askOnStream approves by a request of the server's own, which travels with the
// call's notifications. That is how revisions before 2026-07-28 elicit.
func (s *Server) askOnStream(x *exchange) registry.Approver {
	return func(ctx context.Context, request registry.Approval) (bool, error) {
		q, err := newQuestion(x.client, request)
		if err != nil {
			return false, err
		}
		s.questions.Store(q.key, q)
		defer func() {
			if s.take(q.key) != nil {
				x.notify(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%q}}`, q.key.id))
			}
		}()
		x.notify(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%q,"method":"elicitation/create","params":%s}`, q.key.id, q.elicitation))
		if x.keepAlive != nil {
			defer x.keepAlive()()
		}
		return s.await(ctx, x.left, q)
	}
}

// await returns the answer to a question that has been sent.
func (s *Server) await(ctx, left context.Context, q *question) (approved bool, err error) {
	select {
	case result := <-q.answered:
		if result == nil {
			return false, abi.Errorf(abi.Denied, "%s needs a person's approval, and the client failed to ask for it", q.uses)
		}
		action, _ := jsonscan.String(jsonscan.Field(result, "action"))
		return action == "accept", nil
	case <-ctx.Done():
		return false, ctx.Err()
	case <-left.Done():
		return false, abi.Errorf(abi.Denied, "the client left before %s was approved", q.uses)
	case <-s.draining.Done():
		return false, abi.Errorf(abi.Denied, "the server is stopping, and %s was not approved in time; call it again", q.uses)
	}
}

// take closes a question, so that only one request answers it. It returns nil if the
// question is not open.
func (s *Server) take(key questionKey) *question {
	found, _ := s.questions.LoadAndDelete(key)
	q, _ := found.(*question)
	return q
}

// answer gives a question that was taken its result. The context is that of the
// answer, so a caller who has lost the role meanwhile cannot approve.
func (s *Server) answer(ctx context.Context, q *question, result []byte) {
	if !s.current().registry.Lists(ctx, q.uses) {
		result = []byte(`{"action":"decline"}`)
	}
	q.answered <- result
}

// takeResponse passes on a client's response. It is false for one to a question
// that is not open here.
func (s *Server) takeResponse(ctx context.Context, from client, m *message) bool {
	q := s.take(questionKey{client: from, id: m.respondsTo})
	if q != nil {
		s.answer(ctx, q, m.clientResult)
	}
	return q != nil || !strings.HasPrefix(m.respondsTo, questionPrefix)
}
