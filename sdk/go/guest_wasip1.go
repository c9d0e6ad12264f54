package tool

import "unsafe"

// arenaSize holds a typical request, a full page of catalog patterns and the
// output made from it. Pages that a call does not touch cost nothing to reset.
const arenaSize = 96 << 10

// link is empty here: the host is reached through imports.
type link struct{}

var (
	current Call
	arena   [arenaSize]byte
)

//go:wasmimport wasmtool_v1 read
//go:noescape
func importRead(into unsafe.Pointer)

//go:wasmimport wasmtool_v1 respond
//go:noescape
func importRespond(response unsafe.Pointer, size uint32)

//go:wasmimport wasmtool_v1 log.write
func importLogWrite(request unsafe.Pointer, size uint32) uint32

//go:wasmimport wasmtool_v1 progress.report
func importProgressReport(request unsafe.Pointer, size uint32) uint32

//go:wasmexport wasmtool_describe
func exportDescribe() { respond(manifest(canReseed())) }

// exportCall does not recover a panic: the Go runtime prints its text and stack
// on standard error and exits, which the host reports as a trap.
//
//go:wasmexport wasmtool_call
func exportCall(size uint32) {
	reseed()
	c := &current
	*c = Call{free: arena[:]}
	respond(c.dispatch(c.readPending(size)))
}

// exportWarm does before the snapshot what the first call would do lazily, and
// every call is a first call.
//
//go:wasmexport wasmtool_warm
func exportWarm() {
	growStack(0)
	warmUp()
}

// growStack leaves the goroutine that runs the exports with a 64 KiB stack.
//
//go:noinline
func growStack(i int) byte {
	var frame [32 << 10]byte
	frame[i] = 1
	return frame[i/2]
}

func respond(response []byte) {
	importRespond(unsafe.Pointer(unsafe.SliceData(response)), uint32(len(response)))
}

func (c *Call) readPending(size uint32) []byte {
	message := c.take(int(size))
	importRead(unsafe.Pointer(unsafe.SliceData(message)))
	return message
}

// exchange holds the lock until the reply is read: an allocation can switch to
// another goroutine, whose host call would replace the pending message.
func (c *Call) exchange(f HostFunc, request []byte) []byte {
	c.mu.Lock()
	reply := c.readPending(f.Import(unsafe.Pointer(unsafe.SliceData(request)), uint32(len(request))))
	c.mu.Unlock()
	return reply
}
