package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/wasmtool/wasmtool/registry"
)

var _ registry.Ledger = (*State)(nil)

const (
	openAccount = `INSERT INTO wasmtool_spend VALUES ($1, $2, $3, 0) ON CONFLICT DO NOTHING`
	addSpend    = `WITH charged AS (UPDATE wasmtool_spend SET nanodollars = nanodollars + $4::bigint
		WHERE caller = $1 AND role = $2 AND period_end = $3 AND nanodollars::numeric + $4::bigint <= $5::bigint RETURNING 1)
		SELECT EXISTS (SELECT FROM charged)`
	// Each charge adds at most one row and removes up to two, so old periods never pile
	// up. They stay for an hour, in case a replica's clock is behind the server's.
	forgetSpend = `DELETE FROM wasmtool_spend WHERE (caller, role, period_end) IN (
		SELECT caller, role, period_end FROM wasmtool_spend WHERE period_end < now() - interval '1 hour'
		ORDER BY period_end LIMIT 2 FOR UPDATE SKIP LOCKED)`
)

// Charge implements [registry.Ledger]. A charge is never sent twice.
func (s *State) Charge(ctx context.Context, charge registry.Charge) (ok bool, err error) {
	err = s.runOnce(ctx, answerLimit, func(batch *pgx.Batch) {
		batch.Queue(openAccount, charge.Caller, charge.Role, charge.Until)
		batch.Queue(addSpend, charge.Caller, charge.Role, charge.Until, charge.Amount, charge.Limit).QueryRow(scanInto(&ok))
		batch.Queue(forgetSpend)
	})
	return ok && err == nil, err
}
