package wasm

import "slices"

// optimiser makes the code of Go's compiler faster, before it is metered. That takes
// as long as all the rest of a rewrite, so it runs ahead on a goroutine of its own.
type optimiser struct {
	*Module
	estimate estimate // of the module, with the functions optimised so far
	measurer measurer
	ahead    chan body
	panicked any // set before ahead is closed
}

func newOptimiser(m *Module) *optimiser {
	// With room for every function, the goroutine ends even if nobody reads them.
	o := &optimiser{Module: m, estimate: m.estimate, measurer: newMeasurer(m), ahead: make(chan body, len(m.bodies))}
	go o.runAhead()
	return o
}

func (o *optimiser) runAhead() {
	defer close(o.ahead)
	defer func() { o.panicked = recover() }()
	var merger checkMerger
	for i, b := range o.bodies {
		if b, _ = o.rebuildDispatch(b); b.rebuilt {
			b = merger.merge(o.Module, b, o.signature(uint32(len(o.Imports)+i)).Params)
		}
		o.ahead <- b
	}
}

// optimise returns the module's i-th own function, optimised unless that would take the
// module past a limit on the cost of compiling. It must be called for each in order.
func (o *optimiser) optimise(i int) body {
	b, ok := <-o.ahead
	if !ok {
		panic(o.panicked) // here the caller can recover, and the process lives
	}
	if b.rebuilt && o.remeasure(&b, o.signature(uint32(len(o.Imports)+i))) != nil {
		return o.bodies[i]
	}
	return b
}

// remeasure puts the new code in the place of the old in the estimate, if it fits.
func (o *optimiser) remeasure(b *body, signature Signature) (err error) {
	defer catch(&err)
	before, after, next := b.metrics, o.measurer.measure(o.decode(b), signature), o.estimate
	next.total.add(-1, next.costOf(before).nanoseconds, before.machineCode())
	if next.include(after).exceeds(next.allowedEach) || next.sum().exceeds(next.allowed) {
		return &Error{Offset: -1, Reason: "it would cost too much to compile"}
	}
	o.estimate = next
	return nil
}

// withLocals returns b with n more locals of type i32.
func (b body) withLocals(n uint32) body {
	declarations := writer{slices.Clone(b.locals)}
	declarations.u32(n)
	declarations.raw(typeI32)
	b.groups, b.locals, b.count = b.groups+1, declarations.data, b.count+n
	return b
}

// appendLocalTypes appends the type of each parameter and local.
func (b body) appendLocalTypes(types []byte, params string) []byte {
	for i := range len(params) {
		types = append(types, codeOf(params[i]))
	}
	for r := (reader{data: b.locals}); r.left() > 0; {
		count, t := r.u32(), r.byte()
		for range count {
			types = append(types, t)
		}
	}
	return types
}
