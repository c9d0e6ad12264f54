// Package pgpool connects to PostgreSQL for the catalog and for shared state. It reads
// a URL as psql does, sends each transaction in one round trip, and words errors so
// that none repeats any part of the URL.
//
// A connection is held only for that round trip, and nothing stays in its session.
// So any number of calls share a few connections, and PgBouncer may stand between.
package pgpool

import (
	"cmp"
	"context"
	"math"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout = 5 * time.Second
	// SilenceLimit is how long a silent server may hold up opening, closing and the like.
	SilenceLimit = 2 * time.Second
)

// SetTimeout is an item of a SELECT that limits the transaction's later statements
// to $1 milliseconds. A stricter timeout of the server's own stays.
const SetTimeout = `set_config('statement_timeout', least($1::bigint,
	nullif(1000 * extract(epoch FROM current_setting('statement_timeout')::interval), 0))::bigint::text, true)`

// MillisecondsLeft is the argument of [SetTimeout] for a context's deadline.
func MillisecondsLeft(ctx context.Context) int64 {
	if deadline, ok := ctx.Deadline(); ok {
		return min(math.MaxInt32, max(time.Until(deadline).Milliseconds(), 0)+1)
	}
	return math.MaxInt32
}

// Pool is the connections to one database. It is safe for concurrent use.
type Pool struct {
	use   Use
	conns *pgxpool.Pool

	mu       sync.Mutex
	outage   error // the last outcome that was reported
	onOutage func(error)
}

// Open checks a URL and returns its pool, which connects when it is first used. The
// parameters named in own are the caller's: they are stored there, and not sent on.
func Open(ctx context.Context, use Use, url string, own map[string]*string) (*Pool, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, use.Explain(err)
	}
	config.PingTimeout = cmp.Or(config.PingTimeout, SilenceLimit)
	config.AfterConnect = requireUTF8
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	conn.DefaultQueryExecMode = pgx.QueryExecModeExec // binds parameters, and leaves nothing in the session
	conn.RuntimeParams["client_encoding"] = "UTF8"
	settings := clientSettings(conn.RuntimeParams)
	for name, value := range own {
		*value = settings.take(name)
	}
	if err := settings.applyLibpq(&conn.Config); err != nil {
		return nil, use.Explain(err)
	}
	conns, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, use.Explain(err)
	}
	return &Pool{use: use, conns: conns}, nil
}

func requireUTF8(_ context.Context, conn *pgx.Conn) error {
	if conn.PgConn().ParameterStatus("server_encoding") != "UTF8" {
		return &failure{"the database's encoding is not UTF8; create it with ENCODING 'UTF8'", true}
	}
	return nil
}

// Close ends the connections. Transactions in flight finish, and later ones fail.
func (p *Pool) Close() {
	closed := make(chan struct{})
	go func() {
		p.conns.Close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(SilenceLimit):
	}
}

// Send runs the transaction that queue puts in a batch. It must be safe to repeat,
// since it is sent again if its connection breaks. The error is the context's if
// that has ended, and else has been explained.
func (p *Pool) Send(ctx context.Context, queue func(*pgx.Batch)) error {
	broken, err := p.SendOnce(ctx, queue)
	if broken && ctx.Err() == nil {
		_, err = p.SendOnce(ctx, queue)
	}
	return err
}

// SendOnce is Send for a transaction that must not be repeated. It reports whether the
// connection broke, in which case the server may have committed all the same.
func (p *Pool) SendOnce(ctx context.Context, queue func(*pgx.Batch)) (broken bool, err error) {
	conn, err := p.conns.Acquire(ctx)
	if err == nil {
		defer conn.Release()
		var batch pgx.Batch
		queue(&batch)
		if err = conn.SendBatch(ctx, &batch).Close(); err == nil {
			return false, nil
		}
		broken = conn.Conn().IsClosed()
	}
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= 0 {
		<-ctx.Done() // the server's timer was quicker than ours
	}
	if broken && ctx.Err() == nil {
		p.conns.Reset() // after a restart every idle connection is dead, though the server is well
	}
	return broken, cmp.Or(ctx.Err(), p.use.Explain(err))
}

// OnOutage has report called with the reason when [Pool.Report] first hears of a
// failure, and with nil at the next success. If an outage is under way, report is
// called at once.
func (p *Pool) OnOutage(report func(error)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.onOutage = report; report != nil && p.outage != nil {
		report(p.outage)
	}
}

// Report passes on an outcome, and notes where an outage begins or ends.
func (p *Pool) Report(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if (err == nil) != (p.outage == nil) && p.onOutage != nil {
		p.onOutage(err)
	}
	p.outage = err
	return err
}
