// Package capability defines host functions: the only way, beside WASI, in
// which a guest reaches anything outside its own memory.
//
// A guest imports a host function by name, sends it a JSON object and gets one
// back. It can call only those in a [Set] that the host put among that tool's
// Grants.Functions. There are three ways to get a Set:
//
//   - [Host] makes one from an ordinary Go function with typed arguments.
//   - The packages httpgrant, kv and catalog each return a ready one.
//   - A [Func] works on raw JSON. Through its [Call] it can charge fuel, keep
//     state for the length of one tool call, and commit when that succeeds.
//
// The runtime checks each request before a function sees it and each reply
// before the guest does, enforces the call's limits around it, and turns a panic
// into an internal error.
package capability

import (
	"context"
	"errors"
	"slices"
)

// Func is a host function. The request is a well-formed JSON object without
// duplicate keys. It is the function's own copy, which it may keep or reply
// with. The result is a JSON object; nil stands for {}. Different tool calls may
// run the same Func at once.
//
// The context is the caller's, bounded by the call's deadline, and the function
// must return soon after it ends. An *abi.Error reaches the guest with its code
// and message. Any other error may hold host details, so the guest learns only
// that the function is unavailable, and the caller finds the error as the cause.
type Func func(ctx context.Context, call *Call, request []byte) ([]byte, error)

// Set holds host functions under the names by which guests import them, such
// as "catalog.search".
type Set map[string]Func

// Call is what the host functions of one tool call share. They run one at a
// time, so it needs no locking. The runtime makes one for each tool call; to
// test a Func directly, pass it a zero Call.
type Call struct {
	// Tool is the configured name of the calling tool.
	Tool string
	// MaxReply is the size in bytes past which a reply is refused, so that a
	// function can stop reading early.
	MaxReply int64
	// Reserve has at least that many bytes count against the host's memory budget
	// until the call ends, or fails with abi.Busy. A function that gathers a large
	// reply calls it as that grows, on its own goroutine, and returns its error.
	// It is nil in a zero Call.
	Reserve func(bytes int64) error

	work   int64
	values map[any]any
	atEnd  []func(succeeded bool) error
}

// Charge adds to the call's fuel for work that the sizes of request and reply
// do not show. One unit is about one machine instruction.
func (c *Call) Charge(work int64) { c.work += max(work, 0) }

// Charged returns the sum of all charges.
func (c *Call) Charged() int64 { return c.work }

// Value returns what SetValue stored under key during this call, or nil.
func (c *Call) Value(key any) any { return c.values[key] }

// SetValue keeps a value until the call ends. As with a context, the key must be
// comparable, and of a type of your own so that it meets no other function's.
func (c *Call) SetValue(key, value any) {
	if c.values == nil {
		c.values = map[any]any{}
	}
	c.values[key] = value
}

// OnEnd registers a function to run once the call's outcome is known, to commit
// or to clean up. An error from it fails a call that had succeeded.
func (c *Call) OnEnd(fn func(succeeded bool) error) { c.atEnd = append(c.atEnd, fn) }

// End runs the OnEnd functions, last first. After one fails, the rest are told
// that the call did not succeed. The runtime calls End; so may a test.
func (c *Call) End(succeeded bool) error {
	var failures []error
	for _, fn := range slices.Backward(c.atEnd) {
		if err := fn(succeeded && failures == nil); err != nil {
			failures = append(failures, err)
		}
	}
	c.atEnd, c.values = nil, nil
	return errors.Join(failures...)
}
