package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
)

// stdioGrace lets a script that pipes in its requests read their answers, yet
// soon frees what a client that left had started.
const stdioGrace = 2 * time.Second

// cancelGrace is the time after stdioGrace in which the calls that were canceled
// are audited and answered.
const cancelGrace = time.Second

// ServeStdio serves one client, a message to a line, until in or ctx ends.
// Calls in flight then get two seconds to finish. It returns an error only if a
// stream failed, and closes neither; a read of in may outlast it.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	connected, disconnect := context.WithCancel(ctx)
	defer disconnect()
	c := &stdioConn{
		server: s, out: out, disconnect: disconnect,
		requests: make(chan *jsonrpc.Request), answered: make(chan struct{}), closed: make(chan struct{}),
		pending: map[jsonrpc.ID]bool{},
	}
	session, err := s.sdk.Connect(withClient(ctx, client{connected: connected, grace: s.stdioGrace}), c, nil)
	if err != nil {
		return err
	}
	go c.readLines(connected, in)
	<-connected.Done()
	c.stopAccepting()
	select {
	case <-c.answered:
	case <-ctx.Done():
		select {
		case <-c.answered:
		case <-time.After(s.stdioGrace + cancelGrace):
			_ = c.Close()
			return nil // a write may be stuck, and the session with it
		}
	}
	_ = c.Close()
	_ = session.Wait() // the streams' errors are kept in failure
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failure
}

// stdioConn is the SDK's transport and connection. Unlike the SDK's own, it
// answers a bad line and goes on.
type stdioConn struct {
	server     *Server
	disconnect context.CancelFunc
	requests   chan *jsonrpc.Request
	answered   chan struct{} // closed when no more is accepted and nothing is owed
	closed     chan struct{}
	closing    sync.Once

	writing sync.Mutex
	out     io.Writer

	mu         sync.Mutex
	pending    map[jsonrpc.ID]bool // true while the client still wants the answer
	unanswered int                 // answers that are not written yet
	stopped    bool
	failure    error
}

func (c *stdioConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *stdioConn) SessionID() string { return "" }

func (c *stdioConn) Close() error {
	c.closing.Do(func() { close(c.closed) })
	return nil
}

func (c *stdioConn) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case request := <-c.requests:
		return request, nil
	case <-c.closed:
		return nil, io.EOF
	}
}

// Write never fails, since the SDK would then drop the answers that are owed
// without saying so. A stream that failed ends the session through disconnect.
func (c *stdioConn) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		c.mu.Lock()
		wanted := c.pending[response.ID]
		delete(c.pending, response.ID)
		c.mu.Unlock()
		defer c.markAnswered()
		if !wanted {
			return nil
		}
	}
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		c.fail(err)
		return nil
	}
	c.writeLine(append(line, '\n'))
	return nil
}

func (c *stdioConn) writeLine(line []byte) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.out.Write(line); err != nil {
		c.fail(err)
	}
}

func (c *stdioConn) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure == nil {
		c.failure = err
	}
	c.disconnect()
}

func (c *stdioConn) readLines(connected context.Context, in io.Reader) {
	defer c.disconnect()
	lines := bufio.NewReaderSize(in, 64<<10)
	for connected.Err() == nil {
		// Each line gets memory of its own, since its request refers to it.
		line, tooLong, err := text.ReadLine(lines, nil, c.server.maxRequest)
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		if tooLong {
			c.server.metrics.countRefusal("too_large")
			c.writeLine(c.server.tooLarge().encode())
		} else if len(line) > 0 {
			c.accept(line)
		}
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			c.fail(err)
		}
	}
}

func (c *stdioConn) accept(line []byte) {
	request, fault := c.server.readMessage(line)
	if request != nil && !c.track(request) {
		fault = &refusal{code: jsonrpc.CodeInvalidRequest, message: "a request with this id is in flight, or the server is stopping"}
	}
	if fault != nil {
		c.server.metrics.countRefusal("malformed")
		c.writeLine(fault.encode())
	} else if request != nil {
		select {
		case c.requests <- request:
		case <-c.closed:
		}
	}
}

// track notes the answer that a request is owed, or that a client gave one up.
func (c *stdioConn) track(request *jsonrpc.Request) (accepted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if request.IsCall() {
		if _, taken := c.pending[request.ID]; taken || c.stopped {
			return false
		}
		c.pending[request.ID] = true
		c.unanswered++
	} else if request.Method == "notifications/cancelled" {
		if id, _ := readID(jsonscan.Field(request.Params, "requestId")); c.pending[id] {
			c.pending[id] = false
		}
	}
	return true
}

func (c *stdioConn) markAnswered() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unanswered--; c.unanswered == 0 && c.stopped {
		close(c.answered)
	}
}

func (c *stdioConn) stopAccepting() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped = true; c.unanswered == 0 {
		close(c.answered)
	}
}
