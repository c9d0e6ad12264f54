package main

import (
	"bufio"
	"io"
	"os"
	"sync"
	"time"
)

// maxAnswerDelay is how long an answer may wait for others to share its write.
const maxAnswerDelay = 5 * time.Millisecond

// delayedWriter gathers a batch's answers into few writes: waking the reader
// for each one can cost a quarter as much as the call. What it is given goes
// out within maxAnswerDelay. An error is kept, and returned by every later use.
type delayedWriter struct {
	mu    sync.Mutex
	out   *bufio.Writer
	timer *time.Timer // nil while nothing waits
}

func (w *delayedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer == nil {
		w.timer = time.AfterFunc(maxAnswerDelay, func() { _ = w.flush() })
	}
	return w.out.Write(p)
}

func (w *delayedWriter) flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
	}
	return w.out.Flush()
}

// flushingReader sends the answers before each read, which may block.
type flushingReader struct {
	source io.Reader
	ui     *console
}

func (r flushingReader) Read(p []byte) (int, error) {
	if err := r.ui.flush(); err != nil {
		return 0, err
	}
	return r.source.Read(p)
}

// delayAnswers lets answers wait for each other, unless standard output also
// takes messages or audit records, whose order with the answers would change.
func (c *callCommand) delayAnswers() {
	stdout, err := os.Stdout.Stat()
	if err != nil || c.ui.outIsTerminal || c.audit.file != nil && c.audit.file.file == os.Stdout {
		return
	}
	if stderr, err := os.Stderr.Stat(); err == nil && !os.SameFile(stdout, stderr) {
		c.ui.delayed = &delayedWriter{out: c.ui.out}
		c.ui.out = bufio.NewWriter(c.ui.delayed)
	}
}

// hasEffects reports whether a call could change anything outside itself. Such
// a call is made only once the answers before it are out.
func (c *callCommand) hasEffects(tool string) bool {
	grants := c.host.owner.Options().Tools[tool].Grants
	return len(grants.Files) > 0 || len(grants.Functions) > 0
}
