// Package boltfile keeps the key-value store in a bbolt file that several processes
// may share. Each space has a lock file, which a call holds to its end. The bbolt
// file has one too, which is held only while it is read or written.
package boltfile

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	bolt "go.etcd.io/bbolt"

	"github.com/wasmtool/wasmtool/internal/kvstore/txn"
)

// Open returns the file at path, without touching it.
func Open(path string) *File {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute // the working folder may change before the first use
	}
	return &File{path: path, mutex: txn.NewMutex()}
}

// Lock implements [txn.Backend].
func (f *File) Lock(_ context.Context, wait txn.Wait, space txn.Space) (txn.Keys, error) {
	if f.closed.Load() {
		return nil, txn.ErrClosed()
	}
	name := nameOf(space)
	digest := sha256.Sum256([]byte(name))
	lock, err := lockNamed(wait, f.path, hex.EncodeToString(digest[:16]))
	if err != nil {
		return nil, err
	}
	return &lockedSpace{file: f, name: name, lock: lock}, nil
}

// Spaces lists the spaces that have keys.
func (f *File) Spaces(ctx context.Context) (spaces []txn.Space, err error) {
	err = f.transact(ctx, false, func(data *bolt.Bucket) error {
		if data == nil {
			return nil
		}
		return data.ForEach(func(key, _ []byte) error {
			if name, own, _ := bytes.Cut(key, []byte{endOfSpace}); string(own) == usageKey {
				spaces = append(spaces, spaceNamed(string(name)))
			}
			return nil
		})
	})
	return spaces, err
}

// lockedSpace implements [txn.Keys].
type lockedSpace struct {
	file *File
	name string
	lock *flock.Flock
}

func (s *lockedSpace) transact(ctx context.Context, write bool, fn func(keyspace) error) error {
	return s.file.transact(ctx, write, func(data *bolt.Bucket) error { return fn(keyspaceOf(data, s.name)) })
}

func (s *lockedSpace) Get(ctx context.Context, key string) (value []byte, err error) {
	err = s.transact(ctx, false, func(keys keyspace) error {
		mapped, err := keys.get(key)
		value = bytes.Clone(mapped)
		return err
	})
	return value, err
}

func (s *lockedSpace) Usage(ctx context.Context, key string) (one, all int64, err error) {
	err = s.transact(ctx, false, func(keys keyspace) (err error) {
		one = keys.costOf(key)
		all, err = keys.used()
		return err
	})
	return one, all, err
}

func (s *lockedSpace) Scan(ctx context.Context, prefix, after string, yield func(string) bool) error {
	return s.transact(ctx, false, func(keys keyspace) error {
		keys.scan(prefix, after)(yield)
		return nil
	})
}

// Commit counts the growth afresh, since a backup may have replaced the file during the call.
func (s *lockedSpace) Commit(ctx context.Context, writes map[string][]byte, _ int64) error {
	// bbolt inserts many keys in quadratic time unless they come in order.
	ordered := slices.Sorted(maps.Keys(writes))
	return s.transact(ctx, true, func(keys keyspace) error {
		used, err := keys.used()
		if err != nil {
			return err
		}
		for _, key := range ordered {
			value := writes[key]
			used += txn.Cost(len(key), len(value)) - keys.costOf(key)
			if err := keys.put(key, value); err != nil {
				return err
			}
		}
		return keys.setUsed(used)
	})
}

func (s *lockedSpace) Unlock() {
	s.file.releaseIfIdle()
	_ = s.lock.Unlock()
}
