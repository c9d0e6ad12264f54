package postgres

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/wasmtool/wasmtool/internal/kvstore/txn"
	"github.com/wasmtool/wasmtool/internal/pgpool"
)

// A space has two places in wasmtool_kv_leases. The holder has the keys. The call that
// is next keeps all others from becoming the holder, so that a busy process cannot keep
// cutting in. Either place is free to take once it has expired, by the server's clock.
const (
	holderTerm = `interval '3 s'` // how long a process that dies keeps others waiting
	nextTerm   = `interval '250 ms'`
	renewEvery = time.Second
	maxPoll    = 10 * time.Millisecond
)

// In the statements on a space, $1 to $3 name it, and $4 is the lease's token.
const (
	inSpace  = ` tool = $1 AND per = $2 AND owner = $3 `
	ownLease = ` wasmtool_kv_leases WHERE` + inSpace + `AND token = $4 `
	ifFree   = ` ON CONFLICT (tool, per, owner, place) DO UPDATE SET token = $4, expires = excluded.expires
		WHERE l.token = $4 OR l.expires < now()`

	takeHolder = `WITH taken AS (
		INSERT INTO wasmtool_kv_leases AS l SELECT $1::text, $2::text, $3::text, 'holder', $4::text, now() + ` + holderTerm + `
		WHERE NOT EXISTS (SELECT FROM wasmtool_kv_leases WHERE` + inSpace + `AND place = 'next' AND token <> $4 AND expires >= now())
		` + ifFree + ` RETURNING 1) SELECT EXISTS (SELECT FROM taken)`
	isHolder = ` EXISTS (SELECT FROM` + ownLease + `AND place = 'holder') `
	takeNext = `INSERT INTO wasmtool_kv_leases AS l SELECT $1::text, $2::text, $3::text, 'next', $4::text, now() + ` + nextTerm + `
		WHERE NOT` + isHolder + ifFree
	leaveNext = `DELETE FROM` + ownLease + `AND place = 'next' AND` + isHolder
	renew     = `UPDATE wasmtool_kv_leases SET expires = now() + ` + holderTerm + ` WHERE` + inSpace + `AND token = $4 AND place = 'holder'`
	release   = `DELETE FROM` + ownLease + `AND place = 'holder'`
)

// backend implements [txn.Backend], whose method a State should not export.
type backend struct{ state *State }

// lease is one call's hold on a space, and implements [txn.Keys].
type lease struct {
	state        *State
	space        txn.Space
	token        string
	stopRenewing context.CancelFunc
	released     bool
}

func (b backend) Lock(ctx context.Context, wait txn.Wait, space txn.Space) (txn.Keys, error) {
	l := &lease{state: b.state, space: space, token: rand.Text()}
	err := wait.Poll(maxPoll, func() (taken bool, err error) {
		err = l.state.run(ctx, func(batch *pgx.Batch) {
			batch.Queue(takeHolder, l.args()...).QueryRow(scanInto(&taken))
			batch.Queue(takeNext, l.args()...)
			batch.Queue(leaveNext, l.args()...)
		})
		if err != nil && ctx.Err() != nil {
			return false, nil // the wait is over, and says why
		}
		return taken, forGuest(err)
	})
	if err != nil {
		return nil, err
	}
	var held context.Context
	held, l.stopRenewing = context.WithCancel(context.Background())
	go l.keepRenewing(held)
	return l, nil
}

func (l *lease) args(more ...any) []any {
	return append([]any{l.space.Tool, l.space.Per, l.space.Owner, l.token}, more...)
}

func (l *lease) keepRenewing(held context.Context) {
	for {
		select {
		case <-held.Done():
			return
		case <-time.After(renewEvery):
			// If the lease is lost for this, its call finds that out at its next statement.
			_ = l.state.run(context.WithoutCancel(held), func(batch *pgx.Batch) { batch.Queue(renew, l.args()...) })
		}
	}
}

func (l *lease) Unlock() {
	l.stopRenewing()
	if l.released {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), pgpool.SilenceLimit)
	defer cancel()
	_ = l.state.run(ctx, func(batch *pgx.Batch) { batch.Queue(release, l.args()...) }) // else it expires
}
