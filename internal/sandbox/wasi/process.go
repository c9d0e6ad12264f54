package wasi

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
)

// Guest is the running instance, as WASI needs it. An error from any of its
// methods ends the call.
type Guest interface {
	// Memory returns the current linear memory.
	Memory() []byte
	// Charge takes fuel and checks the deadline.
	Charge(work int64) error
	// Hold counts bytes that the host keeps for the guest against its memory limit,
	// and reports whether they fit. A negative number gives bytes back.
	Hold(bytes int64) (bool, error)
	// Sleep waits for d, or until the deadline.
	Sleep(d time.Duration) error
	// Output takes standard output (1) and standard error (2). It must not keep p.
	Output(fd int, p []byte) error
	// Refused reports what was denied, and which grant would allow it.
	Refused(function, message string)
}

// Process is the WASI state of one instance: its file descriptors, its random
// generator and the counters of the call in progress. The instance owns it, and
// must close it before the [World]. It is not safe for concurrent use.
type Process struct {
	world *World
	guest Guest

	// descriptors is shared with a State or the World until ownsTable is set.
	descriptors []descriptor
	ownsTable   bool
	openFiles   int
	opened      uint32 // ever; it gives each descriptor its serial

	random *rand.ChaCha8 // never part of a State, so it never repeats
	tmp    *tmpFS        // nil until a call uses it
	call   callState
}

// callState starts afresh with each call.
type callState struct {
	stdin      []byte
	allowIO    bool
	drewRandom bool
	function   string      // the one that is running
	written    int64       // counted against MaxWriteBytes
	refusals   []refusal   // the latest
	args       *stringList // nil for those of the World
}

// State is WASI's part of a snapshot: a process's descriptors after start-up. It
// holds no open file and never changes, so processes of one World can share it.
// The zero State is that of a new process.
type State struct{ descriptors []descriptor }

// NewProcess makes the state for one instance.
func (w *World) NewProcess(guest Guest) *Process {
	return &Process{world: w, guest: guest, descriptors: w.descriptors}
}

// Begin starts a call. Without allowIO, as during start-up, standard input is
// empty and of the files only the names of granted directories can be seen.
func (p *Process) Begin(stdin []byte, allowIO bool) {
	if !allowIO {
		stdin = nil
	}
	p.call = callState{stdin: stdin, allowIO: allowIO}
}

// Enter names the function that is running, for any refusal.
func (p *Process) Enter(function string) { p.call.function = function }

// End ends a call, and discards its /tmp with all that is open there.
func (p *Process) End() {
	if p.call.args, p.call.refusals = nil, nil; p.tmp == nil {
		return
	}
	p.ownTable()
	for i := range p.descriptors {
		if d := &p.descriptors[i]; d.inTmp {
			_ = p.release(d) // it cannot fail
		} else if d.path == TmpDir {
			d.listing = nil
		}
	}
	p.tmp.free(p.tmp.held)
	p.tmp = nil
}

// DrewRandom reports whether the guest has taken random bytes since Begin.
func (p *Process) DrewRandom() bool { return p.call.drewRandom }

// Save records the descriptors, but for files that the guest has opened.
func (p *Process) Save() State {
	saved := slices.Clone(p.descriptors)
	for i := range saved {
		if saved[i].listing = nil; saved[i].openedByGuest() {
			saved[i] = descriptor{}
		}
	}
	return State{descriptors: saved}
}

// Restore closes what a call left open and returns to state.
func (p *Process) Restore(state State) {
	if p.ownsTable {
		for i := range p.descriptors {
			_ = p.release(&p.descriptors[i]) // nobody is left to tell
		}
	}
	p.descriptors, p.ownsTable, p.call.stdin, p.tmp = state.descriptors, false, nil, nil
	if p.descriptors == nil {
		p.descriptors = p.world.descriptors
	}
}

// Close releases the files that the process holds open.
func (p *Process) Close() { p.Restore(State{}) }

// ExitError is the guest's call of proc_exit.
type ExitError struct{ Code uint32 }

func (e *ExitError) Error() string {
	return "the guest exited with status " + strconv.FormatUint(uint64(e.Code), 10)
}

func procExit(_ *Process, args []uint64) error { return &ExitError{Code: uint32(args[0])} }
