package runtime

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
)

const mebibyte = 1 << 20

// ledger is a pool of 64 MiB and one tool, whose instances have no guest. Nothing waits.
type ledger struct {
	*pool
	tool *Tool
}

func newLedger() ledger {
	r := &Runtime{pool: newPool(Budget{Memory: 64 * mebibyte, Wait: time.Nanosecond})}
	l := ledger{r.pool, &Tool{runtime: r}}
	l.add(&l.tool.pooled)
	return l
}

func as(caller string) context.Context {
	return capability.WithCaller(context.Background(), capability.Caller{Name: caller})
}

// start gives a call its instance, as Tool.checkOut does.
func (l ledger) start(caller string, bytes int64) (*instance, error) {
	i, _ := l.take(&l.tool.pooled, caller)
	if i == nil {
		i = &instance{tool: l.tool}
		return i, l.admit(as(caller), i, bytes)
	}
	if !i.active {
		if err := l.awaitActive(as(caller), i); err != nil {
			l.put(i, pristine, 0)
			return nil, err
		}
	}
	return i, nil
}

// startParked starts calls of 4 MiB that wait at once, having written 64 KiB, while they fit.
func (l ledger) startParked(caller string) (parked []*instance) {
	for {
		i, err := l.start(caller, 4*mebibyte)
		if err != nil {
			return parked
		}
		l.park(i, i.reserved-64<<10)
		parked = append(parked, i)
	}
}

func TestOneCallerLeavesMemoryForOthers(t *testing.T) {
	for title, more := range map[string]func(l ledger, last *instance) error{
		"new instances": func(l ledger, _ *instance) error { _, err := l.start("hog", mebibyte); return err },
		"growth":        func(l ledger, last *instance) error { return l.grow(last, mebibyte) },
		"replies":       func(l ledger, last *instance) error { return l.buffer(last, mebibyte) },
		"requests": func(l ledger, _ *instance) error {
			_, err := l.tool.runtime.Reserve(as("hog"), mebibyte)
			return err
		},
		"idle instances": func(l ledger, _ *instance) error {
			idle, _ := l.start("", mebibyte)
			l.put(idle, pristine, 0)
			_, err := l.start("hog", mebibyte)
			return err
		},
	} {
		t.Run(title, func(t *testing.T) {
			l := newLedger()
			_, _ = l.start("hog", 40*mebibyte)
			last, err := l.start("hog", mebibyte)
			for err == nil {
				err = more(l, last)
			}
			if !errors.Is(err, abi.Busy) || !strings.Contains(err.Error(), "your calls are using 48 MiB") {
				t.Errorf("got %v", err)
			}
			if i, err := l.start("ada", mebibyte); err != nil || l.grow(i, 8*mebibyte) != nil {
				t.Errorf("no room for another caller: %v", err)
			}
		})
	}
}

func TestACallerAtItsShareKeepsNoInstanceFromOthers(t *testing.T) {
	l := newLedger()
	_, _ = l.start("hog", 48*mebibyte)
	idle, _ := l.start("", mebibyte)
	l.put(idle, pristine, 0)
	if i, _ := l.take(&l.tool.pooled, "hog"); i != nil {
		t.Fatal("it took an idle instance that it cannot run")
	}
	stateful, _ := l.start("", mebibyte)
	l.tool.spec.Stateful = true
	l.put(stateful, true, 0)
	if _, err := l.start("hog", mebibyte); err != nil {
		t.Errorf("it waits with a stateful tool's turn: %v", err)
	}
}

func TestATimeoutForWantOfMemoryNamesTheBudget(t *testing.T) {
	l := newLedger()
	r := l.tool.runtime
	r.scheduler = &scheduler{budget: Budget{Calls: 1}, maxParked: 2}
	waiter, _ := l.start("", 32*mebibyte)
	waiter.run.ctx, waiter.run.scheduled = t.Context(), true
	r.scheduler.add(&l.tool.queue)
	waiter.ticket, _ = r.scheduler.enter(t.Context(), &l.tool.queue)
	r.scheduler.park(&waiter.ticket)
	l.park(waiter, 31*mebibyte)
	_, _ = l.start("", 60*mebibyte)
	if err := waiter.resume(); !errors.Is(err, abi.Timeout) || !strings.Contains(err.Error(), "memory budget") {
		t.Errorf("got %v", err)
	}
}

func TestAShareDoesNotLimitASingleCall(t *testing.T) {
	l := newLedger()
	i, err := l.start("ada", 56*mebibyte)
	if err = errors.Join(err, l.grow(i, 8*mebibyte)); err != nil {
		t.Error(err)
	}
}

func TestOneCallersLargeMessagesLeaveRoomForOthers(t *testing.T) {
	r := newLedger().tool.runtime
	for _, c := range []struct {
		caller string
		bytes  int64
		fits   bool
	}{{"hog", 32, true}, {"hog", 1, false}, {"", 1, false}, {"ada", 8, true}, {"bob", 8, true}, {"eve", 1, false}} {
		if _, err := r.Reserve(as(c.caller), c.bytes*mebibyte); (err == nil) != c.fits {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestWaitingCallsCannotWriteTheirWayPastTheBudget(t *testing.T) {
	for caller, limit := range map[string]int64{"": 64 * mebibyte, "hog": 48 * mebibyte} {
		l := newLedger()
		parked := l.startParked(caller)
		for _, i := range parked {
			if l.resume(as(caller), i, 0) == nil {
				l.park(i, 0) // it wrote every page
			}
		}
		if l.used > limit+4*mebibyte {
			t.Errorf("the calls of %q took %d MiB", caller, l.used/mebibyte)
		}
		for left := len(parked); left > 0; {
			before := left
			for n, i := range parked {
				if i != nil && l.resume(as(caller), i, 0) == nil {
					l.discard(i)
					parked[n], left = nil, left-1
				}
			}
			if left == before {
				t.Fatalf("%d calls of %q wait for each other", left, caller)
			}
		}
	}
}

func TestThePoolForgetsCallersThatHoldNothing(t *testing.T) {
	random, l := rand.New(rand.NewPCG(1, 2)), newLedger()
	var running []*instance
	var messages []*Reservation
	for range 2000 {
		caller, bytes := []string{"", "ada", "bob"}[random.IntN(3)], random.Int64N(4*mebibyte)
		if i, err := l.start(caller, bytes); err == nil {
			running = append(running, i)
		}
		if m, err := l.tool.runtime.Reserve(as(caller), bytes/256); err == nil {
			m.Resize(bytes / 512)
			messages = append(messages, m)
		}
		n := random.IntN(len(running))
		switch i := running[n]; {
		case len(running) > 8 && random.IntN(2) == 0:
			l.put(i, pristine, i.reserved/2)
			running = append(running[:n], running[n+1:]...)
		case !i.active:
			_ = l.resume(as(i.caller), i, 0)
		default:
			_, _ = l.grow(i, bytes/8), l.buffer(i, bytes/8)
			l.park(i, i.reserved/2)
		}
	}
	for _, i := range running {
		l.discard(i)
	}
	for _, m := range messages {
		m.Release()
	}
	if l.remove(&l.tool.pooled); len(l.held) != 0 || l.used != 0 {
		t.Errorf("left behind: %v, and %d bytes in all", l.held, l.used)
	}
}
