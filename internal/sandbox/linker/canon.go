package linker

import (
	"strings"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// function is a function of a component: the host's, or a core function that was lifted.
type function struct {
	of   wit.Func
	host *hostFunction
	core *wasm.Extern
	options
}

type hostFunction struct {
	iface, name string
	imported    bool // by the merged module
}

// options says how a core function's values lie in memory. Those not given are nil.
type options struct {
	encoding                    wit.Encoding
	memory, realloc, postReturn *wasm.Extern
}

// needs says which options a function cannot do without.
type needs struct{ memory, realloc bool }

func spillsParams(f wit.Func) bool { return len(f.Params.Flat) > wit.MaxFlatParams }

func spillsResult(f wit.Func) bool { return f.Result != nil && len(f.Result.Flat) > wit.MaxFlatResults }

func usesMemory(f wit.Func) bool { return f.Params.HasPointers || spillsParams(f) || spillsResult(f) }

func liftedNeeds(f wit.Func) needs {
	return needs{usesMemory(f), f.Params.HasPointers || spillsParams(f)}
}

func loweredNeeds(f wit.Func) needs {
	return needs{usesMemory(f), f.Result != nil && f.Result.HasPointers}
}

// liftedSignature is the core type of an export, which returns a pointer to a large result.
func liftedSignature(f wit.Func) wasm.Signature {
	s := wasm.Signature{Params: f.Params.Flat}
	if spillsParams(f) {
		s.Params = "i"
	}
	if spillsResult(f) {
		s.Results = "i"
	} else if f.Result != nil {
		s.Results = f.Result.Flat
	}
	return s
}

// loweredSignature is the core type of an import, which is told where to put a large result.
func loweredSignature(f wit.Func) wasm.Signature {
	s := liftedSignature(f)
	if spillsResult(f) {
		return wasm.Signature{Params: s.Params + "i"}
	}
	return s
}

var floatsToIntegers = strings.NewReplacer("f", "i", "F", "I")

func asIntegers(s wasm.Signature) wasm.Signature {
	return wasm.Signature{Params: floatsToIntegers.Replace(s.Params), Results: floatsToIntegers.Replace(s.Results)}
}

func (l *linker) coreFunc(s *scope, index uint32, what string, want wasm.Signature) *wasm.Extern {
	function := l.extern(s, sortCoreFunc, index)
	if got := l.merger.Signature(function); got != want {
		l.fail("%s must have the core type %s, and has %s", what, want, got)
	}
	return function
}

func (l *linker) options(s *scope, given optionIndices, needed needs) options {
	o := options{encoding: given.encoding}
	if given.memory != nil {
		o.memory = l.extern(s, sortCoreMemory, *given.memory)
	}
	if given.realloc != nil {
		o.realloc = l.coreFunc(s, *given.realloc, "realloc", wasm.Signature{Params: "iiii", Results: "i"})
	}
	switch {
	case o.memory == nil && (needed.memory || o.realloc != nil):
		l.fail("a function lacks the canonical option memory")
	case o.realloc == nil && needed.realloc:
		l.fail("a function lacks the canonical option realloc")
	}
	return o
}

func (l *linker) lift(s *scope, form lift) *function {
	f := &function{of: l.funcType(s, form.funcType)}
	signature := liftedSignature(f.of)
	f.core, f.options = l.coreFunc(s, form.coreFunc, "a lifted function", signature), l.options(s, form.options, liftedNeeds(f.of))
	if index := form.options.postReturn; index != nil {
		f.postReturn = l.coreFunc(s, *index, "a post-return function", wasm.Signature{Params: signature.Results})
	}
	return f
}

func (l *linker) lower(s *scope, form lower) *wasm.Extern {
	f := l.get(s, sortFunc, form.function).(*function)
	o := l.options(s, form.options, loweredNeeds(f.of))
	if form.options.postReturn != nil {
		l.fail("a lowered function has the canonical option post-return")
	}
	if f.host == nil {
		return l.callingGuest(f)
	}
	return l.callingHost(f, o)
}

// builtin returns resource.new, resource.rep or resource.drop, for use in a scope.
func (l *linker) builtin(role wit.Role, r *resource, s *scope) *wasm.Extern {
	if role != wit.DropResource && r.owner != s {
		l.fail("it uses resource.new or resource.rep on a resource that it does not define")
	}
	imported := l.hostImport(wit.Import{Role: role, Resource: r.name}, wasm.Signature{Params: "i", Results: "i"})
	if role != wit.DropResource {
		return imported
	}
	return l.dropping(imported, r.destructor)
}
