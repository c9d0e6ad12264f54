package usage

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
)

func TestARateAllowsABurstAndThenRefillsEvenly(t *testing.T) {
	var rates Rates
	const s = time.Second
	for n, step := range []struct{ at, wait time.Duration }{
		{0, 0}, {0, 0}, {0, 0}, {0, 20 * s}, {19 * s, s}, {20 * s, 0}, {20 * s, 20 * s},
		{time.Hour, 0}, {time.Hour, 0}, {time.Hour, 0}, {time.Hour, 20 * s}, // a rest saves up no more than the burst
	} {
		if wait, err := rates.Take(Account{Caller: "ada"}, 3, time.Minute, step.at); wait != step.wait || err != nil {
			t.Errorf("call %d: got a wait of %v, %v; want %v", n, wait, err, step.wait)
		}
	}
}

func TestCallersThatComeAndGoLeaveNothingBehind(t *testing.T) {
	var rates Rates
	for n := range 50_000 {
		if wait, err := rates.Take(Account{Caller: strconv.Itoa(n)}, 10, time.Second, time.Duration(n)*time.Millisecond); wait != 0 || err != nil {
			t.Fatal(n, wait, err)
		}
	}
	if len(rates.counts) > minSweep {
		t.Errorf("%d counts are kept, though 100 matter", len(rates.counts))
	}
}

func TestAFullTableRefusesNewCallersAndForgetsNoSpend(t *testing.T) {
	var totals Totals
	now := time.Unix(1_700_000_000, 0)
	until, ada, bob := now.Add(time.Hour), Account{Caller: "ada"}, Account{Caller: "bob"}
	if ok, _ := totals.Add(ada, 5, 5, until, now); !ok {
		t.Fatal("an amount equal to the limit was refused")
	}
	for key := range uint64(MaxAccounts - 1) {
		totals.counts[key] = count{until: until.UnixNano(), amount: 1}
	}
	if _, err := totals.Add(bob, 1, 5, until, now); !errors.Is(err, abi.Busy) {
		t.Errorf("a new caller got %v", err)
	}
	if ok, err := totals.Add(ada, 1, 5, until, now); ok || err != nil {
		t.Errorf("a caller at its limit got %v, %v", ok, err)
	}
	if ok, err := totals.Add(bob, 1, 5, until.Add(time.Hour), until); !ok || len(totals.counts) != 1 {
		t.Errorf("in the next period: got %v, %v, with %d counts", ok, err, len(totals.counts))
	}
}
