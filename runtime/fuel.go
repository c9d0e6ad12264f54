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

	// A real frame can be hundreds of times its estimate, so the engine's stack, which
	// grows by doubling, is looked at between slices. The guest has room for only
	// stackStep more than it uses, and past shallowStack its slices are short.
	maxEngineStack = 3 * wasm.StackLimit
	shallowStack   = 64 << 10
	stackStep      = 32 << 10
	deepSlice      = 1 << 14

	// The first touch of a page is a fault, which takes as long as thousands of
	// instructions, and each unit of fuel could cause one. So near the deadline, a
	// slice is cut to what would end within maxOverrun of it even then.
	smallPage  = 4 << 10
	faultTime  = 4 * time.Microsecond
	maxOverrun = 8 * time.Millisecond
)

// fuelGauge counts one call's fuel.
type fuelGauge struct {
	limit   int64 // 0 for none
	spent   int64 // by the host, and by the guest before its present slice
	issued  int64 // the present slice
	size    int64 // of the next slice
	host    int64 // spent by the host since it last looked at the clock
	stack   int64 // the bytes that frames may take in the present slice
	checked time.Duration
	parent  *parent // pays for this call too, unless it is nil
	drawn   int64   // the part of spent that it has paid
}

func (i *instance) meter() wasm.Meter { return wasm.Meter(i.engine.Meter()) }

func (i *instance) resetMeter(limit int64) {
	g := &i.run.fuel
	*g = fuelGauge{limit: limit, spent: importFuel, size: firstSlice, stack: shallowStack, checked: g.checked}
	i.engine.SetMeter(int64(g.issue(wasm.NewMeter(0, g.stack), min(g.size, i.safeSlice(len(i.Memory()))))))
}

// issue gives the meter a new slice, which ends where the limit does.
func (g *fuelGauge) issue(meter wasm.Meter, slice int64) wasm.Meter {
	g.issued = slice
	if g.limit > 0 {
		g.issued = min(g.issued, g.limit-g.spent)
	}
	return meter.WithFuel(g.issued)
}

// safeSlice is the most fuel that page faults cannot stretch far past the deadline.
// A page faults once, so a memory that could all be touched in time needs no care.
func (i *instance) safeSlice(memorySize int) int64 {
	pages := int64(memorySize / smallPage)
	if pages <= int64(maxOverrun/faultTime) {
		return maxSlice
	}
	left := i.run.deadline - now()
	if deadline, ok := i.run.ctx.Deadline(); ok {
		left = min(left, time.Until(deadline))
	}
	if faults := int64(max(left, 0)/faultTime + maxOverrun/faultTime); faults < pages {
		return min(faults, maxSlice)
	}
	return maxSlice
}

// trimSlice keeps the present slice safe, once an import has taken time or let the memory grow.
func (i *instance) trimSlice(memorySize int) {
	g := &i.run.fuel
	if safe := i.safeSlice(memorySize); safe < g.issued {
		meter := i.meter()
		cut := max(meter.Fuel()-safe, 0)
		g.issued -= cut
		i.engine.SetMeter(int64(meter.WithFuel(meter.Fuel() - cut)))
	}
}

// collect moves what the guest has used of its slice to the total.
func (g *fuelGauge) collect(meter wasm.Meter) error {
	g.spent += g.issued - meter.Fuel()
	g.issued = meter.Fuel()
	if g.parent != nil && !g.drawOnParent() {
		return abi.Errorf(abi.OutOfFuel, "the tool used up the fuel of the call that called it")
	}
	if g.limit > 0 && g.spent > g.limit {
		return abi.Errorf(abi.OutOfFuel, "the tool used up its fuel limit of %d", g.limit)
	}
	return nil
}

// drawOnParent reports whether the calls above could pay for what has been spent.
// Inner calls that run side by side thus share one allowance.
func (g *fuelGauge) drawOnParent() bool {
	owed := g.spent
	if g.limit > 0 {
		owed = min(owed, g.limit)
	}
	more := max(owed-g.drawn, 0)
	g.drawn += more
	return g.parent.drawFuel(more)
}

// finalFuel reads the meter after guest code has ended. It returns the fuel
// used, which is the limit if the guest went over.
func (i *instance) finalFuel() (int64, error) {
	g, meter := &i.run.fuel, i.meter()
	i.tainted = i.tainted || meter.Tainted()
	if err := g.collect(meter); err != nil {
		return min(g.limit, g.spent), err
	}
	return g.spent, nil
}

// refuel serves wasm.HookMeter.
func (i *instance) refuel(stack []uint64) error {
	g, meter := &i.run.fuel, wasm.Meter(stack[0])
	if err := g.collect(meter); err != nil {
		return err
	}
	used, engineStack := g.stack-meter.StackRoom(), i.engine.StackSize()
	if used > wasm.StackLimit || engineStack > maxEngineStack {
		return &engine.Trap{Reason: engine.StackOverflow}
	}
	room := min(max(used+stackStep, shallowStack), wasm.StackLimit)
	meter, g.stack = meter.WithMoreStack(room-g.stack), room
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
	slice := min(g.size, i.safeSlice(len(i.Memory())))
	if g.stack > shallowStack && engineStack > 0 {
		slice = min(slice, deepSlice)
	}
	stack[0] = uint64(g.issue(meter, slice))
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
