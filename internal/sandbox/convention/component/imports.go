package component

import (
	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component/canon"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component/wasip2"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	// callFuel is the price of any host function, as it is in WASI preview 1.
	callFuel = 1000
	// maxArgumentValues bounds the values in one call of a host function. A list of
	// bytes counts as one.
	maxArgumentValues = 100_000
	maxNameInMessage  = 200
)

func (d dialectList) lookUp(iface, name string) (wasip2.Function, bool) {
	for _, dialect := range d {
		if dialect.Lookup != nil {
			if function, ok := dialect.Lookup(iface, name); ok {
				return function, true
			}
		}
	}
	return wasip2.Lookup(iface, name)
}

func (d dialectList) bindImports(imports []wit.Import) ([]wasip2.Function, error) {
	functions := make([]wasip2.Function, len(imports))
	for n, imported := range imports {
		if imported.Role != wit.Call {
			continue
		}
		function, ok := d.lookUp(imported.Interface, imported.Name)
		switch name := fullName(imported.Interface, imported.Name); {
		case !ok:
			return nil, abi.Errorf(abi.InvalidModule, "it imports %q, which this host does not have; a component may import "+
				"WASI 0.2 (io, cli, clocks, random, filesystem, sockets, http and config), so build it without that import", name)
		case !function.Type.Equal(imported.Type):
			return nil, abi.Errorf(abi.InvalidModule, "it imports %q with a type that is not that function's; build it against the interface's published WIT", name)
		}
		functions[n] = function
	}
	return functions, nil
}

// fullName names a function in a message.
func fullName(iface, name string) string {
	if iface != "" {
		name = iface + "#" + name
	}
	return text.Clip(name, maxNameInMessage)
}

// Import implements [convention.Session].
func (s session) Import(n int, stack []uint64) error {
	imported := &s.world.Imports[n]
	switch {
	case imported.Role == wit.Allocate:
		return s.allocate(stack)
	case s.confined != "" && imported.Role != wit.ResourceRep:
		return abi.Errorf(abi.Trap, "the component called the host from its %s function, which the canonical ABI forbids", s.confined)
	case imported.Role == wit.Call:
		return s.callHost(imported, &s.functions[n], stack)
	case imported.Role == wit.NewResource:
		handle, err := s.handles.Add(imported.Resource, representation(stack[0]))
		stack[0] = uint64(handle)
		return err
	case imported.Role == wit.ResourceRep:
		value, err := s.handles.Get(imported.Resource, uint32(stack[0]))
		rep, _ := value.(representation)
		stack[0] = uint64(rep)
		return err
	}
	value, err := s.handles.Remove(imported.Resource, uint32(stack[0]))
	if err != nil {
		return err
	}
	rep, _ := value.(representation)
	stack[0] = uint64(rep)
	return s.drop(value)
}

// representation is the number by which a guest knows a resource of its own.
type representation uint32

// reply is a host function's result on its way into the guest.
type reply struct {
	canon.Lowering
	address uint32
	// waiting is set until it is written, and asked once the guest was asked for a block.
	waiting, asked bool
}

func (i *Instance) callHost(imported *wit.Import, function *wasip2.Function, stack []uint64) error {
	guest, params, result := i.Guest, imported.Type.Params, imported.Type.Result
	if err := guest.Charge(callFuel); err != nil {
		return err
	}
	options := i.options(imported.Encoding)
	// No honest guest passes more bytes than it has.
	budget := i.budget("the input of a host function", int64(len(guest.Memory())), maxArgumentValues)
	args, err := canon.Lift(options, params, stack, wit.MaxFlatParams, budget)
	if err != nil {
		return err
	}
	value, err := function.Call(&i.Host, args.([]wit.Value))
	if err != nil || result == nil {
		return err
	}
	if err := i.reply.Plan(options, result, value); err != nil {
		return err
	}
	if len(result.Flat) <= wit.MaxFlatResults {
		i.reply.ToFlat(stack)
		return nil
	}
	last := len(params.Flat) // the result's address follows the parameters
	if last > wit.MaxFlatParams {
		last = 1
	}
	if !result.HasPointers {
		return i.reply.ToMemory(uint32(stack[last]))
	}
	i.reply.address, i.reply.waiting, i.reply.asked, i.confined = uint32(stack[last]), true, false, inRealloc
	return nil
}

// allocate serves [wit.Allocate].
func (i *Instance) allocate(stack []uint64) error {
	r, pointer := &i.reply, uint32(stack[0])
	if stack[0] = 0; !r.waiting {
		return nil
	}
	if r.asked {
		if err := r.Place(pointer); err != nil {
			return err
		}
	}
	if align, size, more := r.Next(); more {
		stack[0], r.asked = uint64(align)<<32|uint64(size), true
		return nil
	}
	r.waiting, i.confined = false, ""
	return r.ToMemory(r.address)
}
