package wasip2

import (
	"math"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// A pollable is a timer, or the httpHandle of a response that is waited for.
// A timer is due at that time of the monotonic clock.
type timer uint64

const (
	alreadyDue timer = 0
	never      timer = math.MaxUint64

	// pollCost is the fuel for each pollable of a poll.
	pollCost = 400
)

var clockTypes = ioTypes.With("wasi:clocks/wall-clock", "record datetime { seconds: u64, nanoseconds: u32 }")

func addClocks(all map[string]Interface) {
	all["wasi:clocks/monotonic-clock"] = Define(clockTypes, Calls{
		"now() -> u64":        func(*Host, []wit.Value) (wit.Value, error) { return wasi.Monotonic(), nil },
		"resolution() -> u64": always(uint64(wasi.ClockResolution)),
		"subscribe-instant(when: u64) -> pollable": func(_ *Host, args []wit.Value) (wit.Value, error) {
			return timer(args[0].(uint64)), nil
		},
		"subscribe-duration(when: u64) -> pollable": func(_ *Host, args []wit.Value) (wit.Value, error) {
			if wait := args[0].(uint64); wait > 0 {
				return timer(wasi.Monotonic() + min(wait, math.MaxInt64)), nil
			}
			return alreadyDue, nil
		},
	})
	all["wasi:clocks/wall-clock"] = Define(clockTypes, Calls{
		"now() -> datetime":        func(*Host, []wit.Value) (wit.Value, error) { return datetime(uint64(time.Now().UnixNano())), nil },
		"resolution() -> datetime": always(datetime(uint64(wasi.ClockResolution))),
	})
}

func datetime(nanoseconds uint64) wit.Value {
	return []wit.Value{nanoseconds / uint64(time.Second), nanoseconds % uint64(time.Second)}
}

func dueAt(pollable wit.Value) timer {
	switch response, isResponse := pollable.(httpHandle); {
	case !isResponse:
		return pollable.(timer)
	case response.ended:
		return alreadyDue
	}
	return never
}

func isReady(h *Host, args []wit.Value) (_ wit.Value, err error) {
	if response, ok := args[0].(httpHandle); ok {
		err = response.sendIfComplete(h)
	}
	return dueAt(args[0]) <= timer(wasi.Monotonic()), err
}

func block(h *Host, args []wit.Value) (wit.Value, error) {
	_, err := h.waitForAny(args)
	return nil, err
}

func poll(h *Host, args []wit.Value) (wit.Value, error) {
	pollables := args[0].([]wit.Value)
	if len(pollables) == 0 {
		return nil, abi.Errorf(abi.Trap, "the tool polled an empty list, which would wait for ever")
	}
	due, err := h.waitForAny(pollables)
	due = max(due, timer(wasi.Monotonic())) // a stream that is always ready must not starve a timer
	var ready []wit.Value
	for n, pollable := range pollables {
		if dueAt(pollable) <= due {
			ready = append(ready, uint64(n))
		}
	}
	return ready, err
}

// waitForAny returns the time at which the first was due. A request whose body was never
// finished is sent now, unless the guest may be waiting for a timer in order to write more.
func (h *Host) waitForAny(pollables []wit.Value) (timer, error) {
	if err := h.Guest.Charge(pollCost * int64(len(pollables))); err != nil {
		return 0, err
	}
	first := never
	for _, pollable := range pollables {
		first = min(first, dueAt(pollable))
	}
	if first == alreadyDue {
		return first, nil
	}
	for _, pollable := range pollables {
		if response, ok := pollable.(httpHandle); ok && (first == never || !response.writing) {
			return alreadyDue, response.send(h)
		}
	}
	return first, h.process().SleepUntil(uint64(first))
}
