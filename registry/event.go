package registry

import "github.com/wasmtool/wasmtool/runtime"

// The kinds of [Event]. Package runtime says which fields each fills.
const (
	EventLog      = runtime.EventLog
	EventProgress = runtime.EventProgress
	EventHostCall = runtime.EventHostCall
	EventRefusal  = runtime.EventRefusal
	EventCompile  = runtime.EventCompile
	EventCompiled = runtime.EventCompiled
	EventWarning  = runtime.EventWarning
)
