package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/calltree"
	"github.com/wasmtool/wasmtool/internal/usage"
)

const (
	maxApprovalWait     = 10 * time.Minute
	maxPendingApprovals = 64 // of one caller
	// A script keeps its memory while a person decides. At the default limits, this many
	// of one caller's hold at most half of the budget.
	maxWaitingScripts = 8
)

// Approval asks whether one call may run. Later releases may add fields.
type Approval struct {
	// Caller is the zero value if the call has none.
	Caller capability.Caller
	// Uses has the form tool.<name>.<operation>.
	Uses string
	// With is a JSON object: the arguments, checked and repaired, exactly as the tool
	// will get them. A model wrote them, so show them whole and as plain text.
	With []byte
	// Via names the tool that makes the call, such as a script's. It is empty for a
	// call from outside.
	Via string
}

// An Approver asks a person whether a call may run. It is used for each call of an
// operation with [OperationSpec.Approve], from several goroutines at once, and must
// return soon after ctx ends. The wait uses none of the tool's time.
//
// If it returns false or an error, the call is [abi.Denied]. The error becomes the
// cause, and its text is shown only if it is an [*Error].
type Approver func(ctx context.Context, request Approval) (approved bool, err error)

type approverKey struct{}

// WithApprover returns a context whose calls, and their inner calls, are approved by
// that function. It is for a server that can ask the person behind one request.
// [Options.Approver] takes precedence, so a client cannot approve in its place.
func WithApprover(ctx context.Context, approver Approver) context.Context {
	return context.WithValue(ctx, approverKey{}, approver)
}

// needsApproval reports whether any of the tool's operations does.
func (t *tool) needsApproval() bool {
	for _, op := range t.spec.Operations {
		if op.Approve {
			return true
		}
	}
	return false
}

// requireApproval is the innermost step, so nothing can change a call once it is approved.
func requireApproval(ctx context.Context, c *Call, next func(context.Context) error) error {
	name, operation, _ := ParseUses(c.Uses)
	if t := c.registry.tools[name]; t == nil || !t.spec.Operations[operation].Approve {
		return next(ctx)
	}
	with, err := c.Arguments(ctx)
	if err != nil {
		return err
	}
	c.With, c.withMap = bytes.Clone(with), nil // the caller still has the originals
	request := Approval{Uses: usesPrefix + name + "." + operation, With: bytes.Clone(with)}
	request.Caller, _ = capability.CallerFrom(ctx)
	if c.outer != nil {
		request.Via = c.outer.tool.name
	}
	if err := c.awaitApproval(ctx, request); err != nil {
		return err
	}
	c.approved = true
	return next(ctx)
}

// awaitApproval asks, unless too many of the caller's scripts are held up by questions.
func (c *Call) awaitApproval(ctx context.Context, request Approval) error {
	if caller, scripts := request.Caller.Name, &c.registry.usage.scripts; c.outer != nil && caller != "" {
		if !c.outer.tree.beginQuestion(scripts, caller) {
			return abi.Errorf(abi.Busy, "%d of your scripts or tools are already waiting for approval of their calls; answer those first", maxWaitingScripts)
		}
		defer c.outer.tree.endQuestion(scripts, caller)
	}
	return c.registry.ask(ctx, request)
}

// beginQuestion counts the tree as one waiting script, however many questions it has open.
func (t *callTree) beginQuestion(scripts *usage.Gauge, caller string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.questions == 0 && !scripts.Enter(caller, maxWaitingScripts) {
		return false
	}
	t.questions++
	return true
}

func (t *callTree) endQuestion(scripts *usage.Gauge, caller string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.questions--; t.questions == 0 {
		scripts.Leave(caller)
	}
}

// ask returns nil if the call is approved.
func (r *Registry) ask(ctx context.Context, request Approval) (err error) {
	approver := r.approver
	if approver == nil {
		approver, _ = ctx.Value(approverKey{}).(Approver)
	}
	if approver == nil {
		return abi.Errorf(abi.Denied, "%s needs a person's approval, and there is nobody to ask; call it from a terminal or an MCP client that supports elicitation, or set Options.Approver", request.Uses)
	}
	if !r.usage.pending.Enter(request.Caller.Name, maxPendingApprovals) {
		return abi.Errorf(abi.Busy, "%d of your calls are already waiting for approval; answer those first", maxPendingApprovals)
	}
	defer r.usage.pending.Leave(request.Caller.Name)
	defer calltree.StopClocks(ctx)()
	defer func() {
		if value := recover(); value != nil {
			err = &Error{Code: abi.Internal, Message: "the approver panicked", Cause: fmt.Errorf("panic: %v", value)}
		}
	}()
	waiting, cancel := context.WithTimeout(ctx, maxApprovalWait)
	defer cancel()
	approved, err := approver(waiting, request)
	failure, worded := errors.AsType[*Error](err)
	switch {
	case ctx.Err() != nil:
		return abi.Errorf(contextCode(ctx.Err()), "the call ended while it waited for approval: %w", ctx.Err())
	case waiting.Err() != nil:
		return abi.Errorf(abi.Denied, "%s was not approved within %v", request.Uses, maxApprovalWait)
	case worded:
		return &Error{Code: abi.Denied, Message: failure.Message, Cause: err}
	case err != nil:
		return &Error{Code: abi.Denied, Message: request.Uses + " needs a person's approval, and asking for it failed", Cause: err}
	case !approved:
		return abi.Errorf(abi.Denied, "%s was not approved, and did not run", request.Uses)
	}
	return nil
}
