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
	"sync"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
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
// guest drops its handle or leaves it open at a reset, so it must reach nothing outside.
// An error ends the guest's call.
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

// Calls holds implementations by their declaration, as in "now() -> u64". A name with a
// dot, such as "pollable.ready", is a method, and its first argument is the resource.
type Calls map[string]func(h *Host, args []wit.Value) (wit.Value, error)

// Define makes an interface of calls whose types are in scope, and each of which leads
// to the host functions in reaches.
func Define(scope wit.Scope, calls Calls, reaches ...string) Interface {
	defined := Interface{}
	for declaration, call := range calls {
		name, signature, _ := strings.Cut(declaration, "(")
		if resource, _, isMethod := strings.Cut(name, "."); isMethod && name[0] != '[' {
			name, signature = "[method]"+name, "self: borrow<"+resource+">, "+signature
		}
		defined[name] = Function{Type: scope.Func("(" + signature), Reaches: reaches, Call: func(h *Host, args []wit.Value) (wit.Value, error) {
			h.process().Enter(name)
			return call(h, args)
		}}
	}
	return defined
}

// interfaces is keyed by name, without the version. A program that loads no component
// never builds it.
var interfaces = sync.OnceValue(func() map[string]Interface {
	all := map[string]Interface{}
	for _, add := range []func(map[string]Interface){addIO, addCLI, addClocks, addRandom, addFilesystem, addHTTP, addSockets, addConfig} {
		add(all)
	}
	return all
})

// Lookup finds a function of an interface such as "wasi:io/streams@0.2.9". Every
// version 0.2.x is the same to it.
func Lookup(interfaceWithVersion, name string) (Function, bool) {
	id, version, _ := strings.Cut(interfaceWithVersion, "@")
	function, ok := interfaces()[id][name]
	return function, ok && strings.HasPrefix(version, "0.2.")
}

func (h *Host) process() *wasi.Process { return h.Guest.Process() }

// hold counts bytes that the host keeps for the guest against its memory limit.
func (h *Host) hold(bytes int64, what string) error {
	fits, err := h.Guest.Hold(bytes)
	if err == nil && !fits {
		return abi.Errorf(abi.OutOfMemory, "the tool ran out of memory: %s would pass its limit; raise limits.memory in the config", what)
	}
	return err
}

func (h *Host) release(bytes int64) error {
	_, err := h.Guest.Hold(-bytes)
	return err
}
