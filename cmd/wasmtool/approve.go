package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/registry"
)

// withTerminalApprover lets the person at the terminal approve calls. Piped input
// approves nothing, and nor does somebody who cannot see the question.
func withTerminalApprover(ctx context.Context, ui *console) context.Context {
	if !ui.inIsTerminal || !term.IsTerminal(int(os.Stderr.Fd())) {
		return ctx
	}
	return registry.WithApprover(ctx, ui.approver())
}

// approver asks one question at a time, since a script's calls may run side by side.
func (c *console) approver() registry.Approver {
	asking := make(chan struct{}, 1)
	return func(ctx context.Context, request registry.Approval) (bool, error) {
		select {
		case asking <- struct{}{}:
			defer func() { <-asking }()
		case <-ctx.Done():
			return false, ctx.Err()
		}
		var with bytes.Buffer
		if err := json.Indent(&with, bytes.TrimSpace(request.With), "", "  "); err != nil {
			return false, err
		}
		subject := request.Uses
		if request.Via != "" {
			subject += ", called by " + request.Via + ","
		}
		c.hideStatus()
		c.say("wasmtool: " + subject + " needs your approval. Its arguments:\n" + string(text.VisibleJSON(with.String())))
		c.mu.Lock()
		_, err := io.WriteString(c.err, "Run it? [y/N] ")
		c.mu.Unlock()
		if err != nil {
			return false, err
		}
		answer := strings.ToLower(strings.TrimSpace(readAnswer(&interruptibleReader{ctx: ctx, source: c.in})))
		return answer == "y" || answer == "yes", nil
	}
}

// readAnswer reads a line and nothing after it. One that is not finished counts as empty.
func readAnswer(r io.Reader) string {
	var line []byte
	for next := make([]byte, 1); ; line = append(line, next[0]) {
		if _, err := io.ReadFull(r, next); err != nil {
			return ""
		}
		if next[0] == '\n' {
			return string(line)
		}
	}
}
