package pgtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/wasmtool/wasmtool/catalog"
)

const tables = `
CREATE TABLE vs_patterns (
	org_id text, id text, kind text NOT NULL DEFAULT 'log', service text, verdict text,
	tags jsonb NOT NULL DEFAULT '[]', deleted boolean NOT NULL DEFAULT false,
	PRIMARY KEY (org_id, id));
CREATE TABLE vs_logs (
	org_id text, pattern_id text, instance_index integer DEFAULT 0, template text NOT NULL, source text, rule_name text,
	count bigint NOT NULL, baseline_frequency float8 NOT NULL, first_seen timestamptz NOT NULL, last_seen timestamptz NOT NULL,
	PRIMARY KEY (org_id, pattern_id, instance_index));
CREATE TABLE vs_services (
	org_id text, name text, first_seen timestamptz NOT NULL, deleted boolean NOT NULL DEFAULT false,
	PRIMARY KEY (org_id, name))`

// Database is one database of a [Server].
type Database struct {
	Name string
	// URL holds [Password], and already has a query.
	URL string
}

// NewDatabase adds a database with empty tables. Its options are those of
// CREATE DATABASE, such as a locale.
func (s *Server) NewDatabase(t testing.TB, options string) *Database {
	t.Helper()
	s.databases++
	name := fmt.Sprint("catalog", s.databases)
	(&Database{URL: s.url("postgres")}).Exec(t, "CREATE DATABASE "+name+" TEMPLATE template0 "+options)
	d := &Database{Name: name, URL: s.url(name)}
	d.Exec(t, tables)
	return d
}

// Connect returns a session that lasts until it is closed or the test ends.
func (d *Database) Connect(t testing.TB) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), d.URL)
	check(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) }) // the server may have gone first
	return conn
}

// Exec runs statements, which must succeed.
func (d *Database) Exec(t testing.TB, sql string, args ...any) {
	t.Helper()
	conn := d.Connect(t)
	_, err := conn.Exec(t.Context(), sql, args...)
	check(t, err)
	check(t, conn.Close(t.Context()))
}

// Load adds patterns, each with one row in vs_logs, and listed services.
func (d *Database) Load(t testing.TB, patterns []catalog.Pattern, services ...catalog.Service) {
	t.Helper()
	var batch pgx.Batch
	for _, p := range patterns {
		batch.Queue(`INSERT INTO vs_patterns VALUES ($1, $2, 'log', nullif($3, ''), nullif($4, ''), coalesce(to_jsonb($5::text[]), '[]'))`,
			cmp.Or(p.Org, catalog.DefaultOrg), p.ID, p.Service, p.Verdict, p.Tags)
		batch.Queue(`INSERT INTO vs_logs VALUES ($1, $2, 0, $3, nullif($4, ''), nullif($5, ''), $6, $7, $8, $9)`,
			cmp.Or(p.Org, catalog.DefaultOrg), p.ID, p.Template, p.Source, p.RuleName, p.Count, p.Baseline, p.FirstSeen, p.LastSeen)
	}
	for _, s := range services {
		batch.Queue(`INSERT INTO vs_services VALUES ($1, $2, $3)`, cmp.Or(s.Org, catalog.DefaultOrg), s.Name, s.FirstSeen)
	}
	batch.Queue(`ANALYZE vs_patterns, vs_logs, vs_services`)
	conn := d.Connect(t)
	check(t, conn.SendBatch(t.Context(), &batch).Close())
	check(t, conn.Close(t.Context()))
}

// LoadFile adds the patterns and listed services of a catalog file.
func (d *Database) LoadFile(t testing.TB, path string) {
	t.Helper()
	index, err := catalog.Load(t.Context(), path)
	check(t, err)
	page, err := index.Search(t.Context(), catalog.Query{})
	check(t, err)
	services, err := index.Services(t.Context(), catalog.Scope{}, "")
	check(t, err)
	d.Load(t, page.Patterns, slices.DeleteFunc(services, func(s catalog.Service) bool { return !s.Listed })...)
}
