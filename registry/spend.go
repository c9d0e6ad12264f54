package registry

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/usage"
)

const (
	maxUSD     = 1e9 // so that sums of nanodollars fit an int64
	ledgerWait = 5 * time.Second
)

// Spend bounds the sum of [ToolSpec.CostUSD] over a caller's calls in each period.
// Periods are fixed and in UTC, so one of 24 hours begins at midnight.
type Spend struct {
	USD float64
	Per time.Duration
}

// A Ledger keeps what callers have spent, where several processes can share it. It is
// used from several goroutines at once.
type Ledger interface {
	// Charge adds the amount to the total for the charge's Caller, Role and Until, which
	// starts at 0. If the sum would be over the limit, it adds nothing and returns false.
	// The test and the addition are one atomic step. An error fails the call.
	Charge(ctx context.Context, charge Charge) (ok bool, err error)
}

// Charge is one entry for a [Ledger]. Later releases may add fields.
type Charge struct {
	Caller, Role string
	// Until is the end of the period. After it the total may be forgotten.
	Until time.Time
	// Amount and Limit are in billionths of a dollar. A correction after the call, such as
	// a refund, may have a negative Amount, and has math.MaxInt64 as its Limit.
	Amount, Limit int64
}

func nanodollars(usd float64) int64 {
	if !(usd > 0) { // a mock may report anything
		return 0
	}
	return int64(math.Ceil(min(usd, 2*maxUSD)*1e9 - 1e-3))
}

// limitSpend is the step that charges a call's price. It does so beforehand, so that
// calls side by side cannot pass the limit together. Each inner call pays for itself.
func limitSpend(ctx context.Context, c *Call, next func(context.Context) error) error {
	t := c.tool()
	if t == nil || !c.admitted || t.spec.CostUSD == 0 && t.kind != TypeMock {
		return next(ctx)
	}
	caller, _ := capability.CallerFrom(ctx)
	r := c.mostGenerous(caller, func(r *role) (float64, bool) { return r.spend.USD / r.spend.Per.Seconds(), r.spend.Per > 0 })
	if r == nil {
		return next(ctx)
	}
	charge := Charge{
		Caller: caller.Name, Role: r.name, Until: time.Now().UTC().Truncate(r.spend.Per).Add(r.spend.Per),
		Amount: nanodollars(t.spec.CostUSD), Limit: nanodollars(r.spend.USD),
	}
	switch ok, err := c.registry.charge(ctx, charge); {
	case err != nil:
		return err
	case ok:
	case charge.Amount > charge.Limit:
		return abi.Errorf(abi.RateLimited, "the call costs $%g, and the caller %s may spend only $%g in %s; try again once that has been raised",
			t.spec.CostUSD, quote(caller.Name), r.spend.USD, shortDuration(r.spend.Per))
	default:
		return abi.Errorf(abi.RateLimited, "the call would take the caller %s past its spend of $%g in %s; try again in %s, at %s",
			quote(caller.Name), r.spend.USD, shortDuration(r.spend.Per), roundedUp(time.Until(charge.Until)), charge.Until.Format(time.RFC3339))
	}
	err := next(ctx)
	// A call that was refused before dispatch is free, and a mock may name its own price.
	if c.Meta.CostUSD == 0 || t.kind == TypeMock {
		if charge.Amount = nanodollars(c.Meta.CostUSD) - charge.Amount; charge.Amount != 0 {
			charge.Limit = math.MaxInt64
			_, _ = c.registry.charge(context.WithoutCancel(ctx), charge) // the call's outcome stands
		}
	}
	return err
}

func (r *Registry) charge(ctx context.Context, charge Charge) (bool, error) {
	if r.ledger == nil {
		return r.usage.spent.Add(usage.Account{Caller: charge.Caller, Role: charge.Role}, charge.Amount, charge.Limit, charge.Until, time.Now())
	}
	bounded, cancel := context.WithTimeout(ctx, ledgerWait)
	defer cancel()
	ok, err := r.ledger.Charge(bounded, charge)
	switch {
	case err == nil || errors.As(err, new(*Error)):
		return ok, err
	case ctx.Err() != nil:
		return false, ctx.Err()
	}
	return false, &Error{Code: abi.Unavailable, Message: "the caller's spend could not be recorded, so the call did not run; try again later", Cause: err}
}
