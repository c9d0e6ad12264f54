package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/kvstore/txn"
)

// commitLimit is longer than answerLimit, since a commit may carry a whole quota.
const commitLimit = 30 * time.Second

// Each read also tells whether the lease still holds, as of the same instant.
const (
	getValue = `SELECT` + isHolder + `, (SELECT value FROM wasmtool_kv WHERE` + inSpace + `AND key = $5)`
	getUsage = `SELECT` + isHolder + `,
		coalesce((SELECT length(value) FROM wasmtool_kv WHERE` + inSpace + `AND key = $5), 0),
		coalesce((SELECT bytes FROM wasmtool_kv_usage WHERE` + inSpace + `), 0)`
	getKeys = `SELECT` + isHolder + `, ARRAY (SELECT key FROM wasmtool_kv WHERE` + inSpace + `
		AND key >= $5 AND key < $6 AND key > $7 ORDER BY key LIMIT $8)`
)

// commit writes only if it can delete the lease. That locks the lease's row, so the
// next holder waits for these writes, and sees them.
const commit = `WITH held AS (` + release + ` RETURNING 1),
	deleted AS (DELETE FROM wasmtool_kv WHERE` + inSpace + `AND key = ANY ($5::bytea[]) AND EXISTS (SELECT FROM held)),
	written AS (INSERT INTO wasmtool_kv SELECT $1, $2, $3, key, value FROM held, unnest($6::bytea[], $7::bytea[]) AS w (key, value)
		ON CONFLICT (tool, per, owner, key) DO UPDATE SET value = excluded.value),
	counted AS (INSERT INTO wasmtool_kv_usage AS u SELECT $1, $2, $3, $8::bigint FROM held
		ON CONFLICT (tool, per, owner) DO UPDATE SET bytes = u.bytes + excluded.bytes)
	SELECT EXISTS (SELECT FROM held)`

// read runs one of the reads above. The values get its columns after the first.
func (l *lease) read(ctx context.Context, sql string, args []any, values ...any) error {
	var held bool
	err := l.state.run(ctx, func(batch *pgx.Batch) {
		batch.Queue(sql, args...).QueryRow(scanInto(append([]any{&held}, values...)...))
	})
	if err == nil && !held {
		return errLeaseLost()
	}
	return forGuest(err)
}

func (l *lease) Get(ctx context.Context, key string) (value []byte, err error) {
	err = l.read(ctx, getValue, l.args([]byte(key)), &value)
	return value, err
}

func (l *lease) Usage(ctx context.Context, key string) (one, all int64, err error) {
	var valueBytes int
	err = l.read(ctx, getUsage, l.args([]byte(key)), &valueBytes, &all)
	return txn.Cost(len(key), valueBytes), all, err
}

func (l *lease) Scan(ctx context.Context, prefix, after string, yield func(string) bool) error {
	const (
		pageKeys  = txn.MaxPageKeys + 1 // kv.list looks one key ahead
		aboveUTF8 = "\xff"
	)
	for {
		var page [][]byte
		if err := l.read(ctx, getKeys, l.args([]byte(prefix), []byte(prefix+aboveUTF8), []byte(after), pageKeys), &page); err != nil {
			return err
		}
		for _, key := range page {
			if after = string(key); !yield(after) {
				return nil
			}
		}
		if len(page) < pageKeys {
			return nil
		}
	}
}

func (l *lease) Commit(ctx context.Context, writes map[string][]byte, growth int64) error {
	var deleted, keys, values [][]byte
	for key, value := range writes {
		if value == nil {
			deleted = append(deleted, []byte(key))
		} else {
			keys, values = append(keys, []byte(key)), append(values, value)
		}
	}
	var held bool
	// Canceling now would only leave the outcome unknown.
	err := l.state.runOnce(context.WithoutCancel(ctx), commitLimit, func(batch *pgx.Batch) {
		batch.Queue(commit, l.args(deleted, keys, values, growth)...).QueryRow(scanInto(&held))
	})
	if l.released = err == nil; err == nil && !held {
		return errLeaseLost()
	}
	return forGuest(err)
}

func errLeaseLost() error {
	return abi.Errorf(abi.Unavailable, "the call lost its lock on the key-value store while the database was out of reach, so it stores nothing; try again")
}

// forGuest words an error for the tool and its caller, and keeps the reason as the cause.
func forGuest(err error) error {
	message := "the key-value store's database cannot be used just now; try again later"
	switch {
	case err == nil, errors.As(err, new(*abi.Error)):
		return err
	case errors.Is(err, context.Canceled):
		return abi.Errorf(abi.Canceled, "the call was canceled while it waited for the key-value store: %w", err)
	case errors.Is(err, errUnconfirmed):
		message = "the key-value store's database did not confirm the commit, so either all of the call's writes are stored or none; check before you repeat it"
	}
	return &abi.Error{Code: abi.Unavailable, Message: message, Cause: err}
}
