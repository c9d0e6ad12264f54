package wazero

import (
	"reflect"

	"github.com/tetratelabs/wazero/api"

	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
)

// maxKeptStacks bounds what an instance's functions hold between calls.
const maxKeptStacks = 1 << 20

// function is an export with its own stack. wazero doubles that on Go's heap, to
// far more than we allow, never shrinks it, and has no public way to tell its size.
type function struct {
	api.Function
	// stack is wazero's private field. The probe has checked that it is the call stack.
	stack reflect.Value
}

func (f function) stackSize() int {
	if f.stack.Kind() != reflect.Slice {
		return 0
	}
	return f.stack.Len() * int(f.stack.Type().Elem().Size()) // the interpreter's is of words
}

func (i *instance) StackSize() int { return i.running.stackSize() }

// takeFunction makes export n the running function.
func (i *instance) takeFunction(n int) {
	f, kept := i.functions[n]
	if kept {
		i.stacks -= f.stackSize()
	} else {
		f.Function = i.module.ExportedFunction(engine.Symbol(n))
		f.stack = privateField(f.Function, i.internals.stackField)
		i.functions[n] = f
	}
	i.running = f
}

// keepFunction ends a run, and drops all stacks if they have grown large.
func (i *instance) keepFunction() {
	i.stacks += i.running.stackSize()
	i.running = function{}
	if i.stacks > maxKeptStacks {
		clear(i.functions)
		i.stacks = 0
	}
}
