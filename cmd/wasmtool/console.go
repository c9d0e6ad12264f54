package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	goruntime "runtime"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/term"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
)

// console is the three standard streams. Standard output belongs to the
// command's goroutine; standard error may be written from any.
type console struct {
	in            io.Reader
	out           *bufio.Writer
	delayed       *delayedWriter // what out writes to in a batch, or nil
	inIsTerminal  bool
	outIsTerminal bool
	errIsTerminal bool

	mu     sync.Mutex
	err    io.Writer
	status *status // the one line on standard error that is redrawn, or nil
}

func newConsole() *console {
	isTerminal := func(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
	return &console{
		in:            os.Stdin,
		out:           bufio.NewWriterSize(os.Stdout, 32<<10),
		err:           os.Stderr,
		inIsTerminal:  isTerminal(os.Stdin),
		outIsTerminal: isTerminal(os.Stdout),
		errIsTerminal: isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb",
	}
}

// say writes a message to standard error, as text whatever it holds. Lines
// after the first are indented, so that they cannot pass for messages of ours.
func (c *console) say(message string) {
	message = strings.ReplaceAll(text.PrintableLines(strings.TrimRight(message, "\r\n")), "\n", "\n    ")
	c.mu.Lock()
	defer c.mu.Unlock()
	c.status.erase(c.err)
	_, _ = io.WriteString(c.err, message+"\n") // there is nowhere left to report a failure
}

// printf writes to standard output. An error is kept until flush.
func (c *console) printf(format string, args ...any) { _, _ = fmt.Fprintf(c.out, format, args...) }

// printValue writes a Go value as JSON, and flushes.
func (c *console) printValue(value any) error {
	writeJSON(c.out, marshal(value), c.outIsTerminal)
	return c.flush()
}

// flush sends what was printed.
func (c *console) flush() error {
	err := c.out.Flush()
	if err == nil && c.delayed != nil {
		err = c.delayed.flush()
	}
	return c.checkOutput(err)
}

// flushSoon is flush, but may leave the write to the delayedWriter.
func (c *console) flushSoon() error { return c.checkOutput(c.out.Flush()) }

// checkOutput reports a failed write. A reader that has left, such as head, is no news.
func (c *console) checkOutput(err error) error {
	if err == nil {
		return nil
	}
	if !isClosedPipe(err) {
		c.say("wasmtool: the output was lost: " + err.Error())
	}
	return exitFailed
}

// marshal encodes one of this program's own types.
func marshal(value any) []byte {
	data, err := jsonscan.AppendValue(nil, value)
	if err != nil {
		panic(err)
	}
	return append(data, '\n')
}

func isClosedPipe(err error) bool {
	const brokenPipe, noData = syscall.Errno(109), syscall.Errno(232) // as Windows says it
	return errors.Is(err, syscall.EPIPE) || goruntime.GOOS == "windows" && (errors.Is(err, brokenPipe) || errors.Is(err, noData))
}
