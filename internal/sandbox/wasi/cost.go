package wasi

// Fuel is charged before the work: a unit a byte, and these on top. They depend
// only on what the guest asks for, never on how long it took. Each is set so that
// a unit takes within 20 times as long as in a plain loop. BenchmarkTimePerFuel
// shows this package's share of that. The first two prices are mostly for wasmtime,
// where a host call, and each charge under a fuel limit, takes about a microsecond.
const (
	callCost   = 1000 // any function
	bufferCost = 400  // each buffer of a read or a write, and each subscription of a poll
	nameCost   = 200  // each name of a path
	systemCost = 3000 // each request to a file system
	// changeCost is for making, moving, removing or resizing a file, which the
	// host's file system writes to its journal.
	changeCost = 30 * systemCost
	syncCost   = 500 * systemCost
	// sleepCost is for a sleep of any length, since the shortest can take the
	// host's timers a millisecond.
	sleepCost = 1_000_000

	// chunkSize is the most bytes handled between two looks at the deadline.
	chunkSize = 64 << 10
)
