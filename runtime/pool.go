package runtime

import (
	"slices"
	"sync"
)

// pool keeps the idle instances and the snapshots of every tool, and counts all
// their memory, that of running instances too, against one budget. When room is
// needed it evicts what is idle; budget.go has that part, and share.go each caller's.
//
// An active instance, whose guest may write any page at any moment, counts in
// full. One that is idle or parked counts without the pages that it still shares
// with its snapshot.
//
// The methods that take no lock themselves expect the caller to hold it.
type pool struct {
	budget Budget

	mu           sync.Mutex // guards these fields and every toolPool
	tools        []*toolPool
	used         int64    // bytes counted against the budget
	clock        uint64   // orders the uses of instances and snapshots
	active       int      // instances that count in full
	blocked      int      // instances that wait for inner calls, or are those of inner calls that wait for memory
	reservations toolPool // only its bytes are used
	// held is the bytes of each caller that holds any; see share.go.
	held map[string]int64
	// freed, if anyone waits for memory, is closed when some may have come free.
	freed chan struct{}
	// toFree is run once the lock is, since unmapping is slow.
	toFree []func()
}

// toolPool holds one tool's snapshot and idle instances, and counts what the tool
// uses of the budget. Its Tool owns it, and the pool's lock guards it.
type toolPool struct {
	snapshot  *snapshot   // nil before the load, and after an eviction
	idle      []*instance // in the snapshot's state, the most recently used last
	stateful  *instance   // idle with its state, and never evicted
	instances int         // idle or running
	used      int64       // bytes, of its instances and snapshots
	lastUse   uint64
}

// The conditions in which an instance comes back.
const (
	pristine   = false
	keepsState = true
)

func newPool(budget Budget) *pool { return &pool{budget: budget, held: map[string]int64{}} }

func (p *pool) unlock() {
	toFree := p.toFree
	p.toFree = nil
	p.mu.Unlock()
	for _, release := range toFree {
		release()
	}
}

func (p *pool) add(tp *toolPool) {
	p.mu.Lock()
	defer p.unlock()
	p.tools = append(p.tools, tp)
}

// remove releases all of a tool that has no call or load in flight.
func (p *pool) remove(tp *toolPool) {
	p.mu.Lock()
	defer p.unlock()
	p.tools = slices.DeleteFunc(p.tools, func(other *toolPool) bool { return other == tp })
	for _, i := range tp.idle {
		p.drop(i)
	}
	if tp.stateful != nil {
		p.drop(tp.stateful)
	}
	p.unref(tp, tp.snapshot)
	tp.idle, tp.stateful, tp.snapshot = nil, nil, nil
}

func (p *pool) load() (idle int, used int64) {
	p.mu.Lock()
	defer p.unlock()
	for _, tp := range p.tools {
		idle += len(tp.idle)
		if tp.stateful != nil {
			idle++
		}
	}
	return idle, p.used
}

func (p *pool) hasSnapshot(tp *toolPool) bool {
	p.mu.Lock()
	defer p.unlock()
	return tp.snapshot != nil
}

// install publishes a tool's snapshot and the instance that it came from at one
// moment, so that no caller maps a second instance in between.
func (p *pool) install(i *instance, reusable bool, shared int64) {
	p.mu.Lock()
	defer p.unlock()
	tp := &i.tool.pooled
	p.clock++
	i.snapshot.users++
	tp.snapshot, tp.lastUse = i.snapshot, p.clock
	if reusable {
		p.deactivate(i, shared)
		p.addIdle(i)
	}
}

// take returns an idle instance, or else the snapshot with one more user, or
// else nothing. The instance is active if there was room at once.
func (p *pool) take(tp *toolPool, caller string) (i *instance, s *snapshot) {
	p.mu.Lock()
	defer p.unlock()
	p.clock++
	tp.lastUse = p.clock
	switch last := len(tp.idle) - 1; {
	case tp.stateful != nil:
		i, tp.stateful = tp.stateful, nil
	case last >= 0 && p.withinShare(caller, 0, tp.idle[last].reserved): // or it would keep the instance from others
		i, tp.idle[last], tp.idle = tp.idle[last], nil, tp.idle[:last]
	case tp.snapshot != nil:
		s = tp.snapshot
		s.users++
	}
	if i != nil {
		p.activateIdle(i, caller)
	}
	return i, s
}

// put takes back an instance that shares that many bytes with its snapshot.
func (p *pool) put(i *instance, keepsState bool, shared int64) {
	p.mu.Lock()
	defer p.unlock()
	p.assign(i, "")
	p.deactivate(i, shared)
	p.count(&i.tool.pooled, -i.buffered)
	i.buffered = 0
	if keepsState {
		i.tool.pooled.stateful = i
		return
	}
	p.addIdle(i)
}

func (p *pool) addIdle(i *instance) {
	tp := &i.tool.pooled
	p.clock++
	i.idleSince, tp.idle = p.clock, append(tp.idle, i)
	p.wake()
}

func (p *pool) discard(i *instance) {
	p.mu.Lock()
	defer p.unlock()
	p.drop(i)
}

// releaseSnapshot ends a use of a snapshot that take began.
func (p *pool) releaseSnapshot(tp *toolPool, s *snapshot) {
	p.mu.Lock()
	defer p.unlock()
	p.unref(tp, s)
}

// drop takes an instance out of the counts, and closes it once the lock is released.
func (p *pool) drop(i *instance) {
	tp := &i.tool.pooled
	tp.instances--
	p.assign(i, "")
	p.deactivate(i, 0)
	p.count(tp, -i.counted())
	p.toFree = append(p.toFree, i.close)
	p.unref(tp, i.snapshot)
}

// unref ends one use of a snapshot, and frees it after the last.
func (p *pool) unref(tp *toolPool, s *snapshot) {
	if s == nil {
		return
	}
	if s.users--; s.users == 0 {
		p.count(tp, -s.size())
		p.toFree = append(p.toFree, s.image.Close)
	}
	p.wake()
}

func (p *pool) count(tp *toolPool, bytes int64) {
	p.used, tp.used = p.used+bytes, tp.used+bytes
	if bytes < 0 {
		p.wake()
	}
}

// wake lets the calls that wait for memory try again.
func (p *pool) wake() {
	if p.freed != nil {
		close(p.freed)
		p.freed = nil
	}
}
