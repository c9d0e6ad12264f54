package mcpserver

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/registry"
)

// inputName is the name of our one entry in inputRequests and inputResponses.
const inputName = "approval"

// resumableCall is a call that may span several requests. From revision 2026-07-28 a
// server elicits by ending the request with a question, and the client sends the
// request again with the answer. The call waits here meanwhile: to run it again would
// repeat what a script had done before it asked.
type resumableCall struct {
	*toolCall
	client  client
	request [sha256.Size]byte
	size    int // of the arguments
	left    context.Context
	cancel  context.CancelFunc
	asked   chan *question // taken by the request that is being served, if any
	done    chan struct{}  // closed once the toolCall has its outcome
}

// digestOf identifies a request among those that differ in more than id and answers.
func digestOf(x *exchange) (digest [sha256.Size]byte) {
	h := sha256.New()
	_, _ = fmt.Fprintf(h, "%q", x.stringParam("name"))
	_, _ = h.Write(x.arguments)
	return [sha256.Size]byte(h.Sum(nil))
}

// startResumable runs a call until it ends or has a question.
func (s *Server) startResumable(ctx context.Context, x *exchange, call *toolCall) *callResult {
	c := &resumableCall{toolCall: call, client: x.client, request: digestOf(x), size: len(x.arguments), left: x.left, asked: make(chan *question), done: make(chan struct{})}
	running, cancel := context.WithCancel(registry.WithApprover(context.WithoutCancel(ctx), c.ask))
	c.cancel = cancel
	call.set.inFlight.Add(1)
	arguments := x.arguments
	x.background(func() {
		defer call.set.inFlight.Done()
		defer cancel()
		call.run(running, c.left, arguments)
		close(c.done)
	})
	return c.follow(ctx, x)
}

// resume serves a request that is sent again with an answer.
func (s *Server) resume(ctx context.Context, x *exchange, request *mcp.CallToolRequest) *callResult {
	key := questionKey{client: x.client, id: request.Params.RequestState, request: digestOf(x)}
	result := jsonscan.Field(jsonscan.Field(x.params, "inputResponses"), inputName)
	if result == nil {
		if q, open := s.questions.Load(key); open {
			return inputRequired(q.(*question))
		}
	} else if q := s.take(key); q != nil {
		q.call.events.attach(ctx, request)
		s.answer(ctx, q, result)
		return q.call.follow(ctx, x)
	}
	return s.resultOf(x, abi.Errorf(abi.Denied, "%s, or for other arguments", notWaiting))
}

// follow serves one request, until the call ends or has its next question.
func (c *resumableCall) follow(ctx context.Context, x *exchange) *callResult {
	defer context.AfterFunc(ctx, c.cancel)()
	select {
	case q := <-c.asked:
		c.events.attach(ctx, nil)
		return inputRequired(q)
	case <-c.done:
		return c.finish(x)
	}
}

// ask is the call's approver. A script's questions are asked one at a time.
func (c *resumableCall) ask(ctx context.Context, request registry.Approval) (bool, error) {
	s := c.server
	q, err := newQuestion(c.client, request)
	if err != nil {
		return false, err
	}
	// The request's own memory is released when it ends with the question.
	room, err := s.reserve(ctx, int64(requestOverhead+heapFactor*(c.size+len(q.elicitation))))
	if err != nil {
		return false, err
	}
	defer room.release()
	q.call, q.key.request = c, c.request
	s.questions.Store(q.key, q)
	defer s.questions.Delete(q.key)
	select {
	case c.asked <- q:
	case <-ctx.Done():
		return false, ctx.Err()
	}
	approved, err := s.await(ctx, c.left, q)
	if s.take(q.key) != nil && request.Via != "" {
		c.cancel() // no request can come for the script's result any more
	}
	return approved, err
}

func inputRequired(q *question) *callResult {
	return &callResult{ResultType: "input_required", RequestState: q.key.id, InputRequests: map[string]json.RawMessage{
		inputName: fmt.Appendf(nil, `{"method":"elicitation/create","params":%s}`, q.elicitation),
	}}
}
