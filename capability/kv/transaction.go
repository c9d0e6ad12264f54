package kv

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/calltree"
)

// Fuel for the work that a message's size does not show.
const (
	lookupFuel = 4096
	visitFuel  = 128 // for each key that a list looks at
)

const foundPrefix = `{"found":true,"value":`

// transaction is one call's use of the store. The call holds the tool's lock,
// so what it reads stays true until it ends.
type transaction struct {
	file  *file
	call  *capability.Call
	quota int64
	// writes holds new values, and nil for a stored key that is to go. The quota
	// bounds the former, and what is stored bounds the latter.
	writes map[string][]byte
	growth int64 // what the writes add to the tool's use
}

// transactionOf returns the call's transaction, which begins if need be.
func (s *Store) transactionOf(ctx context.Context, call *capability.Call, quota int64) (*transaction, error) {
	call.Charge(lookupFuel)
	if tx, ok := call.Value(s).(*transaction); ok {
		return tx, nil
	}
	if parent := calltree.From(ctx); parent != nil {
		if holder, held := s.holders.Load(call.Tool); held && parent.Includes(holder) {
			return nil, abi.Errorf(abi.Denied, "the stored keys of %q are held by a call of it that is waiting for this one; use them in only one of the two", call.Tool)
		}
	}
	unlock, err := s.lockTool(ctx, call.Tool)
	if err != nil {
		return nil, err
	}
	s.holders.Store(call.Tool, call)
	tx := &transaction{file: s.file, call: call, quota: quota, writes: map[string][]byte{}}
	call.SetValue(s, tx)
	call.OnEnd(func(succeeded bool) error {
		defer unlock()
		defer s.holders.Delete(call.Tool)
		defer s.file.releaseIfIdle()
		if !succeeded || len(tx.writes) == 0 {
			return nil
		}
		return tx.commit(ctx)
	})
	return tx, nil
}

func (s *Store) lockTool(ctx context.Context, tool string) (unlock func(), err error) {
	if s.file.closed.Load() {
		return nil, errClosed()
	}
	wait := waitWithin(ctx, "another call of this tool is using its stored keys")
	mutex := s.mutexOf(tool)
	if err := mutex.lock(wait); err != nil {
		return nil, err
	}
	digest := sha256.Sum256([]byte(tool))
	lock, err := lockNamed(wait, s.file.path, hex.EncodeToString(digest[:16]))
	if err != nil {
		mutex.unlock()
		return nil, err
	}
	return func() { _ = lock.Unlock(); mutex.unlock() }, nil
}

func (t *transaction) read(ctx context.Context, fn func(keyspace) error) error {
	return t.file.transact(ctx, t.call.Tool, false, fn)
}

func (t *transaction) get(ctx context.Context, req request) (reply []byte, err error) {
	if value, written := t.writes[req.key]; written {
		return getReply(value), nil
	}
	err = t.read(ctx, func(keys keyspace) error {
		value, err := keys.get(req.key)
		if err == nil && value != nil {
			err = t.checkReadable(value)
		}
		if err == nil {
			reply = getReply(value)
		}
		return err
	})
	return reply, err
}

func getReply(value []byte) []byte {
	if value == nil {
		return []byte(`{"found":false}`)
	}
	return slices.Concat([]byte(foundPrefix), value, []byte("}"))
}

func (t *transaction) checkReadable(value []byte) error {
	if room := t.call.MaxReply - int64(len(foundPrefix+"}")); t.call.MaxReply > 0 && int64(len(value)) > room {
		return abi.Errorf(abi.TooLarge, "the value has %d bytes, and the message limit lets kv.get return %d; raise limits.message", len(value), room)
	}
	return nil
}

func (t *transaction) set(ctx context.Context, req request) ([]byte, error) {
	if err := t.checkReadable(req.value); err != nil {
		return nil, err
	}
	return nil, t.write(ctx, req.key, req.value)
}

func (t *transaction) delete(ctx context.Context, req request) ([]byte, error) {
	return nil, t.write(ctx, req.key, nil)
}

// write buffers a value, or a deletion if that is nil. One that takes no more
// room is allowed even over the quota, which may have been lowered.
func (t *transaction) write(ctx context.Context, key string, value []byte) error {
	var stored, used int64
	err := t.read(ctx, func(keys keyspace) (err error) {
		stored = keys.costOf(key)
		used, err = keys.used()
		return err
	})
	if err != nil {
		return err
	}
	change := cost(len(key), len(value)) - stored
	if earlier, written := t.writes[key]; written {
		change = cost(len(key), len(value)) - cost(len(key), len(earlier))
	}
	if total := used + t.growth + change; change > 0 && total > t.quota {
		return abi.Errorf(abi.TooLarge, "kv.set would bring the tool's stored keys to %d bytes, and its quota is %d; delete keys, or raise grants.kv.quota", total, t.quota)
	}
	t.growth += change
	if value == nil && stored == 0 {
		delete(t.writes, key)
	} else {
		t.writes[key] = value
	}
	return nil
}

func (t *transaction) commit(ctx context.Context) error {
	// bbolt inserts many keys in quadratic time unless they come in order.
	ordered := slices.Sorted(maps.Keys(t.writes))
	return t.file.transact(ctx, t.call.Tool, true, func(keys keyspace) error {
		used, err := keys.used()
		if err != nil {
			return err
		}
		for _, key := range ordered {
			value := t.writes[key]
			used += cost(len(key), len(value)) - keys.costOf(key)
			if err := keys.put(key, value); err != nil {
				return err
			}
		}
		return keys.setUsed(used)
	})
}
