package component

import (
	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component/canon"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component/wasip2"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// The guest's functions from which it may not call the host.
const (
	inRealloc    = "realloc"
	inPostReturn = "post-return"
)

// Instance is one running copy of a component, on which a [Dialect] invokes exports.
// It is not safe for concurrent use.
type Instance struct {
	// Host has the guest and the tool's settings, and is what host functions are given.
	wasip2.Host

	handles *canon.Table
	// confined is inRealloc or inPostReturn while such a function runs.
	confined  string
	arguments canon.Lowering
	reply     reply
	stack     [wit.MaxFlatParams]uint64
	spending  canon.Budget
}

func (i *Instance) options(encoding wit.Encoding) canon.Options {
	return canon.Options{Guest: i.Guest, Handles: i.handles, Encoding: encoding}
}

// budget starts a conversion's budget. No two conversions overlap.
func (i *Instance) budget(what string, maxBytes, maxValues int64) *canon.Budget {
	i.spending = canon.Budget{Guest: i.Guest, What: what, MaxBytes: maxBytes, MaxValues: maxValues}
	return &i.spending
}

// maxValues allows for options, which are two values here and one in JSON.
func (i *Instance) maxValues() int64 { return 2 * int64(i.Settings.JSON.Values) }

// Invoke calls an export whose types hold no handles, with a value for each parameter.
// The result, which is nil if there is none, may hold maxBytes of strings and bytes.
func (i *Instance) Invoke(export *wit.Export, maxBytes int64, args ...wit.Value) (result wit.Value, err error) {
	params, slots := export.Type.Params, len(export.Type.Params.Flat)
	options := i.options(export.Encoding)
	if err := i.arguments.Plan(options, params, args); err != nil {
		return nil, err
	}
	if err := i.passArguments(export); err != nil {
		return nil, err
	}
	if slots > wit.MaxFlatParams {
		slots = 1
	}
	results := 0
	if export.Type.Result != nil {
		results = 1
	}
	if err := i.Guest.Invoke(export.Function, i.stack[:max(slots, results)]); err != nil {
		return nil, err
	}
	if results > 0 {
		budget := i.budget("the function's result", maxBytes, i.maxValues())
		if result, err = canon.Lift(options, export.Type.Result, i.stack[:results], wit.MaxFlatResults, budget); err != nil {
			return nil, err
		}
	}
	if export.PostReturn >= 0 {
		err = i.invokeConfined(inPostReturn, export.PostReturn, i.stack[:results])
	}
	return result, err
}

// passArguments puts the planned arguments into the guest, and onto the stack.
func (i *Instance) passArguments(export *wit.Export) (err error) {
	params := export.Type.Params
	var record uint32
	spilled := len(params.Flat) > wit.MaxFlatParams
	if spilled {
		if record, err = i.realloc(export, uint32(params.Align), uint32(params.Size)); err != nil {
			return err
		}
	}
	for align, size, more := i.arguments.Next(); more; align, size, more = i.arguments.Next() {
		address, err := i.realloc(export, align, size)
		if err == nil {
			err = i.arguments.Place(address)
		}
		if err != nil {
			return err
		}
	}
	if !spilled {
		i.arguments.ToFlat(i.stack[:])
		return nil
	}
	i.stack[0] = uint64(record)
	return i.arguments.ToMemory(record)
}

func (i *Instance) realloc(export *wit.Export, align, size uint32) (uint32, error) {
	if err := i.Guest.Charge(reallocFuel); err != nil {
		return 0, err
	}
	stack := append(i.stack[:0], 0, 0, uint64(align), uint64(size))
	err := i.invokeConfined(inRealloc, export.Realloc, stack)
	return uint32(stack[0]), err
}

// reallocFuel is the price of entering the guest. Charging it also checks the deadline
// among many short calls.
const reallocFuel = 256

func (i *Instance) invokeConfined(in string, export int, stack []uint64) error {
	i.confined = in
	defer func() { i.confined = "" }()
	return i.Guest.Invoke(export, stack)
}

func (i *Instance) drop(resource wit.Value) error {
	if dropper, ok := resource.(wasip2.Dropper); ok {
		return dropper.Drop(&i.Host)
	}
	return nil
}

func duplicate(resource wit.Value) wit.Value {
	if copier, ok := resource.(wasip2.Copier); ok {
		return copier.Copy()
	}
	return resource
}

// session is an Instance as the runtime sees it.
type session struct {
	*component
	*Instance
}

func (c *component) NewSession(guest convention.Guest) convention.Session {
	return session{c, &Instance{Host: wasip2.Host{Guest: guest, Settings: &c.settings}, handles: canon.NewTable(guest)}}
}

// Start runs the dialect's own set-up, if any. The linked module's start function has done the rest.
func (s session) Start() error {
	if starter, ok := s.operations.(interface{ Start(*Instance) error }); ok {
		return starter.Start(s.Instance)
	}
	return nil
}

func (s session) Describe() (abi.Manifest, error) { return s.operations.Describe(s.Instance) }

func (s session) Call(operation string, with []byte) (abi.Response, error) {
	return s.operations.Call(s.Instance, operation, with)
}

func (s session) Save() any { return s.handles.Save(duplicate) }

func (s session) Restore(state any) {
	saved, _ := state.(canon.SavedTable)
	// The call is over, so nobody is left to hear that a resource failed to close.
	s.handles.Restore(saved, duplicate, func(resource wit.Value) { _ = s.drop(resource) })
	s.arguments.Clear()
	s.reply.Clear()
	s.reply.waiting, s.confined = false, ""
}
