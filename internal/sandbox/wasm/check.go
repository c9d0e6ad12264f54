package wasm

import "fmt"

// estimate adds up the cost of compiling a module, beside what it is allowed.
type estimate struct {
	total, worst            cost // worst is the most that any one function costs
	allowed, allowedEach    cost
	globals, mutableGlobals int
}

func (e *estimate) costOf(function metrics) cost { return function.cost(e.globals, e.mutableGlobals) }

// include adds a function, and returns its cost.
func (e *estimate) include(function metrics) cost {
	c := e.costOf(function)
	e.total.add(1, c.nanoseconds, function.machineCode())
	e.worst = cost{max(e.worst.nanoseconds, c.nanoseconds), max(e.worst.bytes, c.bytes)}
	return c
}

// sum is the cost of the whole: functions are compiled one at a time.
func (e *estimate) sum() cost { return cost{e.total.nanoseconds, e.total.bytes + e.worst.bytes} }

// checkCode decodes every function, which checks its indices, and bounds the
// work that compiling will take, since no engine can be stopped in it.
func (m *Module) checkCode() {
	e := estimate{total: m.declarationCost(), allowed: m.compileBudget(), globals: len(m.globals)}
	if e.total.exceeds(e.allowed) {
		panic(&Error{Offset: -1, Reason: "it declares too many functions and types for the size of its code: " + e.total.against(e.allowed)})
	}
	e.allowedEach = cost{min(maxFunctionNanoseconds, e.allowed.nanoseconds), min(maxFunctionMemory, e.allowed.bytes)}
	m.measureCode()
	e.mutableGlobals = m.mutableGlobals()
	for i := range m.bodies {
		if c := e.include(m.bodies[i].metrics); c.exceeds(e.allowedEach) {
			m.decode(&m.bodies[i]).fail("%s is too large or too tangled: %s; split it, or build with optimisation",
				m.describe(uint32(len(m.Imports)+i)), c.against(e.allowedEach))
		}
	}
	if e.sum().exceeds(e.allowed) {
		panic(&Error{Offset: -1, Reason: "its code is too large or too tangled: " + e.sum().against(e.allowed) + "; build it with optimisation"})
	}
	m.estimate = e
}

// measureCode gives each body its metrics. It makes each global that no code sets
// a constant, since wazero compiles a reload of every mutable one after each call.
func (m *Module) measureCode() {
	measurer := newMeasurer(m)
	for i := range m.bodies {
		d := m.decode(&m.bodies[i])
		m.bodies[i].metrics = measurer.measure(d, m.signature(uint32(len(m.Imports)+i)))
		d.atMost("globals and function references", int64(len(m.globals)+len(measurer.references)), maxGlobals)
	}
	for i, set := range measurer.setGlobals {
		m.globals[i].mutable = m.globals[i].mutable && set
	}
	m.usesSegment = measurer.usesSegment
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
