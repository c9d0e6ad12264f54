package mcpserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/abi"
)

const (
	bodyTimeout = time.Minute
	// skimTimeout is how long a body that is refused is read on for its id.
	skimTimeout = time.Second
)

// post serves the message, or the batch, in one POST.
func (s *Server) post(w http.ResponseWriter, r *http.Request) {
	body, room, ok := s.readBody(w, r)
	if !ok {
		return
	}
	defer room.release()
	revision := cmp.Or(r.Header.Get(headerRevision), revisionWithoutHeader)
	messages, isBatch := s.readMessages(body, revision)
	first := messages[0]
	if status, fault := checkHeaders(r.Header, first); fault != nil {
		s.refuse(w, status, "malformed", fault, first.rawID)
		return
	}

	client := newClient(r.Context(), r.Header.Get(headerSession))
	if revision >= revisionWithoutHandshake || len(client.session) > maxSessionID {
		client.session = ""
	}
	level, asked := s.clients.logLevel(client)
	out := &responder{w: withWriteDeadline(w), revision: revision, isBatch: isBatch, holdLogs: client.session != "" && !asked}
	var exchanges []*exchange
	for _, m := range messages {
		if m.needsResponse() {
			x := newExchange(withHeaderTrace(r), client, m, out.notify)
			x.keepAlive = out.keepAlive
			exchanges = append(exchanges, x)
		} else if id, ok := m.canceledID(); ok {
			s.clients.cancel(client, id)
		} else if !s.takeResponse(r.Context(), client, m) && !isBatch {
			s.refuse(w, http.StatusBadRequest, "malformed", invalid(notWaiting), nil)
			return
		}
	}
	if len(exchanges) == 0 {
		w.WriteHeader(http.StatusAccepted)
		return
	}

	var state *mcp.ServerSessionState
	var unsolicited func([]byte)
	switch {
	case first.method == "subscriptions/listen" && !isBatch:
		unsolicited = out.notify
		defer out.keepAlive()()
	case revision >= revisionWithoutHandshake:
	case first.method == "initialize" && !isBatch:
		w.Header().Set(headerSession, rand.Text()+sessionMark(first))
	default: // the handshake was another POST, perhaps to another replica
		state = &mcp.ServerSessionState{InitializeParams: &mcp.InitializeParams{ProtocolVersion: revision}, InitializedParams: &mcp.InitializedParams{}, LogLevel: mcp.LoggingLevel(level)} //nolint:staticcheck // deprecated, but clients still ask for logs
	}
	session := s.newSession(context.WithoutCancel(r.Context()), state, unsolicited)
	defer out.finish()
	defer session.end()
	var serving sync.WaitGroup
	for i, x := range exchanges {
		if x.fault == nil && slices.ContainsFunc(exchanges[:i], func(other *exchange) bool { return other.id == x.id }) {
			x.fault = idInFlight()
		}
		serving.Go(func() {
			defer x.end()
			defer s.clients.track(x)()
			if session.serve(x); x.fault == nil && x.method == "logging/setLevel" {
				s.clients.setLogLevel(client, x.stringParam("level"))
			}
			out.respond(x)
		})
	}
	serving.Wait()
}

// readBody returns a body, with the memory that it holds if it is large, or
// else refuses the request.
func (s *Server) readBody(w http.ResponseWriter, r *http.Request) (body []byte, room *hold, ok bool) {
	control := http.NewResponseController(w)
	body, room, err := s.receive(r, control)
	if err == nil {
		_ = control.SetReadDeadline(time.Time{}) // it would cancel a long call
		return body, room, true
	}
	room.release()
	var finder idFinder
	_, _ = finder.Write(body)
	// A client that sends all before it reads would also miss the refusal otherwise.
	if len(body) > 0 || r.Header.Get("Expect") == "" {
		_ = control.SetReadDeadline(time.Now().Add(skimTimeout))
		_, _ = io.CopyN(&finder, r.Body, s.maxRequest+defaultMaxRequest)
	}
	w.Header().Set("Connection", "close")
	switch {
	case errors.Is(err, errOverLimit):
		s.refuse(w, http.StatusRequestEntityTooLarge, "too_large", s.tooLarge(), finder.id)
	case errors.Is(err, abi.TooLarge):
		s.refuse(w, http.StatusRequestEntityTooLarge, "too_large", invalid("%v", err), finder.id)
	case !errors.Is(err, errCutShort):
		w.Header().Set("Retry-After", "1")
		s.refuse(w, http.StatusServiceUnavailable, "busy", &refusal{code: jsonrpc.CodeInternalError, message: err.Error()}, finder.id)
	default:
		s.refuse(w, http.StatusBadRequest, "malformed", &refusal{code: jsonrpc.CodeParseError, message: err.Error()}, finder.id)
	}
	return nil, nil, false
}

var (
	errOverLimit = errors.New("the body is over the limit")
	errCutShort  = errors.New("the body did not arrive whole, or not within a minute")
)

// receive reads the start of a body, and the rest once there is room for all of
// it. Beside an error it returns what it has read and reserved.
func (s *Server) receive(r *http.Request, control *http.ResponseController) (body []byte, room *hold, err error) {
	if r.ContentLength > s.maxRequest {
		return nil, nil, errOverLimit
	}
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout)) // not every writer has deadlines
	source := io.LimitReader(r.Body, s.maxRequest+1)
	body, err = io.ReadAll(io.LimitReader(source, smallMessage+1))
	for filled := len(body) > smallMessage; filled && err == nil && int64(len(body)) <= s.maxRequest; {
		// A body of unknown length grows in steps. One byte more shows where it ends.
		size := min(4*int64(len(body)), s.maxRequest) + 1
		if r.ContentLength >= int64(len(body)) {
			size = r.ContentLength + 1
		}
		more, noRoom := s.reserve(r.Context(), heapFactor*size)
		if noRoom != nil {
			return body, room, noRoom
		}
		room.release()
		room = more
		_ = control.SetReadDeadline(time.Now().Add(bodyTimeout))
		body = append(make([]byte, 0, size), body...)
		for len(body) < cap(body) && err == nil {
			var n int
			n, err = source.Read(body[len(body):cap(body)])
			body = body[:len(body)+n]
		}
		if errors.Is(err, io.EOF) {
			filled, err = false, nil
		}
	}
	switch {
	case int64(len(body)) > s.maxRequest:
		return body, room, errOverLimit
	case err != nil:
		return body, room, errCutShort
	}
	return body, room, nil
}

func (s *Server) refuse(w http.ResponseWriter, status int, reason string, fault *refusal, id []byte) {
	s.metrics.countRefusal(reason)
	setJSONHeaders(w.Header())
	w.WriteHeader(status)
	_, _ = withWriteDeadline(w).Write(append(fault.encode(id), '\n'))
}
