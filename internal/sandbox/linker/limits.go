package linker

// The caps on a component, beside those of package wasm on the merged module. All lie
// well above what toolchains emit; docs/reference/limits.md lists them for users.
const (
	maxDepth       = 32 // of components, and of the types of components and instances
	maxInstances   = 1_000
	maxExports     = 10_000
	maxDefinitions = 200_000 // in the file: see decoder.spend
	maxSteps       = 400_000 // the same, counted each time that they are evaluated
	// maxRepeatedBytes bounds the modules that are instantiated again. It is small because
	// copied code raises what the merged module may cost to compile.
	maxRepeatedBytes = 256 << 10

	maxTypeDepth  = 100
	maxTypeWeight = 100_000   // see wit.Layout
	maxTypeNodes  = 2_000_000 // the weights of all types that are compared, imported or exported
	maxFlags      = 32
)

// spend counts something against its limit.
func (l *linker) spend(counter *int64, amount, limit int64, what string) {
	if *counter += amount; *counter > limit {
		l.fail("it has more than %d %s", limit, what)
	}
}

// enter counts a level of nesting until the returned function is called.
func (l *linker) enter() (leave func()) {
	l.spend(&l.depth, 1, maxDepth, "levels of nested components or instance types")
	return func() { l.depth-- }
}

func (l *linker) step(steps int) {
	l.spend(&l.steps, int64(steps), maxSteps, "definitions, counting each instance's anew")
}

func (l *linker) countInstance() { l.spend(&l.instances, 1, maxInstances, "instances") }
