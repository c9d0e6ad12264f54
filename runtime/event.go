package runtime

import "time"

// EventKind says what an Event reports. Later releases may add kinds.
type EventKind string

// The kinds of event, with the fields that each fills.
const (
	// EventLog is a guest's log line (Level, Message). Lines of standard output
	// and standard error have the levels "stdout" and "stderr".
	EventLog EventKind = "log"
	// EventProgress is a guest's report (Progress, Total, Message).
	EventProgress EventKind = "progress"
	// EventHostCall is a host function that has returned (Function, Err, Duration).
	EventHostCall EventKind = "host_call"
	// EventRefusal is something that the guest was denied (Function, Message).
	EventRefusal EventKind = "refusal"
	// EventCompile says that the caller is waiting for a module to compile, and
	// EventCompiled that the wait is over.
	EventCompile  EventKind = "compile"
	EventCompiled EventKind = "compiled"
	// EventWarning is a fault of the host's set-up that only costs time (Message). It
	// may name the host's paths, so it is for the operator and not for a model.
	EventWarning EventKind = "warning"
)

// Event is something that happened during a call. It is delivered on the
// caller's goroutine while the guest waits. Its text may be the guest's, and so
// may hold anything that is valid UTF-8.
type Event struct {
	Kind            EventKind
	Level, Message  string
	Progress, Total float64
	Function        string
	Err             error
	Duration        time.Duration
}
