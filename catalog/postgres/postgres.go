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
	"io"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/pgpool"
)

var use = pgpool.Use{
	Name:  "the PostgreSQL catalog",
	Needs: "the user must be able to read Versus Incident's vs_patterns, vs_logs and vs_services",
}

// Catalog is a [catalog.Reader] over a pool of connections. It is safe for
// concurrent use.
type Catalog struct {
	pool *pgpool.Pool

	// copy is nil unless the URL has refresh and the tables have been read once.
	copy atomic.Pointer[memoryCopy]
	// refresher is nil unless the URL has refresh.
	refresher *refresher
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
	var refresh string
	pool, err := pgpool.Open(ctx, use, url, map[string]*string{"refresh": &refresh})
	if err != nil {
		return nil, err
	}
	interval, err := refreshInterval(refresh)
	if err != nil {
		pool.Close()
		return nil, err
	}
	c := &Catalog{pool: pool}
	err = c.probe(ctx)
	if err == nil && interval > 0 {
		err = c.refresh(ctx)
	}
	if pgpool.Lasting(err) || ctx.Err() != nil {
		_ = c.Close() // never fails
		return nil, cmp.Or(ctx.Err(), err)
	}
	if interval > 0 {
		background, cancel := context.WithCancel(context.WithoutCancel(ctx))
		c.refresher = &refresher{cancel: cancel}
		c.refresher.running.Go(func() { c.keepRefreshing(background, interval) })
	}
	return c, nil
}

// probe tries each statement on a scope that holds nothing.
func (c *Catalog) probe(ctx context.Context) error {
	brief, cancel := context.WithTimeout(ctx, pgpool.SilenceLimit)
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
	if c.refresher != nil {
		c.refresher.cancel()
		c.refresher.running.Wait()
	}
	c.copy.Store(nil)
	c.pool.Close()
	return nil
}

// read runs a statement and returns its rows.
func read[T any](ctx context.Context, c *Catalog, s *statement, scan pgx.RowToFunc[T]) ([]T, error) {
	var values []T
	collect := func(rows pgx.Rows) (err error) {
		values, err = pgx.CollectRows(rows, scan)
		return err
	}
	err := c.pool.Send(ctx, func(batch *pgx.Batch) {
		batch.Queue("BEGIN READ ONLY")
		batch.Queue(settings, pgpool.MillisecondsLeft(ctx))
		batch.Queue(s.sql, s.args...).Query(collect)
		batch.Queue("ROLLBACK")
	})
	if err != nil {
		return nil, err
	}
	return values, nil
}

// settings last for one transaction. Values arrive in the form that we parse, and
// JIT, which takes longer than these statements do, is off.
const settings = `SELECT ` + pgpool.SetTimeout + `,
	set_config('DateStyle', 'ISO', true), set_config('TimeZone', 'UTC', true),
	set_config('extra_float_digits', '3', true), set_config('jit', 'off', true)`
