package wasm

// The engines allocate and work by a module's own numbers, so each has a cap.
// All lie well above what compilers emit; docs/reference/limits.md lists them for users.
const (
	maxTypes           = 10_000
	maxArity           = 1_000 // parameters or results of one type
	maxTotalArity      = 100_000
	maxExportArity     = 500_000 // over all exports; wasmtime refuses twice that
	maxImports         = 1_000
	maxExports         = 100_000
	maxNameBytes       = 1_024
	maxFunctions       = 100_000
	maxGlobals         = 10_000
	maxTables          = 16
	maxTableEntries    = 500_000 // at the start, over all tables; and over all element segments
	tableGrowth        = 65_536  // entries that a table may gain
	maxComputedEntries = 10_000  // see Module.computedEntries
	maxSegments        = 100_000
	maxElementCount    = 10_000
	maxConstantLength  = 256
	maxLocals          = 49_000 // wasmtime's limit is 50,000, and the rewriter adds a few
	maxTotalLocals     = 4_000_000
	maxBodyBytes       = 4 << 20
	maxNesting         = 20_000
	maxLoopNesting     = 500
)

// maxMergedEntries bounds the types, imports, exports, functions, globals and segments
// of all the instances in a [Merger], reachable or not.
const maxMergedEntries = 250_000

// maxMergedCode bounds their code, and so the time before a fault in it is found. A
// component with a whole JavaScript engine has 9 MiB.
const maxMergedCode = 16 << 20

// These bound the estimated [cost] of compiling. A module is allowed a base, and
// more for each byte of its code: over three times what compilers' output needs.
const (
	baseNanoseconds        = 3e9
	nanosecondsPerByte     = 15_000
	maxNanoseconds         = 300e9
	maxFunctionNanoseconds = 15e9

	baseMemory        = 256 << 20
	memoryPerByte     = 1 << 10
	maxMemory         = 4 << 30
	maxFunctionMemory = 1 << 30
)
