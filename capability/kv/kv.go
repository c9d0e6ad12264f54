// Package kv gives tools a durable key-value store, through the host functions
// kv.get, kv.list, kv.set and kv.delete.
//
// Each tool has keys of its own, found by its configured name, and a quota. A
// call is a transaction: it sees its own writes, which reach the disk together
// if it succeeds and are dropped if it fails. From its first use of the store to
// its end, a call has the tool's keys to itself, so other calls of that tool
// wait, in this process or another. Calls of other tools do not.
//
// [Open] a [Store] once, put [Store.Functions] among the Grants.Functions of each
// tool that may keep keys, and close the store after the registry.
package kv

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"

	"github.com/wasmtool/wasmtool/capability"
)

const (
	defaultQuota = 16 << 20
	maxKeyBytes  = 1024
	maxPageKeys  = 1000
	// keyOverhead is what a key costs beside its text and its value.
	keyOverhead = 64
)

// Options are the terms of one tool's grant.
type Options struct {
	// Quota is how many bytes the tool may keep: its keys, their values as JSON
	// text, and 64 more for each key. Zero means 16 MiB.
	Quota int64
}

// Store is one file that holds the keys of any number of tools. It is safe for
// concurrent use, and several processes may use the same file.
type Store struct {
	file *file

	mu          sync.Mutex
	toolMutexes map[string]mutex // by tool
	holders     sync.Map         // by tool, the *capability.Call that has its mutex
}

// Open returns the store at path. It touches nothing: the file is made by the
// first write, and a fault in it is reported by the calls that use it. Locks
// are kept beside it, in the folder path + ".locks".
func Open(path string) *Store {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute // the working folder may change before the first use
	}
	return &Store{file: &file{path: path, mutex: newMutex()}, toolMutexes: map[string]mutex{}}
}

// Functions returns the host functions that grant a tool its part of the store.
func (s *Store) Functions(opts Options) capability.Set {
	quota := cmp.Or(opts.Quota, defaultQuota)
	bind := func(name string, op func(*transaction, context.Context, request) ([]byte, error)) capability.Func {
		return func(ctx context.Context, call *capability.Call, text []byte) ([]byte, error) {
			req, err := parseRequest(name, text)
			if err != nil {
				return nil, err
			}
			tx, err := s.transactionOf(ctx, call, quota)
			if err != nil {
				return nil, err
			}
			return op(tx, ctx, req)
		}
	}
	return capability.Set{
		"kv.get":    bind("kv.get", (*transaction).get),
		"kv.list":   bind("kv.list", (*transaction).list),
		"kv.set":    bind("kv.set", (*transaction).set),
		"kv.delete": bind("kv.delete", (*transaction).delete),
	}
}

// Close waits for a read or a commit in progress and closes the file. Calls
// that have not ended fail as unavailable, so close the registry first.
func (s *Store) Close() error { return s.file.close() }

func (s *Store) mutexOf(tool string) mutex {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.toolMutexes[tool] == nil {
		s.toolMutexes[tool] = newMutex()
	}
	return s.toolMutexes[tool]
}
