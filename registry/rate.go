package registry

import (
	"context"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/usage"
)

// Rate is a token bucket: a caller may make Calls calls at once, and regains them
// evenly over Per. Inner calls count too.
type Rate struct {
	Calls int
	Per   time.Duration
}

// Usage holds the counts behind callers' rates and spend, in bounded memory. The zero
// value is ready to use. Registries that are given the same one count together.
type Usage struct {
	rates   usage.Rates
	spent   usage.Totals
	pending usage.Gauge // calls that wait for approval
	scripts usage.Gauge // outermost calls that have such a call below them
}

// limitRate is the step that counts a call against its caller's rate.
func limitRate(ctx context.Context, c *Call, next func(context.Context) error) error {
	caller, _ := capability.CallerFrom(ctx)
	r := c.mostGenerous(caller, func(r *role) (float64, bool) {
		return float64(r.rate.Calls) / r.rate.Per.Seconds(), r.rate.Per > 0
	})
	if r == nil {
		return next(ctx)
	}
	wait, err := c.registry.usage.rates.Take(usage.Account{Caller: caller.Name, Role: r.name}, r.rate.Calls, r.rate.Per, time.Since(processStart))
	if err != nil {
		return err
	}
	if wait > 0 {
		return abi.Errorf(abi.RateLimited, "the caller %s is past its rate of %d calls in %s; try again in %s",
			quote(caller.Name), r.rate.Calls, shortDuration(r.rate.Per), roundedUp(wait))
	}
	return next(ctx)
}
