package wasi

// Fuel is charged before the work: a unit a byte, and these on top. They depend
// only on what the guest asks for, never on how long it took. Each is set so that
// a unit takes at most a few nanoseconds; BenchmarkTimePerFuel shows that.
const (
	callCost   = 100  // any function
	bufferCost = 32   // each buffer of a read or a write, and each subscription of a poll
	nameCost   = 200  // each name of a path
	systemCost = 1500 // each request to a file system
	// changeCost is for making, moving, removing or resizing a file, which the
	// host's file system writes to its journal.
	changeCost = 30 * systemCost
	syncCost   = 1000 * systemCost
	// sleepCost is for a sleep of any length, since the shortest can take the
	// host's timers a millisecond.
	sleepCost = 500_000

	// chunkSize is the most bytes handled between two looks at the deadline.
	chunkSize = 64 << 10
)
