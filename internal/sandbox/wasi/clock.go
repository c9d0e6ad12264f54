package wasi

import (
	"math"
	"time"
)

const (
	clockRealtime  = 0
	clockMonotonic = 1

	// ClockResolution is what guests are told of both clocks.
	ClockResolution = time.Microsecond
)

// origin is common to all processes, so a time kept in a snapshot is never
// ahead of the clock of an instance made from it.
var origin = time.Now()

// now reads a clock in nanoseconds. The clocks of CPU time are not offered.
func now(clock uint64) (uint64, bool) {
	switch clock {
	case clockRealtime:
		return uint64(time.Now().UnixNano()), true
	case clockMonotonic:
		return Monotonic(), true
	}
	return 0, false
}

// Monotonic reads the clock that never goes back, in nanoseconds.
func Monotonic() uint64 { return uint64(origin.UnixNano() + int64(time.Since(origin))) }

// SleepUntil waits for a time of [Monotonic]. Its price is the same if that has passed.
func (p *Process) SleepUntil(instant uint64) error {
	if err := p.guest.Charge(sleepCost); err != nil {
		return err
	}
	if current := Monotonic(); instant > current {
		return p.guest.Sleep(time.Duration(min(instant-current, math.MaxInt64)))
	}
	return nil
}

func clockTimeGet(p *Process, args []uint64) error {
	v := p.view()
	result := v.bytes(args[2], 8)
	if v.err != nil {
		return v.err
	}
	nanoseconds, ok := now(args[0])
	if !ok {
		return errInvalid
	}
	le.PutUint64(result, nanoseconds)
	return nil
}

func clockResGet(p *Process, args []uint64) error {
	v := p.view()
	result := v.bytes(args[1], 8)
	if v.err != nil {
		return v.err
	}
	if args[0] > clockMonotonic {
		return errInvalid
	}
	le.PutUint64(result, uint64(ClockResolution))
	return nil
}

const (
	maxSubscriptions = 1024
	subscriptionSize = 48
	eventSize        = 32

	eventClock = 0
	eventWrite = 2

	flagAbsoluteTime = 1
)

// pollOneoff sleeps until the earliest subscription is due. Descriptors are
// always ready, since none of them can block.
func pollOneoff(p *Process, args []uint64) error {
	count := args[2]
	v := p.view()
	in, out := v.bytes(args[0], count*subscriptionSize), v.bytes(args[1], count*eventSize)
	result := v.bytes(args[3], 4)
	if v.err != nil {
		return v.err
	}
	if count == 0 || count > maxSubscriptions {
		return errInvalid
	}
	if err := p.guest.Charge(int64(len(in)+len(out)) + int64(count)*bufferCost); err != nil {
		return err
	}
	// With the clocks at zero, the price does not depend on whether a time has passed.
	var clocks [2]uint64
	if p.earliest(in, clocks) > 0 {
		if err := p.guest.Charge(sleepCost); err != nil {
			return err
		}
	}
	clocks[clockRealtime], _ = now(clockRealtime)
	clocks[clockMonotonic], _ = now(clockMonotonic)
	earliest := p.earliest(in, clocks)
	if earliest > 0 {
		if err := p.guest.Sleep(earliest); err != nil {
			return err
		}
	}
	events := 0
	for i := range count {
		subscription := in[i*subscriptionSize:]
		if wait, code := p.dueIn(subscription, clocks); wait <= earliest {
			putEvent(out[events*eventSize:], subscription, code)
			events++
		}
	}
	le.PutUint32(result, uint32(events))
	return nil
}

func (p *Process) earliest(subscriptions []byte, clocks [2]uint64) time.Duration {
	earliest := time.Duration(math.MaxInt64)
	for ; len(subscriptions) > 0; subscriptions = subscriptions[subscriptionSize:] {
		wait, _ := p.dueIn(subscriptions, clocks)
		earliest = min(earliest, wait)
	}
	return earliest
}

// dueIn says how long a subscription waits. One that is faulty is due at once.
func (p *Process) dueIn(subscription []byte, clocks [2]uint64) (time.Duration, errno) {
	kind, subject := subscription[8], uint64(le.Uint32(subscription[16:]))
	switch {
	case kind > eventWrite, kind == eventClock && subject > clockMonotonic:
		return 0, errInvalid
	case kind != eventClock && p.descriptor(subject) == nil:
		return 0, errBadFile
	case kind != eventClock:
		return 0, 0
	}
	timeout := le.Uint64(subscription[24:])
	if le.Uint16(subscription[40:])&flagAbsoluteTime != 0 {
		timeout -= min(timeout, clocks[subject])
	}
	return time.Duration(min(timeout, math.MaxInt64)), 0
}

func putEvent(out, subscription []byte, code errno) {
	var event [eventSize]byte // built apart, since the guest's two arrays may overlap
	copy(event[:8], subscription)
	le.PutUint16(event[8:], uint16(code))
	event[10] = subscription[8]
	copy(out, event[:])
}
