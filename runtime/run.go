package runtime

import (
	"context"
	"io"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/text"
)

var emptyObject = []byte("{}")

var processStart = time.Now()

// now reads only the monotonic clock, which is cheaper than time.Now.
func now() time.Duration { return time.Since(processStart) }

// run is the state of an instance's call in progress. It is cleared when the call
// ends, so that an idle instance refers to nothing of its last caller's.
type run struct {
	ctx      context.Context
	onEvent  func(Event)
	deadline time.Duration
	// granted is false while the guest starts or describes itself.
	granted bool
	// scheduled is set in a call, which has a ticket, and not during a load.
	scheduled bool
	parent    *parent // the call that made this one, or nil
	fuel      fuelGauge
	hosts     hostCalls
	logs      callLogs
	// refusedGrowth says what the guest was last refused, if it asked for too much memory.
	refusedGrowth string
}

// begin starts the clock. The guest has no grants and no limit on fuel yet.
func (i *instance) begin(ctx context.Context, onEvent func(Event)) {
	began := now()
	i.run = run{ctx: ctx, onEvent: onEvent, deadline: began + i.tool.spec.Limits.Timeout}
	i.run.logs.room = i.tool.spec.Limits.Logs
	i.run.fuel.checked = began
}

// outsideCall runs guest code that is no call's: start-up, or its description.
func (i *instance) outsideCall(ctx context.Context, code func() error) error {
	i.begin(ctx, nil)
	defer func() { i.run = run{} }()
	return i.withoutGrants(code)
}

func (i *instance) withoutGrants(code func() error) (err error) {
	defer recoverAsInternal(&err)
	i.process.Begin(nil, false)
	i.resetMeter(0)
	err = code()
	_, _ = i.finalFuel() // there is no limit to go over
	if err != nil {
		return i.explain(err)
	}
	return nil
}

func (i *instance) call(ctx context.Context, request *Request, parent *parent) (result Result, err error) {
	i.begin(ctx, request.OnEvent)
	i.run.scheduled, i.run.parent = true, parent
	defer func() { i.run = run{} }()
	err = abi.Internal // for host functions to hear, should the goroutine exit
	defer func() {
		if failure := i.run.hosts.end(err == nil); err == nil {
			err = failure
		}
		result.MemoryBytes, result.HostCalls = int64(len(i.Memory())), i.run.hosts.count
		result.Duration = now() - (i.run.deadline - i.tool.spec.Limits.Timeout)
	}()
	defer recoverAsInternal(&err)

	if !i.started {
		if err := i.withoutGrants(i.startUp); err != nil {
			return result, err
		}
	}
	i.run.granted = true
	i.process.Begin(nil, true)
	defer i.process.End()
	i.resetMeter(parent.limitFuel(i.tool.spec.Limits.Fuel))
	i.run.fuel.parent = parent
	response, ended := i.session.Call(request.Operation, request.With)
	i.flushLogs()

	var overdrawn error
	switch result.Fuel, overdrawn = i.finalFuel(); {
	case overdrawn != nil:
		return result, overdrawn
	case ended != nil:
		return result, i.explain(ended)
	case response.Error != nil:
		return result, i.guestError(response.Error)
	}
	// Plain text grows when a convention quotes it as JSON.
	if size, limit := int64(len(response.Output)+len(response.Content)), i.tool.spec.Limits.Output; size > limit {
		return result, abi.Errorf(abi.TooLarge, "the tool's output is %s as JSON; the output limit is %s", text.SizeOver(size, limit), text.Size(limit))
	}
	result.Output, result.Content = response.Output, response.Content
	if request.Accept != nil {
		return result, request.Accept(result.Output)
	}
	return result, nil
}

// Redirect implements convention.Guest.
func (i *instance) Redirect(stdin []byte, stdout io.Writer) {
	i.process.Begin(stdin, i.run.granted)
	i.run.logs.stdout = stdout
}

func (i *instance) checkDeadline(at time.Duration) error {
	if i.run.ctx.Err() != nil || at >= i.run.deadline {
		return i.errOutOfTime(ranTooLong)
	}
	return nil
}

// The messages of a timeout, which take the time limit.
const (
	ranTooLong      = "the tool ran for longer than its time limit of %v"
	waitedForMemory = "the time limit of %v passed while the call waited for room in the memory budget; make fewer calls at once, or raise the budget"
)

// errOutOfTime is the failure of a call whose context has ended, or else whose deadline has passed.
func (i *instance) errOutOfTime(format string) error {
	if i.run.ctx.Err() != nil {
		return contextFailure(i.run.ctx)
	}
	failure := abi.Errorf(abi.Timeout, format, i.tool.spec.Limits.Timeout)
	failure.Cause = context.DeadlineExceeded
	return failure
}

func (i *instance) emit(event Event) {
	if i.run.onEvent != nil {
		i.unpin()
		i.run.onEvent(event)
	}
}
