// Package postgres keeps the key-value store and callers' spend in PostgreSQL, so
// that replicas on several machines share them. Transactions and quotas are those
// of package kv.
//
//	state, err := postgres.Open(ctx, url)
//	if err != nil { ... }
//	defer state.Close() // after the registry
//	notes := registry.Grants{Functions: []capability.Set{state.Functions(kv.Options{Per: kv.PerCaller})}}
//	reg, err := registry.New(registry.Options{Ledger: state, ...})
//
// A call holds no connection and no database transaction while it runs or waits. It
// locks its keys with a lease: a row that its process renews, and that others may
// take over if the process dies. Every read and the commit check that the row is
// still the call's, so a lost lease fails the call and never loses an update.
//
// No error repeats any part of the URL. docs/guides/replicas.md describes the tables.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/capability/kv"
	"github.com/wasmtool/wasmtool/internal/kvstore/txn"
	"github.com/wasmtool/wasmtool/internal/pgpool"
)

// answerLimit is how long one round trip may take, with its wait for a connection.
const answerLimit = 5 * time.Second

var use = pgpool.Use{
	Name:  "the PostgreSQL state",
	Needs: "the user must be able to create the wasmtool_ tables, or to read and write them",
}

// State is the key-value store and the ledger in one database. It is safe for
// concurrent use, and any number of processes may use the same database.
type State struct {
	pool         *pgpool.Pool
	transactions *txn.Store
	// prepared says that the tables were found in our format, and nothing has failed since.
	prepared atomic.Bool
	closed   atomic.Bool
}

// Open returns the state at a postgres:// or postgresql:// URL, and creates its tables
// if they are missing. What the URL leaves out comes from PGPASSWORD, ~/.pgpass and the
// like, as with psql.
//
// It fails for what waiting cannot mend: a malformed URL, a refused login, a missing
// database or privilege, or tables of a later release. A server that cannot be reached
// is no error: the calls that need it fail as unavailable until it is back.
func Open(ctx context.Context, url string) (*State, error) {
	pool, err := pgpool.Open(ctx, use, url, nil)
	if err != nil {
		return nil, err
	}
	s := &State{pool: pool}
	s.transactions = txn.NewStore(backend{s})
	s.transactions.Remote = true
	brief, cancel := context.WithTimeout(ctx, pgpool.SilenceLimit)
	defer cancel()
	if err := s.report(ctx, s.prepare(brief)); pgpool.Lasting(err) || ctx.Err() != nil {
		pool.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return s, nil
}

// Functions returns the host functions that grant a tool its part of the store.
func (s *State) Functions(opts kv.Options) capability.Set {
	return s.transactions.Functions(string(opts.Per), opts.Quota)
}

// OnOutage has report called with the reason when the database stops answering, and
// with nil when it answers again. Tools and their callers are not told the reason. If
// an outage is under way, report is called at once. It must not use the State.
func (s *State) OnOutage(report func(error)) { s.pool.OnOutage(report) }

// Close ends the connections. Calls that have not ended fail as unavailable, so close
// the registry first.
func (s *State) Close() error {
	s.closed.Store(true)
	s.pool.Close()
	return nil
}

// errUnconfirmed marks a transaction that failed in a way that may hide its commit.
var errUnconfirmed = errors.New("the commit was not confirmed")

// run sends statements that are safe to repeat, as one transaction.
func (s *State) run(ctx context.Context, statements func(*pgx.Batch)) error {
	return s.roundTrip(ctx, answerLimit, func(ctx context.Context) error {
		return s.pool.Send(ctx, transaction(ctx, statements))
	})
}

// runOnce is run for statements that must not be repeated. Its error may include errUnconfirmed.
func (s *State) runOnce(ctx context.Context, limit time.Duration, statements func(*pgx.Batch)) error {
	var broken bool
	err := s.roundTrip(ctx, limit, func(ctx context.Context) (err error) {
		broken, err = s.pool.SendOnce(ctx, transaction(ctx, statements))
		return err
	})
	if broken {
		return errors.Join(err, errUnconfirmed)
	}
	return err
}

func (s *State) roundTrip(ctx context.Context, limit time.Duration, send func(context.Context) error) error {
	if s.closed.Load() {
		return txn.ErrClosed()
	}
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := s.prepare(bounded)
	if err == nil {
		err = send(bounded)
	}
	return s.report(ctx, err)
}

// report tells a limit of our own from the caller's, and notes an outage.
func (s *State) report(ctx context.Context, err error) error {
	if err != nil && ctx.Err() == nil {
		s.prepared.Store(false) // the database may come back restored, emptied or upgraded
		if errors.Is(err, context.DeadlineExceeded) {
			err = use.Failure("the server does not answer")
		}
	}
	return s.pool.Report(ctx, err)
}

// transaction puts statements under the settings that they rely on, whatever the
// server's defaults. Above all, each must see what was committed before it began.
func transaction(ctx context.Context, statements func(*pgx.Batch)) func(*pgx.Batch) {
	return func(batch *pgx.Batch) {
		batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
		batch.Queue("SELECT "+pgpool.SetTimeout+", set_config('bytea_output', 'hex', true)", pgpool.MillisecondsLeft(ctx))
		statements(batch)
		batch.Queue("COMMIT")
	}
}

// scanInto reads a statement's only row.
func scanInto(values ...any) func(pgx.Row) error {
	return func(row pgx.Row) error { return row.Scan(values...) }
}
