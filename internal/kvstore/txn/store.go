package txn

import (
	"cmp"
	"context"
	"sync"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/calltree"
	"github.com/wasmtool/wasmtool/internal/parking"
)

// Store runs transactions on a backend. The calls of this process queue for a space
// in memory, so the backend sees only one of them at a time.
type Store struct {
	// Remote says that the backend is another system. A call then gives up its slot
	// while it waits for a space, so that an outage does not hold up other tools.
	Remote  bool
	backend Backend

	mu     sync.Mutex
	queues map[Space]*queue // only of the spaces in use, however many callers there are
}

// queue is the calls that hold or want one space. Store.mu guards its fields.
type queue struct {
	mutex  Mutex
	calls  int
	holder *capability.Call
}

// NewStore returns a store that is safe for concurrent use.
func NewStore(backend Backend) *Store { return &Store{backend: backend, queues: map[Space]*queue{}} }

// Functions returns the host functions of one grant. A zero quota is the default.
func (s *Store) Functions(per string, quota int64) capability.Set {
	quota = cmp.Or(quota, defaultQuota)
	bind := func(name string, op func(*transaction, context.Context, request) ([]byte, error)) capability.Func {
		return func(ctx context.Context, call *capability.Call, text []byte) ([]byte, error) {
			req, err := parseRequest(name, text)
			if err != nil {
				return nil, err
			}
			tx, err := s.transactionOf(ctx, call, per, quota)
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

// transactionOf returns the call's transaction, which begins if need be.
func (s *Store) transactionOf(ctx context.Context, call *capability.Call, per string, quota int64) (*transaction, error) {
	call.Charge(lookupFuel)
	if tx, ok := call.Value(s).(*transaction); ok {
		return tx, nil
	}
	space, err := spaceOf(ctx, call.Tool, per)
	if err != nil {
		return nil, err
	}
	keys, unlock, err := s.lock(ctx, call, space)
	if err != nil {
		return nil, err
	}
	tx := &transaction{space: space, keys: keys, call: call, quota: quota, writes: map[string][]byte{}}
	call.SetValue(s, tx)
	call.OnEnd(func(succeeded bool) error {
		defer unlock()
		if !succeeded || len(tx.writes) == 0 {
			return nil
		}
		return keys.Commit(ctx, tx.writes, tx.growth)
	})
	return tx, nil
}

// lock gives a call the space, first among this process's calls and then among processes.
func (s *Store) lock(ctx context.Context, call *capability.Call, space Space) (keys Keys, unlock func(), err error) {
	q, holder := s.join(space)
	defer func() {
		if err != nil {
			s.leave(space, q)
		}
	}()
	if parent := calltree.From(ctx); parent != nil && holder != nil && parent.Includes(holder) {
		return nil, nil, abi.Errorf(abi.Denied, "the stored keys of %q are held by a call of it that is waiting for this one; use them in only one of the two", call.Tool)
	}
	if s.Remote {
		parking.Park(ctx)
	}
	wait := WaitWithin(ctx, "another call of this tool is using its stored keys")
	if err := q.mutex.Lock(wait); err != nil {
		return nil, nil, err
	}
	if keys, err = s.backend.Lock(ctx, wait, space); err != nil {
		q.mutex.Unlock()
		return nil, nil, err
	}
	s.setHolder(q, call)
	return keys, func() {
		keys.Unlock()
		s.setHolder(q, nil)
		q.mutex.Unlock()
		s.leave(space, q)
	}, nil
}

func (s *Store) join(space Space) (q *queue, holder *capability.Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if q = s.queues[space]; q == nil {
		q = &queue{mutex: NewMutex()}
		s.queues[space] = q
	}
	q.calls++
	return q, q.holder
}

func (s *Store) setHolder(q *queue, call *capability.Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q.holder = call
}

func (s *Store) leave(space Space, q *queue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if q.calls--; q.calls == 0 {
		delete(s.queues, space)
	}
}
