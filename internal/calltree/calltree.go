// Package calltree lets a call that a tool made find the calls above it. The
// runtime puts a [Parent] in the context that it gives tools.call, and so every
// part of the host that serves the inner call can see it.
package calltree

import (
	"context"

	"github.com/wasmtool/wasmtool/abi"
)

// Parent is a call that is waiting for the calls that it made.
type Parent interface {
	// Includes reports whether a *capability.Call is that of this call or of one
	// above it. Waiting for a lock that such a call holds would never end.
	Includes(call any) bool
	// Failed notes an error that the guest gets inside a reply, so that it can
	// pass that on as the host's. Only the parent's own goroutine may call it.
	Failed(*abi.Error)
}

type key struct{}

// With returns the context for the calls that a parent makes.
func With(ctx context.Context, parent Parent) context.Context {
	return context.WithValue(ctx, key{}, parent)
}

// From returns the parent of the call that has this context, or nil.
func From(ctx context.Context) Parent {
	parent, _ := ctx.Value(key{}).(Parent)
	return parent
}
