package txn

import (
	"context"
	"slices"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
)

// Fuel for the work that a message's size does not show.
const (
	lookupFuel = 4096
	visitFuel  = 128 // for each key that a list looks at
)

const foundPrefix = `{"found":true,"value":`

// transaction is one call's use of the store. The call holds its space's lock,
// so what it reads stays true until it ends.
type transaction struct {
	space Space
	keys  Keys
	call  *capability.Call
	quota int64
	// writes holds new values, and nil for a stored key that is to go. The quota
	// bounds the former, and what is stored bounds the latter.
	writes map[string][]byte
	growth int64 // what the writes add to the space's use
}

func (t *transaction) get(ctx context.Context, req request) ([]byte, error) {
	if value, written := t.writes[req.key]; written {
		return getReply(value), nil
	}
	value, err := t.keys.Get(ctx, req.key)
	if err == nil && value != nil {
		err = t.checkReadable(value)
	}
	if err != nil {
		return nil, err
	}
	return getReply(value), nil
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
	stored, used, err := t.keys.Usage(ctx, key)
	if err != nil {
		return err
	}
	change := Cost(len(key), len(value)) - stored
	if earlier, written := t.writes[key]; written {
		change = Cost(len(key), len(value)) - Cost(len(key), len(earlier))
	}
	if total := used + t.growth + change; change > 0 && total > t.quota {
		return abi.Errorf(abi.TooLarge, "kv.set would bring the %s's stored keys to %d bytes, and its quota is %d; delete keys, or raise grants.kv.quota", t.space.kind(), total, t.quota)
	}
	t.growth += change
	if value == nil && stored == 0 {
		delete(t.writes, key)
	} else {
		t.writes[key] = value
	}
	return nil
}
