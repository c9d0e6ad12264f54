package mcpserver

import (
	"bufio"
	"io"
	"slices"
	"sync"
	"time"
)

// lineWriter writes whole lines to a stream that has no deadlines. It does so on
// a goroutine of its own, so that a client that stops reading holds up only that.
type lineWriter struct {
	out     io.Writer
	lines   chan func(*bufio.Writer)
	closing chan struct{}
	closed  chan struct{}

	mu      sync.Mutex
	stalled chan struct{} // closed while a write has been stuck for writeTimeout
}

// newLineWriter calls fail for each line that could not be written.
func newLineWriter(out io.Writer, fail func(error)) *lineWriter {
	l := &lineWriter{out: out, lines: make(chan func(*bufio.Writer)), closing: make(chan struct{}), closed: make(chan struct{}), stalled: make(chan struct{})}
	go func() {
		defer close(l.closed)
		w := bufio.NewWriterSize(l, smallMessage)
		for {
			select {
			case write := <-l.lines:
				write(w)
				if err := w.Flush(); err != nil {
					fail(err)
				}
			case <-l.closing:
				return
			}
		}
	}()
	return l
}

// send returns when the line is written or the stream has stalled, and reports
// whether the line was begun. One that was begun is finished if the client reads on.
func (l *lineWriter) send(write func(*bufio.Writer)) (begun bool) {
	return l.sendUnless(l.stall(), write)
}

// sendPatiently waits through a stall.
func (l *lineWriter) sendPatiently(write func(*bufio.Writer)) { l.sendUnless(nil, write) }

func (l *lineWriter) sendUnless(stalled <-chan struct{}, write func(*bufio.Writer)) (begun bool) {
	written := make(chan struct{})
	select {
	case l.lines <- func(w *bufio.Writer) {
		defer close(written)
		write(w)
		writeString(w, "\n")
	}:
	case <-stalled:
		return false
	case <-l.closing:
		return false
	}
	select {
	case <-written:
	case <-stalled:
	}
	return true
}

func (l *lineWriter) stall() chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stalled
}

// Write is for the writing goroutine alone.
func (l *lineWriter) Write(p []byte) (written int, err error) {
	for piece := range slices.Chunk(p, writePiece) {
		stalled := l.stall()
		watch := time.AfterFunc(writeTimeout, func() { close(stalled) })
		n, err := l.out.Write(piece)
		if !watch.Stop() {
			l.mu.Lock()
			l.stalled = make(chan struct{})
			l.mu.Unlock()
		}
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// close waits for the line that is being written.
func (l *lineWriter) close() {
	close(l.closing)
	<-l.closed
}
