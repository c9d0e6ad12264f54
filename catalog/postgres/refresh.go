package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/wasmtool/wasmtool/catalog"
)

const (
	shortestRefresh = time.Second
	// refreshTimeout ends a refresh whose server has fallen silent, so that the next can start.
	refreshTimeout = 5 * time.Minute
)

// refreshInterval is 0 if every call is to read the tables.
func refreshInterval(value string) (time.Duration, error) {
	if value == "" {
		return 0, nil
	}
	interval, err := time.ParseDuration(value)
	if err != nil || interval < shortestRefresh {
		return 0, use.LastingFailure("the refresh in the URL is not valid; write an interval of at least 1s with its unit, such as refresh=30s")
	}
	return interval, nil
}

// memoryCopy is the whole catalog as it was at one time.
type memoryCopy struct {
	index  *catalog.Index
	readAt time.Time
}

// refresh replaces the copy in memory. On a failure the last good one stays.
func (c *Catalog) refresh(ctx context.Context) error {
	bounded, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	fresh, err := c.readCopy(bounded)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = use.Failure("the tables were not read within " + refreshTimeout.String())
	}
	if err == nil {
		c.copy.Store(fresh)
	} else if last := c.copy.Load(); last != nil {
		err = fmt.Errorf("%w; answering from the copy of %s", err, last.readAt.UTC().Format(time.RFC3339))
	}
	return c.pool.Report(ctx, err)
}

func (c *Catalog) readCopy(ctx context.Context) (*memoryCopy, error) {
	began, s := time.Now(), &statement{}
	page, err := c.page(ctx, s, s.matching(catalog.Query{}), catalog.Query{}, nil)
	if err != nil {
		return nil, err
	}
	services, err := c.services(ctx, catalog.Scope{}, "")
	if err != nil {
		return nil, err
	}
	index, err := catalog.NewIndex(ctx, page.Patterns, services)
	if err != nil && ctx.Err() == nil {
		return nil, use.LastingFailure(err.Error() + "; mend that, or remove refresh from the URL")
	}
	return &memoryCopy{index, began}, err
}

// refresher is the goroutine that runs keepRefreshing.
type refresher struct {
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// keepRefreshing waits the interval after each refresh, so a slow server still gets a rest.
func (c *Catalog) keepRefreshing(ctx context.Context, interval time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
			_ = c.refresh(ctx) // it has reported its failure
		}
	}
}

// OnOutage has report called with the reason when the database stops answering,
// and with nil when it answers again. The callers of a tool are not told the
// reason, and with refresh in the URL nothing else gives it. If an outage is
// under way, report is called at once. It must not use the Catalog, whose reads
// wait for it to return.
func (c *Catalog) OnOutage(report func(error)) { c.pool.OnOutage(report) }
