// Package wasip2 is WASI 0.2 for components: io, cli, clocks, random, filesystem,
// outgoing http and config. Sockets link, and refuse every use.
//
// It adds no power. Files, the environment and the standard streams are those of the
// instance's WASI process, behind the same guards as for a core module, and HTTP is
// the host function http.request.
//
// [Lookup] finds a [Function], which takes and gives [wit.Value]s and so never sees the
// guest's memory. A resource is a Go object. The caller keeps it in the instance's table
// of handles, and honours the two optional interfaces [Dropper] and [Copier].
package wasip2

import (
	"strings"

	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// Host is what the functions of one instance work on. All state that a call leaves is
// in resources, so a Host needs no reset. It is not safe for concurrent use.
type Host struct {
	Guest    convention.Guest
	Settings *convention.Settings
}

// Function is one function of an interface that the host offers.
type Function struct {
	Type wit.Func
	// Reaches names the host functions to which it leads, such as "http.request".
	Reaches []string
	// Call takes a value for each parameter, and returns nil if the function has no
	// result. It may keep the arguments, so they must not point into the guest's memory.
	// A resource passed as own is now the function's. An error ends the guest's call.
	Call func(h *Host, args []wit.Value) (wit.Value, error)
}

// Dropper is a resource that has something to release. Drop is called once, when the
// guest drops its handle or leaves it open at a reset. An error ends the guest's call.
type Dropper interface {
	Drop(h *Host) error
}

// Copier is a resource that can change. Copy is called to put it into a snapshot, and
// again for each instance that starts from that, perhaps from several goroutines at
// once. A resource without Copy is shared as it is.
type Copier interface {
	Copy() wit.Value
}

// Interface holds the functions of one interface by name, as in "[method]input-stream.read".
type Interface map[string]Function

// interfaces is keyed by name, without the version.
var interfaces = map[string]Interface{}

// Lookup finds a function of an interface such as "wasi:io/streams@0.2.9". Every
// version 0.2.x is the same to it.
func Lookup(interfaceWithVersion, name string) (Function, bool) {
	id, version, _ := strings.Cut(interfaceWithVersion, "@")
	function, ok := interfaces[id][name]
	return function, ok && strings.HasPrefix(version, "0.2.")
}
