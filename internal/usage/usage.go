// Package usage counts what each caller does, in memory that stays bounded however
// many callers there are.
//
// A count matters only until some moment: when a rate's bucket is full again, or a
// period of spend ends. After that it is forgotten. No count is dropped sooner, since
// that would hand its caller a fresh allowance, so while [MaxAccounts] are in use,
// further callers are refused. Each type's zero value is ready, and safe for concurrent use.
package usage

import (
	"hash/maphash"
	"maps"
	"sync"
	"time"

	"github.com/wasmtool/wasmtool/abi"
)

// MaxAccounts is how many counts a [Rates] or a [Totals] holds at once.
const MaxAccounts = 400_000

// minSweep is the size below which a table is not worth sweeping.
const minSweep = 1024

// Account is one caller in one of its roles.
type Account struct{ Caller, Role string }

// seed is secret, so that nobody can choose a name whose key is another's.
var seed = maphash.MakeSeed()

// key has one size, however long the names are. The terms tell apart the counts of one account.
func (a Account) key(terms ...int64) uint64 {
	key := maphash.Comparable(seed, a)
	for _, term := range terms {
		key = maphash.Comparable(seed, [2]uint64{key, uint64(term)})
	}
	return key
}

// count is an amount that is kept until a moment, in nanoseconds on its table's clock.
type count struct{ until, amount int64 }

type table struct {
	mu      sync.Mutex
	counts  map[uint64]count
	sweepAt int   // the size at which expired counts are next removed
	swept   int64 // when that was last done
}

// makeRoom prepares for one more count. Sweeps come as the table doubles, and once a
// second while it is full, so each costs a call little.
func (t *table) makeRoom(now int64) error {
	if t.counts == nil {
		t.counts = map[uint64]count{}
	}
	if size := len(t.counts); size >= t.sweepAt || size >= MaxAccounts && now-t.swept >= int64(time.Second) {
		maps.DeleteFunc(t.counts, func(_ uint64, c count) bool { return c.until <= now })
		t.sweepAt, t.swept = max(2*len(t.counts), minSweep), now
	}
	if len(t.counts) >= MaxAccounts {
		return abi.Errorf(abi.Busy, "the rates or the spend of %d callers are being counted, which is the limit; try again later", MaxAccounts)
	}
	return nil
}

// Rates holds a token bucket for each account, as the moment at which it is full again.
type Rates struct{ table }

// Take takes one of the calls that an account may make in each period, or else returns
// how long it will be until there is one. Now is the time since any fixed moment.
func (r *Rates) Take(account Account, calls int, per, now time.Duration) (wait time.Duration, _ error) {
	key := account.key(int64(calls), int64(per))
	r.mu.Lock()
	defer r.mu.Unlock()
	bucket, known := r.counts[key]
	if !known {
		if err := r.makeRoom(int64(now)); err != nil {
			return 0, err
		}
	}
	full := max(time.Duration(bucket.until), now) + per/time.Duration(calls)
	if wait := full - now - per; wait > 0 {
		return wait, nil
	}
	r.counts[key] = count{until: int64(full)}
	return 0, nil
}

// Totals holds what each account has spent in each period.
type Totals struct{ table }

// Add adds an amount to the total of the period that ends at until, unless that would
// take it over the limit. It reports whether it did.
func (t *Totals) Add(account Account, amount, limit int64, until, now time.Time) (bool, error) {
	key := account.key(until.UnixNano())
	t.mu.Lock()
	defer t.mu.Unlock()
	total, known := t.counts[key]
	if amount > limit-total.amount {
		return false, nil
	}
	if !known {
		if err := t.makeRoom(now.UnixNano()); err != nil {
			return false, err
		}
	}
	t.counts[key] = count{until: until.UnixNano(), amount: max(total.amount+amount, 0)}
	return true, nil
}

// Gauge counts what each caller has under way, and holds nothing for one with none.
type Gauge struct {
	mu     sync.Mutex
	counts map[string]int
}

// Enter counts one more, unless the caller is at the limit. If it reports true, Leave must follow.
func (g *Gauge) Enter(caller string, limit int) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.counts[caller] >= limit {
		return false
	}
	if g.counts == nil {
		g.counts = map[string]int{}
	}
	g.counts[caller]++
	return true
}

// Leave undoes one Enter.
func (g *Gauge) Leave(caller string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.counts[caller]--; g.counts[caller] == 0 {
		delete(g.counts, caller)
	}
}
