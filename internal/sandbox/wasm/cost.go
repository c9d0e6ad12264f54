package wasm

// cost estimates what compiling takes, on whichever engine needs more. The
// rates come from the modules of wasmgen.Shapes; BenchmarkCostliest shows how
// well they hold. The fields are floats because the products can pass 2^63.
type cost struct{ nanoseconds, bytes float64 }

func (c *cost) add(amount, nanoseconds, bytes float64) {
	c.nanoseconds += amount * nanoseconds
	c.bytes += amount * bytes
}

// cost is that of compiling one function. Its memory is free again afterwards.
func (m metrics) cost(globals, mutableGlobals int) (c cost) {
	blocks, liveIn, locals := float64(m.blocks), float64(m.liveIn), float64(m.locals)
	c.add(float64(m.size), 2000, 1000)
	c.add(blocks, 6000, 4000)
	c.add(float64(globals), 15, 0)
	c.add(locals, 100, 100)

	// wazero walks up the dominators of each block, copies into it what it knows
	// of addresses, and reloads every mutable global after each call.
	c.add(float64(m.dominators), 13, 0)
	c.add(float64(m.addresses), 60, 30)
	c.add(float64(m.calls)*float64(mutableGlobals), 200, 200)
	// wasmtime gives each local a slot for each block, and compares the branches to a label.
	c.add(locals*blocks, 4, 4)
	c.add(float64(m.branchPairs), 25, 0)
	// Its register allocator slows down as more values are alive at once.
	c.add((locals+float64(m.maxHeight))*float64(m.size), 0.4, 0)

	// A value that outlives its block is sought in, and kept alive through, the others.
	c.add(float64(m.operands), 150, 25)
	c.add(liveIn*blocks, 300, 80)
	c.add(liveIn*float64(m.edges), 1000, 350)
	c.add(liveIn*float64(m.dominators), 12, 0)
	c.add(liveIn*float64(m.loopDepths), 500+2*float64(m.deepestLoop), 0)
	return c
}

// machineCode is the memory that a function's native code, and the copies of it,
// take until the whole module is compiled.
func (m metrics) machineCode() float64 { return 75 * float64(m.size+m.blocks) }

// declarationCost is that of all but the functions' code. Its memory is held to the end.
func (m *Module) declarationCost() (c cost) {
	// An engine compiles a trampoline from the host for each type, or for each function.
	entry := func(s Signature) {
		arity := float64(s.arity())
		c.add(1, 80_000, 12_000)
		c.add(arity, 3000+20*arity, 200)
	}
	for _, s := range m.types {
		entry(s)
	}
	for _, t := range m.functions {
		entry(m.types[t])
	}
	for _, export := range m.Exports {
		c.add(float64(100+len(export.Name)+export.Signature.arity()), 20, 8)
	}
	c.add(float64(len(m.globals)), 35_000, 2000)
	c.add(float64(m.computedEntries), 50_000, 10_000)
	return c
}
