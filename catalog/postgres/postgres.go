// Package postgres reads a pattern catalog from the PostgreSQL tables of Versus
// Incident, and gives the answers that a catalog file with the same patterns would.
//
// Every read is one statement with bound parameters, in a read-only transaction
// that the server itself ends at the caller's deadline. No error repeats any
// part of the URL. docs/guides/postgres.md describes the tables.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/wasmtool/wasmtool/catalog"
)

const (
	connectTimeout = 5 * time.Second
	// silenceLimit is how long a silent server may hold up anything but a read.
	silenceLimit = 2 * time.Second
)

// Catalog is a [catalog.Reader] over a pool of connections. It is safe for
// concurrent use.
type Catalog struct {
	pool *pgxpool.Pool

	// copy is nil unless the URL has refresh and the tables have been read once.
	copy atomic.Pointer[memoryCopy]
	// stopRefreshing returns once no refresh is under way.
	stopRefreshing func()

	mu       sync.Mutex
	outage   error // why the last read failed, or nil
	onOutage func(error)
}

var (
	_ catalog.Reader = (*Catalog)(nil)
	_ io.Closer      = (*Catalog)(nil)
)

// Open returns the catalog at a postgres:// or postgresql:// URL. What the URL
// leaves out comes from PGPASSWORD, ~/.pgpass and the like, as with psql.
//
// It fails for what waiting cannot mend: a malformed URL, a refused login, a
// missing database, table or privilege. A server that cannot be reached is no
// error: reads fail until it is back.
//
// With a parameter such as refresh=30s, Open reads the whole catalog into memory,
// and reads it again at that interval until Close. Answers then come from the
// last good copy, through an outage too.
func Open(ctx context.Context, url string) (*Catalog, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	config.PingTimeout = cmp.Or(config.PingTimeout, silenceLimit)
	config.AfterConnect = requireUTF8
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	conn.DefaultQueryExecMode = pgx.QueryExecModeExec // binds parameters, and leaves nothing in the session
	conn.RuntimeParams["client_encoding"] = "UTF8"
	own := clientSettings(conn.RuntimeParams)
	interval, err := own.refreshInterval()
	if err = cmp.Or(err, own.applyLibpq(&conn.Config)); err != nil {
		return nil, err
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, explain(err)
	}
	c := &Catalog{pool: pool, stopRefreshing: func() {}}
	err = c.probe(ctx)
	if err == nil && interval > 0 {
		err = c.refresh(ctx)
	}
	if f, ok := errors.AsType[*failure](err); ok && f.lasting || ctx.Err() != nil {
		_ = c.Close() // never fails
		return nil, cmp.Or(ctx.Err(), err)
	}
	if interval > 0 {
		background, cancel := context.WithCancel(context.WithoutCancel(ctx))
		var refreshing sync.WaitGroup
		refreshing.Go(func() { c.keepRefreshing(background, interval) })
		c.stopRefreshing = func() {
			cancel()
			refreshing.Wait()
		}
	}
	return c, nil
}

// probe tries each statement on a scope that holds nothing.
func (c *Catalog) probe(ctx context.Context) error {
	brief, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	s, nothing := &statement{}, catalog.Query{Scope: catalog.Scope{Services: []string{}}}
	_, err := c.page(brief, s, s.matching(nothing), nothing, nil)
	if err == nil {
		_, err = c.services(brief, nothing.Scope, "")
	}
	return err
}

// Close ends the connections. Reads in flight finish, and later ones fail.
func (c *Catalog) Close() error {
	c.stopRefreshing()
	c.copy.Store(nil)
	closed := make(chan struct{})
	go func() {
		c.pool.Close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(silenceLimit):
	}
	return nil
}

func requireUTF8(_ context.Context, conn *pgx.Conn) error {
	if conn.PgConn().ParameterStatus("server_encoding") != "UTF8" {
		return &failure{"the database's encoding is not UTF8; create it with ENCODING 'UTF8'", true}
	}
	return nil
}

// read runs a statement and returns its rows.
func read[T any](ctx context.Context, c *Catalog, s *statement, scan pgx.RowToFunc[T]) ([]T, error) {
	var values []T
	collect := func(rows pgx.Rows) (err error) {
		values, err = pgx.CollectRows(rows, scan)
		return err
	}
	broken, err := c.transact(ctx, s, collect)
	if broken && ctx.Err() == nil {
		// After a restart every idle connection is dead, though the server is well.
		c.pool.Reset()
		_, err = c.transact(ctx, s, collect)
	}
	if err == nil {
		return values, nil
	}
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= 0 {
		<-ctx.Done() // the server's timer was quicker than ours
	}
	return nil, cmp.Or(ctx.Err(), explain(err))
}

// settings last for one transaction. A stricter timeout of the server's own
// stays, values arrive in the form that we parse, and JIT, which takes longer
// than these statements do, is off.
const settings = `SELECT
	set_config('statement_timeout', least($1::bigint,
		nullif(1000 * extract(epoch FROM current_setting('statement_timeout')::interval), 0))::bigint::text, true),
	set_config('DateStyle', 'ISO', true), set_config('TimeZone', 'UTC', true),
	set_config('extra_float_digits', '3', true), set_config('jit', 'off', true)`

// transact sends a whole transaction in one round trip. It reports whether a
// connection that had been open broke.
func (c *Catalog) transact(ctx context.Context, s *statement, collect func(pgx.Rows) error) (broken bool, err error) {
	conn, err := c.pool.Acquire(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Release()
	milliseconds := int64(math.MaxInt32)
	if deadline, ok := ctx.Deadline(); ok {
		milliseconds = min(milliseconds, max(time.Until(deadline).Milliseconds(), 0)+1)
	}
	var batch pgx.Batch
	batch.Queue("BEGIN READ ONLY")
	batch.Queue(settings, milliseconds)
	batch.Queue(s.sql, s.args...).Query(collect)
	batch.Queue("ROLLBACK")
	err = conn.SendBatch(ctx, &batch).Close()
	return err != nil && conn.Conn().IsClosed(), err
}
