package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

const formatVersion = 1

// createTables makes format version 1, unless another process just has. The number of
// the advisory lock is "wasmtool" in ASCII. Leases are unlogged, which spares them a
// write to disk: a crash drops them, and their calls then fail.
const createTables = `DO $$ BEGIN
	PERFORM pg_advisory_xact_lock(x'7761736d746f6f6c'::bigint);
	CREATE TABLE IF NOT EXISTS wasmtool_format (version integer PRIMARY KEY);
	IF EXISTS (SELECT FROM wasmtool_format) THEN RETURN; END IF;
	INSERT INTO wasmtool_format VALUES (1);
	CREATE TABLE wasmtool_kv (
		tool text, per text, owner text, key bytea, value bytea NOT NULL,
		PRIMARY KEY (tool, per, owner, key));
	CREATE TABLE wasmtool_kv_usage (
		tool text, per text, owner text, bytes bigint NOT NULL,
		PRIMARY KEY (tool, per, owner));
	CREATE UNLOGGED TABLE wasmtool_kv_leases (
		tool text, per text, owner text, place text, token text NOT NULL, expires timestamptz NOT NULL,
		PRIMARY KEY (tool, per, owner, place));
	CREATE TABLE wasmtool_spend (
		caller text, role text, period_end timestamptz, nanodollars bigint NOT NULL,
		PRIMARY KEY (caller, role, period_end));
	CREATE INDEX ON wasmtool_spend (period_end);
END $$`

// prepare makes sure that the tables exist and have our format. It creates nothing if
// they exist, so a user without that right can use them.
func (s *State) prepare(ctx context.Context) error {
	if s.prepared.Load() {
		return nil
	}
	var exists bool
	err := s.pool.Send(ctx, transaction(ctx, func(batch *pgx.Batch) {
		batch.Queue(`SELECT to_regclass('wasmtool_format') IS NOT NULL`).QueryRow(scanInto(&exists))
	}))
	if err != nil {
		return err
	}
	var version int
	err = s.pool.Send(ctx, transaction(ctx, func(batch *pgx.Batch) {
		if !exists {
			batch.Queue(createTables)
		}
		batch.Queue(`SELECT coalesce(max(version), 0) FROM wasmtool_format`).QueryRow(scanInto(&version))
	}))
	if err == nil && version != formatVersion {
		err = use.LastingFailure(fmt.Sprintf("the tables have format version %d, and this release reads version %d; upgrade wasmtool, or use another database", version, formatVersion))
	}
	s.prepared.Store(err == nil)
	return err
}
