package wasm

import "fmt"

// checkCode decodes every function, which checks its indices, and bounds the
// work that compiling will take, since no engine can be stopped in it. It returns
// the cost of the whole, and the most that any one function costs.
func (m *Module) checkCode() (total, worst cost) {
	mutable, allowed, total := m.mutableGlobals(), m.compileBudget(), m.declarationCost()
	if total.exceeds(allowed) {
		panic(&Error{Offset: -1, Reason: "it declares too many functions and types for the size of its code: " + total.against(allowed)})
	}
	each := cost{min(maxFunctionNanoseconds, allowed.nanoseconds), min(maxFunctionMemory, allowed.bytes)}
	measurer := measurer{references: map[uint32]bool{}}
	for i := range m.bodies {
		function, d := uint32(len(m.Imports)+i), m.decode(&m.bodies[i])
		metrics := measurer.measure(d, m.signature(function))
		d.atMost("globals and function references", int64(len(m.globals)+len(measurer.references)), maxGlobals)
		c := metrics.cost(len(m.globals), mutable)
		if c.exceeds(each) {
			d.pos = 0
			d.fail("%s is too large or too tangled: %s; split it, or build with optimisation", m.describe(function), c.against(each))
		}
		total.add(1, c.nanoseconds, metrics.machineCode())
		worst = cost{max(worst.nanoseconds, c.nanoseconds), max(worst.bytes, c.bytes)}
	}
	if total.bytes += worst.bytes; total.exceeds(allowed) {
		panic(&Error{Offset: -1, Reason: "its code is too large or too tangled: " + total.against(allowed) + "; build it with optimisation"})
	}
	m.usesSegment = measurer.usesSegment
	return total, worst
}

func (m *Module) mutableGlobals() int {
	n := 1 // the meter
	for _, g := range m.globals {
		if g.mutable {
			n++
		}
	}
	return n
}

// compileBudget is the most that compiling the module may cost. It grows only with
// the size of the code, so padding with data or custom sections does not raise it.
func (m *Module) compileBudget() cost {
	allowed := cost{baseNanoseconds, baseMemory}
	for _, b := range m.bodies {
		allowed.add(float64(len(b.code)), nanosecondsPerByte, memoryPerByte)
	}
	return cost{min(allowed.nanoseconds, maxNanoseconds), min(allowed.bytes, maxMemory)}
}

func (c cost) exceeds(limit cost) bool {
	return c.nanoseconds > limit.nanoseconds || c.bytes > limit.bytes
}

func (c cost) against(limit cost) string {
	if c.bytes > limit.bytes {
		return fmt.Sprintf("compiling it could take %.0f MiB of memory, and the limit is %.0f MiB", c.bytes/(1<<20), limit.bytes/(1<<20))
	}
	return fmt.Sprintf("compiling it could take %.1f s, and the limit is %.1f s", c.nanoseconds/1e9, limit.nanoseconds/1e9)
}

func (m *Module) describe(function uint32) string {
	if name, _ := lookupName(m.names, function); name != "" {
		return fmt.Sprintf("function %d (%.100q)", function, name)
	}
	return fmt.Sprintf("function %d", function)
}
