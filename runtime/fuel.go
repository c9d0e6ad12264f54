package runtime

import (
	goruntime "runtime"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

// A guest runs on a slice of fuel at a time, and comes to the host between
// slices. Nothing else can stop it, or let Go's scheduler and collector in, so
// slices are sized to take about sliceTime. Their size never changes the total.
const (
	firstSlice = 1 << 19
	minSlice   = 1 << 14
	maxSlice   = 1 << 22
	sliceTime  = 500 * time.Microsecond

	// importFuel is the price of calling the host at all, and of a call itself.
	importFuel = 64
	// hostSlice is the fuel that the host spends between looks at the clock.
	hostSlice = 1 << 15

	// shallowStack is the room that a call starts with. One that needs more gets
	// all of wasm.StackLimit.
	shallowStack = 256 << 10
	// Frames can be made far larger than their estimate, so the engine's real
	// stack, which grows by doubling, is looked at between slices. A unit of fuel
	// adds about 16 bytes to it at most, so a deep call's slices are short.
	maxEngineStack = 2 * wasm.StackLimit
	deepSlice      = 1 << 18
)

// fuelGauge counts one call's fuel.
type fuelGauge struct {
	limit   int64 // 0 for none
	spent   int64 // by the host, and by the guest before its present slice
	issued  int64 // the present slice
	size    int64 // of the next slice
	host    int64 // spent by the host since it last looked at the clock
	deep    bool  // the call has all of its stack
	checked time.Duration
}

func (i *instance) meter() wasm.Meter { return wasm.Meter(i.engine.Meter()) }

func (i *instance) resetMeter(limit int64) {
	g := &i.run.fuel
	*g = fuelGauge{limit: limit, spent: importFuel, size: firstSlice, checked: g.checked}
	i.engine.SetMeter(int64(g.issue(wasm.NewMeter(0, shallowStack))))
}

// issue gives the meter a new slice, which ends where the limit does.
func (g *fuelGauge) issue(meter wasm.Meter) wasm.Meter {
	g.issued = g.size
	if g.deep {
		g.issued = min(g.issued, deepSlice)
	}
	if g.limit > 0 {
		g.issued = min(g.issued, g.limit-g.spent)
	}
	return meter.WithFuel(g.issued)
}

// collect moves what the guest has used of its slice to the total.
func (g *fuelGauge) collect(meter wasm.Meter) error {
	g.spent += g.issued - meter.Fuel()
	g.issued = meter.Fuel()
	if g.limit > 0 && g.spent > g.limit {
		return abi.Errorf(abi.OutOfFuel, "the tool used up its fuel limit of %d", g.limit)
	}
	return nil
}

// finalFuel reads the meter after guest code has ended. It returns the fuel
// used, which is the limit if the guest went over.
func (i *instance) finalFuel() (int64, error) {
	g, meter := &i.run.fuel, i.meter()
	i.tainted = i.tainted || meter.Tainted()
	if err := g.collect(meter); err != nil {
		return g.limit, err
	}
	return g.spent, nil
}

// refuel serves wasm.HookMeter.
func (i *instance) refuel(stack []uint64) error {
	g, meter := &i.run.fuel, wasm.Meter(stack[0])
	if err := g.collect(meter); err != nil {
		return err
	}
	if meter.StackFull() && !g.deep {
		meter, g.deep = meter.WithMoreStack(wasm.StackLimit-shallowStack), true
	}
	if meter.StackFull() || i.engine.StackSize() > maxEngineStack {
		return &engine.Trap{Reason: engine.StackOverflow}
	}
	at := now()
	if err := i.checkDeadline(at); err != nil {
		return err
	}
	switch took := at - g.checked; {
	case took < sliceTime/2:
		g.size, g.checked = min(2*g.size, maxSlice), at
	default:
		if took > 2*sliceTime {
			g.size = max(g.size/2, minSlice)
		}
		// Go would preempt this goroutine only after 10 ms, too long for a short
		// call to wait behind each of many long ones.
		if i.tool.runtime.scheduler.contended() {
			i.unpin()
			goruntime.Gosched()
		}
		g.checked = now()
	}
	stack[0] = uint64(g.issue(meter))
	return nil
}

// Charge implements convention.Guest and wasi.Guest.
func (i *instance) Charge(work int64) error {
	g := &i.run.fuel
	g.spent += work
	if g.limit > 0 {
		meter := i.meter()
		if err := g.collect(meter); err != nil {
			return err
		}
		// The rest of the slice may now reach past the limit.
		g.issued = min(g.issued, g.limit-g.spent)
		i.engine.SetMeter(int64(meter.WithFuel(g.issued)))
	}
	if g.host += work; g.host < hostSlice {
		return nil
	}
	g.host = 0
	return i.checkDeadline(now())
}
