package mcpserver

import (
	"crypto/rand"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	// A client must take each writePiece of a response within writeTimeout.
	writePiece   = 256 << 10
	writeTimeout = 30 * time.Second
	// heartbeat keeps a proxy from dropping a quiet stream.
	heartbeat      = 25 * time.Second
	heartbeatEvent = ": ok\n\n"

	listChanged = eventStart + `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}` + eventEnd
)

// streamChanges tells of reloads on the GET stream, where clients from before
// subscriptions/listen expect them. The SDK has none when it keeps no sessions.
func (s *Server) streamChanges(w *deadlineWriter, r *http.Request) {
	if revision := r.Header.Get(headerRevision); revision != "" && !slices.Contains(revisions, revision) {
		s.refuse(w, http.StatusBadRequest, "malformed", unknownRevision(revision), nil)
		return
	}
	if !strings.Contains(strings.Join(r.Header.Values("Accept"), ","), "text/event-stream") {
		w.Header().Set("Allow", "GET, POST")
		writeText(w, http.StatusMethodNotAllowed, "this is an MCP endpoint: send requests by POST, or accept text/event-stream to hear of changes")
		return
	}
	ctx, cancel := s.whileLoggedIn(r.Context())
	defer cancel()
	setStreamHeaders(w.Header())
	// A client gives up on a stream that keeps ending without a new id.
	event := "id: " + rand.Text() + "\n\n"
	if r.Header.Get("Last-Event-ID") != "" {
		event += listChanged // it may have missed one while it was away
	}
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	for changed := s.nextChange(); ; {
		if _, err := io.WriteString(w, event); err != nil {
			return
		}
		w.Flush()
		select {
		case <-changed:
			changed, event = s.nextChange(), listChanged
		case <-beat.C:
			event = heartbeatEvent
		case <-s.draining.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

// deadlineWriter gives up on a client that has stopped reading, which would
// otherwise hold its call's place and its answer's memory for ever.
type deadlineWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	limit   time.Time // if set, no write may end later
}

func withWriteDeadline(w http.ResponseWriter) *deadlineWriter {
	return &deadlineWriter{ResponseWriter: w, control: http.NewResponseController(w)}
}

func (w *deadlineWriter) Write(p []byte) (written int, err error) {
	defer w.setDeadline(time.Time{})
	for piece := range slices.Chunk(p, writePiece) {
		w.setDeadline(time.Now().Add(writeTimeout))
		n, err := w.ResponseWriter.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

func (w *deadlineWriter) Flush() {
	w.setDeadline(time.Now().Add(writeTimeout))
	defer w.setDeadline(time.Time{})
	_ = w.control.Flush() // a failure ends the request's context
}

func (w *deadlineWriter) setDeadline(t time.Time) {
	if !w.limit.IsZero() && t.After(w.limit) {
		t = w.limit
	}
	_ = w.control.SetWriteDeadline(t) // not every writer has deadlines
}
