package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/wasmtool/wasmtool/abi"
)

const (
	// stdioGrace lets a script that pipes in its requests read their answers, yet
	// soon frees what a client that left had started.
	stdioGrace = 2 * time.Second
	// cancelGrace is the time after stdioGrace in which the calls that were canceled
	// are audited and answered.
	cancelGrace = time.Second
	// maxUnanswered is how many lines may await their answers before no more are read.
	maxUnanswered = 4096
)

// ServeStdio serves one client, a message to a line, until in or ctx ends.
// Calls in flight then get two seconds to finish. It returns an error only if a
// stream failed, and closes neither; a read of in may outlast it. The client acts as
// the caller that ctx has, if any.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	c := &stdioConn{server: s, client: newClient(ctx, rand.Text()), pending: map[jsonrpc.ID]*exchange{}, slots: make(chan struct{}, maxUnanswered)}
	c.connected, c.disconnect = context.WithCancel(ctx)
	defer c.disconnect()
	c.out = newLineWriter(out, c.fail)
	c.session = s.newSession(context.WithoutCancel(ctx), nil, func(notification []byte) {
		if c.shookHands.Load() { // other clients hear only what they subscribe to
			c.notify(notification)
		}
	})
	go c.readLines(in)
	<-c.connected.Done()

	answered := make(chan struct{})
	go func() {
		defer close(answered)
		c.mu.Lock()
		c.stopped = true
		c.mu.Unlock()
		c.unanswered.Wait()
		c.session.end()
		c.out.close()
	}()
	select {
	case <-answered:
	case <-ctx.Done():
		select {
		case <-answered:
		case <-time.After(s.stdioGrace + cancelGrace):
			return nil // a write may be stuck
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failure
}

// stdioConn serves the client at the other end of a pair of streams. Unlike the
// SDK's own transport, it answers a bad line and goes on.
type stdioConn struct {
	server     *Server
	session    *session
	out        *lineWriter
	connected  context.Context // ends with the input, or when a stream fails
	disconnect context.CancelFunc
	revision   string // of the handshake; only readLines uses it
	client     client // likewise
	shookHands atomic.Bool
	slots      chan struct{} // has an entry for each unanswered line
	unanswered sync.WaitGroup

	mu      sync.Mutex
	pending map[jsonrpc.ID]*exchange
	stopped bool // no more lines are accepted
	failure error
}

func (c *stdioConn) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure == nil {
		c.failure = err
	}
	c.disconnect()
}

func (c *stdioConn) notify(notification []byte) {
	c.out.send(func(w *bufio.Writer) { _, _ = w.Write(notification) })
}

func (c *stdioConn) readLines(in io.Reader) {
	defer c.disconnect()
	lines := bufio.NewReaderSize(in, smallMessage)
	for c.connected.Err() == nil {
		line, skipped, err := readLine(lines, c.server.maxRequest)
		if skipped != nil {
			c.server.metrics.countRefusal("too_large")
			c.accept([]*message{{rawID: skipped.id, refusal: c.server.tooLarge()}}, false, 0)
		} else if len(bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))) > 0 {
			messages, isBatch := c.server.readMessages(line, c.revision)
			c.accept(messages, isBatch, len(line))
		}
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			c.fail(err)
		}
	}
}

// readLine returns a line in memory of its own. One of more than limit bytes,
// its line end aside, is not held, but passes through skipped.
func readLine(r *bufio.Reader, limit int64) (line []byte, skipped *idFinder, err error) {
	var parts [][]byte
	var length int64
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = r.ReadSlice('\n')
		parts = append(parts, bytes.Clone(part))
		if skipped == nil && length+int64(len(bytes.TrimRight(part, "\r\n"))) > limit {
			skipped = &idFinder{}
		}
		if length += int64(len(part)); skipped != nil {
			for _, part := range parts {
				_, _ = skipped.Write(part)
			}
			parts = nil
		}
	}
	return bytes.Join(parts, nil), skipped, err
}

// accept starts on the messages of one line, which had size bytes.
func (c *stdioConn) accept(messages []*message, isBatch bool, size int) {
	exchanges := c.track(messages)
	if len(exchanges) == 0 {
		return
	}
	c.slots <- struct{}{}
	// While a large line waits for room, the next stays in the pipe.
	var room *hold
	var noRoom error
	if size > smallMessage && (isBatch || exchanges[0].fault == nil) {
		room, noRoom = c.server.reserve(context.WithoutCancel(c.connected), heapFactor*int64(size))
	}
	var serving sync.WaitGroup
	for _, x := range exchanges {
		switch {
		case noRoom != nil && x.fault == nil:
			c.server.turnAway(x, noRoom)
		case x.method == "initialize" || x.method == "logging/setLevel": // these bear on the lines that follow
			if c.session.serve(x); x.fault == nil && x.method == "initialize" {
				c.revision = x.stringParam("protocolVersion")
				c.client.session += sessionMark(x.message)
				c.shookHands.Store(true)
			}
		default:
			serving.Go(func() { c.serve(x) })
		}
	}
	go func() {
		defer c.unanswered.Done()
		serving.Wait()
		c.respond(exchanges, isBatch, room)
		<-c.slots
	}()
}

// track carries out the cancellations and responses among messages, and returns an exchange
// for each one that is owed a response. If there are any, it counts their line.
func (c *stdioConn) track(messages []*message) (exchanges []*exchange) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range messages {
		if c.stopped {
			break
		}
		if !m.needsResponse() {
			if id, ok := m.canceledID(); ok && c.pending[id] != nil {
				c.pending[id].cancel(errCanceledByClient)
			}
			c.server.takeResponse(c.connected, c.client, m)
			continue
		}
		x := newExchange(context.WithoutCancel(c.connected), c.client, m, c.notify)
		x.left, x.outliving = c.connected, &c.unanswered
		if x.fault == nil && c.pending[m.id] != nil {
			x.fault = idInFlight()
		} else if x.fault == nil {
			c.pending[m.id] = x
		}
		exchanges = append(exchanges, x)
	}
	if len(exchanges) > 0 {
		c.unanswered.Add(1)
	}
	return exchanges
}

func (c *stdioConn) serve(x *exchange) {
	if x.method != "subscriptions/listen" {
		c.session.serve(x)
		return
	}
	// The SDK keeps one subscription to a session, and a client may have several.
	own := c.server.newSession(x.ctx, nil, c.notify)
	defer own.end()
	own.serve(x)
}

// respond writes the responses to one line, and releases their memory. While the
// client reads nothing, large ones give way to an error.
func (c *stdioConn) respond(exchanges []*exchange, isBatch bool, room *hold) {
	var wanted []*exchange
	c.mu.Lock()
	for _, x := range exchanges {
		if c.pending[x.id] == x {
			delete(c.pending, x.id)
		}
		if x.wanted() {
			wanted = append(wanted, x)
		}
	}
	c.mu.Unlock()
	write := func(w *bufio.Writer) {
		if !isBatch {
			wanted[0].writeResponse(w)
			return
		}
		separator := "["
		for _, x := range wanted {
			writeString(w, separator)
			x.writeResponse(w)
			separator = ","
		}
		writeString(w, "]")
	}
	begun := len(wanted) == 0 || c.out.send(write)
	for _, x := range exchanges {
		if !begun && x.size() > smallMessage {
			c.server.turnAway(x, abi.Errorf(abi.Busy, "the request was carried out, but its answer was dropped, since the client read nothing for %v", writeTimeout))
		}
		x.arguments = nil
		x.end()
	}
	room.release()
	if !begun {
		c.out.sendPatiently(write)
	}
}
