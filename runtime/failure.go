package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	maxMessageBytes   = 4 << 10
	maxPanicTextBytes = 2 << 10
	maxToolCodeBytes  = 128
	maxFrames         = 16 // wasmtime keeps 20, the rewriter's own among them
	maxFrameBytes     = 120
)

func errClosed() error {
	return abi.Errorf(abi.Unavailable, "the tool is closed and takes no more calls")
}

func contextFailure(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return &abi.Error{Code: abi.Timeout, Message: "the caller's deadline passed", Cause: ctx.Err()}
	}
	return &abi.Error{Code: abi.Canceled, Message: "the call was canceled", Cause: ctx.Err()}
}

// recoverAsInternal is deferred. A panic's value may hold host details, so it is
// the error's cause and not its message.
func recoverAsInternal(err *error) {
	if value := recover(); value != nil {
		*err = &abi.Error{Code: abi.Internal, Message: "host code panicked during the call", Cause: fmt.Errorf("panic: %v", value)}
	}
}

// report gives a failure the form in which it leaves the package. It copies,
// since several callers may share one.
func (t *Tool) report(err error, operation string) error {
	failure := abi.Error{Code: abi.Internal, Message: "the host failed", Cause: err}
	if known, ok := errors.AsType[*abi.Error](err); ok {
		failure = *known
		failure.Code = cmp.Or(failure.Code, abi.Internal)
	}
	failure.Message, failure.Tool, failure.Operation = text.Clip(failure.Message, maxMessageBytes), t.spec.Name, operation
	return &failure
}

// explain turns the error that ended guest code into the call's failure.
func (i *instance) explain(err error) error {
	trap, trapped := errors.AsType[*engine.Trap](err)
	failure, byHost := errors.AsType[*abi.Error](err)
	if (byHost && failure.Code != abi.Trap) || (!byHost && !trapped) {
		return err
	}
	var message string
	if exit, exited := errors.AsType[*wasi.ExitError](err); exited {
		message = fmt.Sprintf("the tool exited with status %d before it returned", exit.Code)
	} else if byHost {
		message = failure.Message
	} else {
		message = "the tool trapped: " + trap.Error()
	}
	if words := panicText(i.StandardError()); words != "" {
		message = i.withRefusal(message + ": " + words)
	}
	if trapped {
		message += i.backtrace(trap.Frames)
	}
	if i.run.refusedGrowth != "" {
		return i.outOfMemory(message)
	}
	return &abi.Error{Code: abi.Trap, Message: message}
}

func (i *instance) outOfMemory(then string) error {
	return abi.Errorf(abi.OutOfMemory, "the tool ran out of memory: %s\n%s", i.run.refusedGrowth, then)
}

// panicText picks a guest's panic text from its standard error. Go follows that
// with a dump of stacks, of which the beginning matters.
func panicText(stderr string) string {
	stderr = "\n" + strings.TrimSpace(stderr)
	if at := max(strings.LastIndex(stderr, "\npanic: "), strings.LastIndex(stderr, "\nfatal error: ")); at >= 0 {
		return text.Clip(stderr[at+1:], maxPanicTextBytes)
	}
	return text.Tail(stderr[1:], maxPanicTextBytes)
}

func (i *instance) backtrace(frames []uint32) string {
	var lines []string
	for _, frame := range frames {
		if len(lines) == maxFrames {
			lines = append(lines, "\n  ...")
			break
		}
		if name, ok := i.program.FunctionName(frame); ok {
			lines = append(lines, "\n  at "+text.Clip(text.Printable(text.Clip(name, maxFrameBytes)), maxFrameBytes))
		}
	}
	return strings.Join(lines, "")
}

// guestError decides whose word a guest's error is, so that it cannot pose as the host.
func (i *instance) guestError(claim *abi.Error) error {
	message := text.Clip(cmp.Or(claim.Message, "the tool failed and gave no message"), maxMessageBytes)
	if i.run.refusedGrowth != "" {
		return i.outOfMemory(message)
	}
	if given := i.run.hosts.failures[claim.Code]; len(given) > 0 {
		for _, failure := range slices.Backward(given) {
			if strings.Contains(claim.Message, failure.Message) {
				return failure
			}
		}
		if claim.Code != abi.ToolError { // which is also the code of the guest's own errors
			return given[len(given)-1]
		}
	}
	if claim.Code == abi.InvalidInput {
		return &abi.Error{Code: abi.InvalidInput, Message: message}
	}
	return &abi.Error{Code: abi.ToolError, Message: i.withRefusal(message), ToolCode: text.Clip(string(claim.Code), maxToolCodeBytes)}
}

// withRefusal adds to a guest's words the file that it was refused, since it saw
// only an errno and cannot know which grant it lacks.
func (i *instance) withRefusal(message string) string {
	refusal := i.process.RefusalBehind(message)
	if refusal == "" || !i.run.granted {
		return message
	}
	hint := "\nDuring the call, " + text.Clip(refusal, maxMessageBytes/4)
	return text.Clip(message, maxMessageBytes-len(hint)) + hint
}
