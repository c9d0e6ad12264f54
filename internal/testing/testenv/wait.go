package testenv

import (
	"context"
	"testing"
	"time"
)

// WaitLimit turns a hang into a failure that names its test. It is long enough
// for a compile under the race detector, and no test depends on being quicker.
const WaitLimit = 5 * time.Minute

// Context returns the test's context, which also ends after WaitLimit.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), WaitLimit)
	t.Cleanup(cancel)
	return ctx
}

// Receive returns the next value of a channel, or fails the test after WaitLimit.
func Receive[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(WaitLimit):
		t.Fatalf("still waiting after %v", WaitLimit)
	}
	return value
}

// Await runs a function that blocks, such as a WaitGroup's Wait, and fails the
// test if it has not returned after WaitLimit.
func Await(t testing.TB, wait func()) {
	t.Helper()
	done := make(chan struct{})
	go func() {
		defer close(done)
		wait()
	}()
	Receive(t, done)
}
