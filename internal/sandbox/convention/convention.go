// Package convention holds the ways of talking to a guest: how it is started,
// asked what it offers, and called. This package has our own ABI and WASI
// commands; its subpackages have Extism plugins and components. A convention adds
// no power: it reaches the guest, and the host, only through [Guest].
package convention

import (
	"io"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

// WASIModule is the import module that the runtime itself serves, under every convention.
const WASIModule = "wasi_snapshot_preview1"

// Guest is one instance, under the limits of the call in progress. An error from
// any method ends that call, and must be returned.
type Guest interface {
	// Memory returns the linear memory at its present size.
	Memory() []byte
	// Invoke runs the export at that position of the module's Exports. The error
	// of a WASI exit wraps a *wasi.ExitError.
	Invoke(export int, stack []uint64) error
	// Charge takes fuel for work that the host does, and checks the deadline.
	Charge(work int64) error
	// Hold counts bytes that the host keeps for the guest against its memory
	// limit, until the next reset, and reports whether they fit.
	Hold(bytes int64) (bool, error)
	// Buffer has at least that many bytes count against the memory budget until the
	// call ends. Call it before allocating a message whose size the guest chose.
	Buffer(bytes int64) error
	// CallHost runs a host function if it was granted. It returns the output or
	// the failure that the guest should see.
	CallHost(function string, request []byte) (output []byte, failure *abi.Error, err error)
	// Redirect gives the call a standard input, and takes its standard output
	// away from the log.
	Redirect(stdin []byte, stdout io.Writer)
	// StandardError returns the end of what the call wrote there.
	StandardError() string
	// CopyStandardError gives a writer all that the call writes there.
	CopyStandardError(to io.Writer)
	// Process returns the WASI state, for the call's command line and files.
	Process() *wasi.Process
}

// Settings are the parts of a tool's configuration that concern conventions.
type Settings struct {
	MaxOutput, MaxMessage int64
	JSON                  jsonscan.Limits
	Config, Env           map[string]string
	// Storage is set if the tool was granted the key-value store.
	Storage bool
	// Stateful is set if the tool keeps one instance from call to call.
	Stateful bool
	// Commands holds the operations that the host gave a WASI command, by name.
	Commands map[string]*CommandOperation
	// Payload is the part of the tool's binary that was not compiled.
	Payload wasm.Payload
}

// Kind is one calling convention. Package detect lists them all.
type Kind struct {
	// Name is what inspect and runtime.Info call it.
	Name string
	// Matches reports whether a module was written for it, well or not.
	Matches func(*wasm.Interface) bool
	// Bind checks a module's imports and exports, all but those of WASI.
	Bind func(*wasm.Interface, Settings) (Convention, error)
	// Reaches names the host functions to which an import leads, and reports
	// whether the convention has that import at all.
	Reaches func(wasm.Import) (functions []string, known bool)
	// HostDescribes, if set, reports whether the host words a module's manifest, with no
	// say for guest code.
	HostDescribes func(*wasm.Interface) bool
}

// Convention is a [Kind] bound to one module and its settings. It is safe for concurrent use.
type Convention interface {
	NewSession(Guest) Session
}

// Session is a convention's state for one instance.
type Session interface {
	// Import serves the import at that position, as engine.Host does.
	Import(n int, stack []uint64) error
	// Start runs the guest's own set-up, once for each pristine memory.
	Start() error
	// Describe asks the guest what it offers.
	Describe() (abi.Manifest, error)
	// Call runs an operation. An Error in the response is the guest's own word.
	Call(operation string, with []byte) (abi.Response, error)
	// Save returns the state that Start left, for Restore on any session of the
	// same Convention. Restore(nil) gives the state before Start.
	Save() any
	Restore(state any)
}

// Stateless is embedded by sessions that keep nothing from one call to the next.
type Stateless struct{}

// Save implements Session.
func (Stateless) Save() any { return nil }

// Restore implements Session.
func (Stateless) Restore(any) {}

// Slice returns a range of the guest's memory, or the trap for one outside it.
func Slice(guest Guest, function string, pointer, length uint64) ([]byte, error) {
	memory := guest.Memory()
	if pointer+length > uint64(len(memory)) {
		return nil, abi.Errorf(abi.Trap, "the tool gave %s %d bytes at address %d, outside its memory of %d bytes",
			function, length, pointer, len(memory))
	}
	return memory[pointer : pointer+length], nil
}

// CheckImport refuses an import whose signature is not the wanted one.
func CheckImport(imported wasm.Import, want wasm.Signature) error {
	if imported.Signature != want {
		return abi.Errorf(abi.InvalidModule, "it imports %q as %s, but that function is %s",
			imported.Module+"."+imported.Name, imported.Signature, want)
	}
	return nil
}

// OptionalExport finds an export, which must have the wanted signature if it is
// there. It returns -1 if it is not.
func OptionalExport(module *wasm.Interface, name string, want wasm.Signature) (int, error) {
	position, signature, ok := module.Export(name)
	switch {
	case !ok:
		return -1, nil
	case signature != want:
		return -1, abi.Errorf(abi.InvalidModule, "it exports %s as %s, which must be %s", name, signature, want)
	}
	return position, nil
}
