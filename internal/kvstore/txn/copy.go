package txn

import (
	"bytes"
	"context"
	"errors"
	"maps"
)

// ErrConflict says that a space was not copied, since its destination has other keys.
var ErrConflict = errors.New("the destination has other keys")

// Copy copies one space, with both ends locked. It returns how many keys it added, or
// else how many it found if the destination has exactly the same ones.
func Copy(ctx context.Context, from, to Backend, space Space) (added, found int, err error) {
	const inUse = "a call is using these keys"
	source, err := from.Lock(ctx, WaitWithin(ctx, inUse), space)
	if err != nil {
		return 0, 0, err
	}
	defer source.Unlock()
	entries, cost, err := readAll(ctx, source)
	if err != nil {
		return 0, 0, err
	}
	destination, err := to.Lock(ctx, WaitWithin(ctx, inUse), space)
	if err != nil {
		return 0, 0, err
	}
	defer destination.Unlock()
	switch existing, _, err := readAll(ctx, destination); {
	case err != nil:
		return 0, 0, err
	case maps.EqualFunc(entries, existing, bytes.Equal):
		return 0, len(entries), nil
	case len(existing) > 0:
		return 0, 0, ErrConflict
	}
	if err := destination.Commit(ctx, entries, cost); err != nil {
		return 0, 0, err
	}
	return len(entries), 0, nil
}

func readAll(ctx context.Context, keys Keys) (entries map[string][]byte, cost int64, err error) {
	entries = map[string][]byte{}
	err = keys.Scan(ctx, "", "", func(key string) bool {
		entries[key] = nil
		return true
	})
	if err != nil {
		return nil, 0, err
	}
	for key := range entries {
		if entries[key], err = keys.Get(ctx, key); err != nil {
			return nil, 0, err
		}
		cost += Cost(len(key), len(entries[key]))
	}
	return entries, cost, nil
}
