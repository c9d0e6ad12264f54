package reload

import (
	"context"
	"time"
)

const (
	// pollInterval is how often the files are checked. Polling, unlike the
	// system's notifications, follows symbolic links and works on network mounts.
	pollInterval = 200 * time.Millisecond
	// A refused change is tried again, at doubling intervals between these two,
	// since the cause may lie outside the watched files.
	minRetryDelay, maxRetryDelay = 2 * time.Second, time.Minute
)

// Watch starts to reload in the background, until ctx ends or the host is closed.
// It calls swap, unless that is nil, with each new registry. It calls report with
// nil for each reload, and with the reason for each refused change. Watch panics
// if it is called twice.
func (h *Host) Watch(ctx context.Context, swap Swap, report func(error)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stopWatching != nil {
		panic("config: Watch was called twice on one Host")
	}
	if !h.closed {
		ctx, h.stopWatching = context.WithCancel(ctx)
		w := &watcher{host: h, swap: swap, report: report, attempted: h.current.versions()}
		h.watcher.Go(func() { w.run(ctx) })
	}
}

// watcher decides when a host reloads. It belongs to the goroutine that polls.
type watcher struct {
	host   *Host
	swap   Swap
	report func(error)

	attempted  fileVersions    // the watched files at the last reload, applied or not
	polled     fileVersions    // the same files at the last poll
	reported   map[string]bool // the refusals that still stand, so that a retry does not repeat them
	retryAt    time.Time
	retryDelay time.Duration
}

func (w *watcher) run(ctx context.Context) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			w.poll(ctx)
		}
	}
}

// poll reloads if the files have changed and come to rest, or if a retry is due.
func (w *watcher) poll(ctx context.Context) {
	now, previous := w.attempted.restat(), w.polled
	w.polled = now
	switch {
	case !now.equal(previous): // a file may still be being written
		return
	case !now.equal(w.attempted):
		w.reported, w.retryDelay = nil, minRetryDelay
	case len(w.reported) == 0 || time.Now().Before(w.retryAt):
		return
	}
	applied, refused := w.host.reload(ctx, now, w.swap)
	if ctx.Err() != nil {
		return
	}
	if applied {
		w.report(nil)
	}
	w.reportOnce(refused)
	w.retryAt, w.retryDelay = time.Now().Add(w.retryDelay), min(2*w.retryDelay, maxRetryDelay)

	// A new config may name other files. For those that were watched already, keep
	// the version just tried, so that a refused one does not count as a new change.
	w.attempted = w.host.current.versions()
	for path := range w.attempted {
		if version, watched := now[path]; watched {
			w.attempted[path] = version
		}
	}
}

// reportOnce reports the refusals that the attempt before did not have.
func (w *watcher) reportOnce(refused []error) {
	standing := map[string]bool{}
	for _, refusal := range refused {
		message := refusal.Error()
		if !w.reported[message] && !standing[message] {
			w.report(refusal)
		}
		standing[message] = true
	}
	w.reported = standing
}
