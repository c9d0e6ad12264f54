// Package linker turns a WebAssembly component into one core module, so that the
// checker, meter, snapshot and engines of core modules serve components too.
//
//	component --decode--> definitions --evaluate--> wasm.Merger --> core module + wit.World
//
// A component is a small program that runs at instantiation: it instantiates core
// modules and other components, and passes functions between them. The linker runs
// that program once, at load. Each kind of definition has an index space, and a [scope]
// holds the value at each index (evaluate.go). Types are checked as they are used
// (types.go, match.go), so a nested component or module that is never instantiated is
// checked only for its syntax, or not at all, and none of it is kept.
//
// Each core instance goes into a [wasm.Merger]. A function that the component imports
// becomes an import of the merged module, behind generated code that passes floats as
// integers and runs the guest's allocator (canon.go, glue.go). The [wit.World] tells
// the host what those imports and the exports mean.
//
// A few hundred bytes can describe billions of instances or type nodes, so all work is
// counted against limits.go before it is done. Raise [wasm.Version] with any change to
// what this package accepts or writes.
package linker

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// Parse checks a core module as [wasm.Parse] does. It first links a component into
// one, whose World is then set. Its error is a [*wasm.Error].
func Parse(binary []byte) (*wasm.Module, error) {
	if !isComponent(binary) {
		return wasm.Parse(binary)
	}
	merged, world, err := link(binary)
	if err != nil {
		return nil, err
	}
	module, err := wasm.Parse(merged)
	if failure, ok := errors.AsType[*wasm.Error](err); ok {
		return nil, &wasm.Error{Offset: -1, Reason: failure.Reason} // its offset is not one in the file
	}
	module.World = world.Encode()
	return module, nil
}

// isComponent goes by the layer in the header, whatever the version.
func isComponent(binary []byte) bool {
	return len(binary) >= len(header) && bytes.HasPrefix(binary, []byte(header[:4])) && binary[6] == header[6]
}

// linker holds what the whole evaluation of one component shares.
type linker struct {
	merger wasm.Merger
	world  wit.World
	// hostFunctions lists the functions that the component imports.
	hostFunctions []*function
	imports       map[importKey]*wasm.Extern
	exported      map[*wasm.Extern]int
	versioned     map[string]string // the interface of each imported resource, with its version
	resources     int               // those that the guest has defined

	offset int // in the file, of the definition being evaluated

	// These count towards the limits.
	depth, instances, steps, typeNodes, repeatedBytes int64
}

func link(binary []byte) (merged []byte, world *wit.World, err error) {
	l := &linker{
		imports: map[importKey]*wasm.Extern{}, exported: map[*wasm.Extern]int{}, versioned: map[string]string{},
	}
	err = wasm.Try(func() {
		definitions, custom := decode(binary)
		l.world.Docs, l.world.Manifest = custom.docs, custom.manifest
		_, root := l.run(definitions, nil, l.hostProvider(""))
		l.offset = -1
		l.exportToHost(root)
		l.declareUnusedImports()
		merged = l.merger.Encode()
	})
	return merged, &l.world, err
}

// fail refuses the component. Like a [wasm.Reader], it panics with the error.
func (l *linker) fail(format string, args ...any) {
	panic(&wasm.Error{Offset: l.offset, Reason: fmt.Sprintf(format, args...)})
}
