package mcpserver

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// errCanceledByClient is the cause with which a request ends that gets no response.
var errCanceledByClient = errors.New("the client canceled the request")

// exchange is one request on its way through the server, on either transport.
// The SDK sees only its envelope. The arguments and the answer, which may be
// large, go round it here, since it would copy and parse each several times.
type exchange struct {
	*message
	ctx    context.Context // ends when the client cancels, or closes its HTTP request
	cancel context.CancelCauseFunc
	left   context.Context           // over stdio, ends with the input, after which a call has a grace
	notify func(notification []byte) // sends one that belongs to this request
	hold   *hold
	client client
	// keepAlive, if set, keeps a proxy from dropping the reply while it is quiet.
	keepAlive func() (stop func())
	// outliving, if set, counts the work that goes on after the response.
	outliving *sync.WaitGroup

	// The outcome: a refusal, or the SDK's result with a call's answer beside it.
	done   chan struct{} // closed when the SDK has responded
	fault  *refusal
	result []byte
	answer *answer
}

type exchangeKey struct{}

func newExchange(ctx context.Context, from client, m *message, notify func([]byte)) *exchange {
	x := &exchange{message: m, client: from, left: context.Background(), notify: notify, fault: m.refusal, done: make(chan struct{})}
	x.ctx, x.cancel = context.WithCancelCause(ctx)
	return x
}

func (x *exchange) wanted() bool { return !errors.Is(context.Cause(x.ctx), errCanceledByClient) }

// background starts work that may outlive the exchange.
func (x *exchange) background(work func()) {
	if x.outliving != nil {
		x.outliving.Go(work)
	} else {
		go work()
	}
}

// size is the memory that the response holds.
func (x *exchange) size() int { return len(x.result) + x.answer.size() }

// end must follow once the response is written or given up.
func (x *exchange) end() {
	x.cancel(nil)
	x.hold.release()
	x.hold = nil
}

// writeResponse writes one line, without its end.
func (x *exchange) writeResponse(w *bufio.Writer) {
	if x.fault != nil {
		_, _ = w.Write(x.fault.encode(x.rawID))
		return
	}
	writeString(w, `{"jsonrpc":"2.0","id":`+string(x.rawID)+`,"result":`)
	rest := x.result
	if x.answer != nil {
		writeString(w, "{")
		x.answer.writeMembers(w)
		if rest = rest[1:]; len(rest) > len("}") {
			writeString(w, ",")
		}
	}
	writeReplacing(w, rest, onOneLine)
	writeString(w, "}")
}

// turnAway ends an exchange for lack of memory. A model hears of it as of any
// call that is busy.
func (s *Server) turnAway(x *exchange, err error) {
	s.metrics.countRefusal("busy")
	x.answer = nil
	if x.method == "tools/call" {
		x.result = encodeValue(s.resultOf(x, err))
	} else {
		x.result, x.fault = nil, &refusal{code: jsonrpc.CodeInternalError, message: err.Error()}
	}
}

// session is a session of the SDK, for which it is transport and connection.
// Over stdio it lasts as long as the client, and over HTTP for one POST.
type session struct {
	server      *Server
	sdk         *mcp.ServerSession
	unsolicited func(notification []byte) // takes those that belong to no request; may be nil
	requests    chan *jsonrpc.Request
	closed      chan struct{}
	closing     sync.Once

	mu      sync.Mutex
	pending map[jsonrpc.ID]*exchange
}

// newSession starts from state, which is nil unless a handshake is taken as done.
func (s *Server) newSession(ctx context.Context, state *mcp.ServerSessionState, unsolicited func([]byte)) *session {
	c := &session{server: s, unsolicited: unsolicited, requests: make(chan *jsonrpc.Request), closed: make(chan struct{}), pending: map[jsonrpc.ID]*exchange{}}
	c.sdk, _ = s.sdk.Connect(ctx, c, &mcp.ServerSessionOptions{State: state}) // only a transport can fail it
	return c
}

// end must wait until every request has its response.
func (c *session) end() {
	_ = c.Close()
	_ = c.sdk.Wait() // the connection has no errors
}

// serve returns when the exchange has its outcome. Its id must not be in flight.
func (c *session) serve(x *exchange) {
	if x.fault != nil {
		return
	}
	if x.needsRoom() {
		var err error
		bytes := requestOverhead + decodedFactor*len(x.params)
		// Large arguments were counted as they were read. Asking for them again would
		// make a request wait for the memory that it holds itself.
		if len(x.arguments) <= smallMessage {
			bytes += heapFactor * len(x.arguments)
		}
		if x.hold, err = c.server.reserve(x.ctx, int64(bytes)); err != nil {
			c.server.turnAway(x, err)
			return
		}
	}
	// The SDK hands Extra on to Server.intercept, which finds the exchange by it.
	extra := &mcp.RequestExtra{}
	c.server.exchanges.Store(extra, x)
	defer c.server.exchanges.Delete(extra)
	c.mu.Lock()
	c.pending[x.id] = x
	c.mu.Unlock()
	c.requests <- &jsonrpc.Request{ID: x.id, Method: x.method, Params: x.params, Extra: extra}
	<-x.done
	x.hold.setAnswer(x.size())
}

func (c *session) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *session) SessionID() string { return "" }

func (c *session) Close() error {
	c.closing.Do(func() { close(c.closed) })
	return nil
}

func (c *session) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case request := <-c.requests:
		return request, nil
	case <-c.closed:
		return nil, io.EOF
	}
}

// Write never fails, since the SDK would then drop the responses that are owed.
func (c *session) Write(ctx context.Context, m jsonrpc.Message) error {
	if response, ok := m.(*jsonrpc.Response); ok {
		c.mu.Lock()
		x := c.pending[response.ID]
		delete(c.pending, response.ID)
		c.mu.Unlock()
		if x.result = response.Result; response.Error != nil {
			x.fault = refusalOf(response.Error)
		}
		close(x.done)
		return nil
	}
	send := c.unsolicited
	if x, ok := ctx.Value(exchangeKey{}).(*exchange); ok {
		if send = x.notify; !x.wanted() {
			return nil
		}
	}
	if notification, err := jsonrpc.EncodeMessage(m); err == nil && send != nil {
		send(notification)
	}
	return nil
}
