package runtime

import (
	"cmp"
	"errors"
	"time"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

// Limits bound each call of one tool. A zero field takes its default. Sizes are in bytes.
type Limits struct {
	// Timeout covers the guest and the host functions that it calls, but not
	// compiling or queueing. Start-up has the same time again. Default 10 s.
	Timeout time.Duration
	// Memory is an instance's linear memory. Default 128 MiB.
	Memory int64
	// Fuel is about one unit an instruction, counted from the start of the call.
	// By default it is counted and not limited.
	Fuel int64
	// Input and Output are the arguments and the response. Default 16 MiB each.
	Input, Output int64
	// Message is a request to a host function, or its reply. Default 16 MiB.
	Message int64
	// Logs is what a call may log; the rest is dropped. Default 64 KiB.
	Logs int64
	// Module is the size of the binary. Default 64 MiB.
	Module int64
	// FileWrite is what a call may write to granted files. Default 64 MiB.
	FileWrite int64
	// JSONDepth and JSONValues bound every message. Default 200 and a million.
	JSONDepth, JSONValues int
	// OpenFiles is how many granted files a call may hold open. Default 64.
	OpenFiles int
}

// WithDefaults returns the limits with each zero field set to its default.
func (l Limits) WithDefaults() Limits {
	return Limits{
		Timeout:    cmp.Or(l.Timeout, 10*time.Second),
		Memory:     cmp.Or(l.Memory, 128<<20),
		Fuel:       l.Fuel,
		Input:      cmp.Or(l.Input, 16<<20),
		Output:     cmp.Or(l.Output, 16<<20),
		Message:    cmp.Or(l.Message, 16<<20),
		Logs:       cmp.Or(l.Logs, 64<<10),
		Module:     cmp.Or(l.Module, 64<<20),
		FileWrite:  cmp.Or(l.FileWrite, 64<<20),
		JSONDepth:  cmp.Or(l.JSONDepth, 200),
		JSONValues: cmp.Or(l.JSONValues, 1_000_000),
		OpenFiles:  cmp.Or(l.OpenFiles, 64),
	}
}

// The ceilings keep every length within the i32 of the guest ABI, and JSON
// within what a recursive reader can descend.
const (
	memoryCeiling  = 4<<30 - wasm.PageSize
	messageCeiling = 1 << 30
	depthCeiling   = 5_000
	valuesCeiling  = 1 << 30
	timeoutCeiling = 100 * 365 * 24 * time.Hour
)

// validated returns the limits that are enforced.
func (l Limits) validated() (Limits, error) {
	if min(int64(l.Timeout), l.Memory, l.Fuel, l.Input, l.Output, l.Message, l.Logs, l.Module, l.FileWrite,
		int64(l.JSONDepth), int64(l.JSONValues), int64(l.OpenFiles)) < 0 {
		return l, errors.New("a limit cannot be negative; leave it zero for its default")
	}
	l = l.WithDefaults()
	l.Timeout, l.Memory = min(l.Timeout, timeoutCeiling), min(l.Memory, memoryCeiling)
	l.Input, l.Output = min(l.Input, messageCeiling), min(l.Output, messageCeiling)
	l.Message, l.Module = min(l.Message, messageCeiling), min(l.Module, messageCeiling)
	l.JSONDepth, l.JSONValues = min(l.JSONDepth, depthCeiling), min(l.JSONValues, valuesCeiling)
	return l, nil
}

func (l *Limits) json() jsonscan.Limits {
	return jsonscan.Limits{Depth: l.JSONDepth, Values: l.JSONValues}
}

// Budget bounds all the tools of a Runtime together. A zero field takes its default.
type Budget struct {
	// Calls is how many run at once. If it is zero, 64 compute at once, and up to
	// 4,096 more can wait on HTTP, sleep or the embedder's own host functions.
	Calls int
	// Memory is the bytes of all instances, snapshots and messages in flight. Idle
	// instances and snapshots are evicted to stay within it. Default 2 GiB.
	Memory int64
	// Queue is how many calls may wait; one more is busy. Default 1,024.
	Queue int
	// Wait is how long a call waits for its turn, and then for memory, before it
	// is busy. Default 10 s.
	Wait time.Duration
}

// maxParked is how many calls may wait without a slot. A Calls that was set counts
// the waiting ones too.
func (b Budget) maxParked() int {
	if b.Calls != 0 {
		return 0
	}
	return 4096
}

func (b Budget) withDefaults() Budget {
	return Budget{
		Calls:  cmp.Or(b.Calls, 64),
		Memory: cmp.Or(b.Memory, 2<<30),
		Queue:  cmp.Or(b.Queue, 1024),
		Wait:   cmp.Or(b.Wait, 10*time.Second),
	}
}

// reservedShare is the part of a budget, as a divisor, that one tool cannot take
// from the others.
const reservedShare = 8
