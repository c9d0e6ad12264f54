// Package txn is the part of the key-value store that is the same wherever the
// keys are kept: the four host functions, a call's transaction, and quotas.
//
// Keys lie in a [Space], which belongs to a tool, and perhaps to one of its callers
// or tenants. A [Store] locks a call's space at its first use, keeps its writes in
// memory, and commits them when it succeeds. A [Backend] stores the keys, and
// keeps other processes out of a locked space.
package txn

import (
	"context"

	"github.com/wasmtool/wasmtool/abi"
)

const (
	// MaxPageKeys is the most keys that kv.list returns at once.
	MaxPageKeys = 1000

	defaultQuota = 16 << 20
	maxKeyBytes  = 1024
	// keyOverhead is what a key costs beside its text and its value.
	keyOverhead = 64
)

// Backend is where keys are kept. Its errors are shown to the guest if they are
// an *abi.Error.
type Backend interface {
	// Lock waits until no other process has the space.
	Lock(ctx context.Context, wait Wait, space Space) (Keys, error)
}

// Keys is a locked space, for use by one goroutine until Unlock.
type Keys interface {
	// Get returns nil for a missing key.
	Get(ctx context.Context, key string) ([]byte, error)
	// Usage returns the [Cost] of one key, and of all.
	Usage(ctx context.Context, key string) (one, all int64, err error)
	// Scan yields in byte order the keys that begin with prefix and sort after after.
	Scan(ctx context.Context, prefix, after string, yield func(key string) bool) error
	// Commit stores all of the writes or none. A nil value deletes its key, and growth
	// is what the writes add to the cost of the space. Only Unlock may follow.
	Commit(ctx context.Context, writes map[string][]byte, growth int64) error
	// Unlock lets others have the space.
	Unlock()
}

// Cost is what an entry counts against the quota. No value means no entry.
func Cost(keyBytes, valueBytes int) int64 {
	if valueBytes == 0 {
		return 0
	}
	return int64(keyBytes) + int64(valueBytes) + keyOverhead
}

// ErrClosed is the error of a backend that has been closed.
func ErrClosed() error { return abi.Errorf(abi.Unavailable, "the key-value store is closed") }
