// Command wasmtool runs an AI agent's tools as sandboxed WebAssembly modules.
// docs/reference/cli.md is its manual.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/wasmtool/wasmtool/internal/oauth"
	"github.com/wasmtool/wasmtool/registry"
)

// The exit statuses of a command that did not succeed.
const (
	exitFailed   exitStatus = 1 // a call failed
	exitUnusable exitStatus = 2 // the command line, config or catalog is unusable
)

// exitStatus ends a command that has already said what went wrong.
type exitStatus int

func (exitStatus) Error() string { return "the command failed" }

func main() {
	useCompileSubprocess()
	ui := newConsole()
	root := newRootCommand(ui)
	status := conclude(ui, root.ExecuteContext(watchSignals()))
	// A server, or an interrupted command, ends without closing its grants.
	oauth.PrepareExit(func() { ui.say("wasmtool: waiting to save a renewed OAuth token; stopping now may lose the login") })
	os.Exit(int(status))
}

// watchSignals returns a context that the first interrupt cancels. The second
// one ends the process, as if nobody were listening.
func watchSignals() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	// With a listener, a closed pipe is an error from Write and not sudden death.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return ctx
}

// conclude reports a command's error, if that is still to do, and picks the exit status.
func conclude(ui *console, err error) exitStatus {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return status
	}
	ui.say("wasmtool: " + err.Error())
	if _, ok := errors.AsType[*registry.Error](err); ok {
		return exitFailed
	}
	return exitUnusable
}
