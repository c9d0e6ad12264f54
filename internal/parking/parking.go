// Package parking lets a host function that only sometimes waits for another system
// give up its call's slot. The runtime parks a call for most such functions by their
// name, but the name of a kv function does not tell a local file from a database.
package parking

import "context"

type key struct{}

// With returns the context for a host function whose call is parked by calling park.
func With(ctx context.Context, park func()) context.Context {
	return context.WithValue(ctx, key{}, park)
}

// Park frees the call's slot until the host function returns. Only that function's
// own goroutine may call it.
func Park(ctx context.Context) {
	if park, ok := ctx.Value(key{}).(func()); ok {
		park()
	}
}
