package wasi

import (
	"slices"
	"strings"
)

// stringList is arguments or variables, laid out as a guest receives them.
type stringList struct {
	data    []byte // each string with a NUL after it
	offsets []uint32
}

// with returns a longer list, and leaves l as it is.
func (l *stringList) with(values []string) *stringList {
	list := &stringList{data: slices.Clip(l.data), offsets: slices.Clip(l.offsets)}
	for _, value := range values {
		list.offsets = append(list.offsets, uint32(len(list.data)))
		list.data = append(append(list.data, value...), 0)
	}
	return list
}

// AddArguments lengthens the command line for this call. None may hold a NUL.
func (p *Process) AddArguments(args []string) { p.call.args = p.arguments().with(args) }

func (p *Process) arguments() *stringList {
	if p.call.args != nil {
		return p.call.args
	}
	return p.world.args
}

// Arguments returns the command line, with the program's name first.
func (p *Process) Arguments() []string { return p.arguments().all() }

// Environment returns the variables, each as KEY=VALUE.
func (p *Process) Environment() []string { return p.world.env.all() }

func (l *stringList) all() []string { return strings.Split(string(l.data), "\x00")[:len(l.offsets)] }

func argsGet(p *Process, args []uint64) error         { return p.arguments().get(p, args) }
func argsSizesGet(p *Process, args []uint64) error    { return p.arguments().sizes(p, args) }
func environGet(p *Process, args []uint64) error      { return p.world.env.get(p, args) }
func environSizesGet(p *Process, args []uint64) error { return p.world.env.sizes(p, args) }

func (l *stringList) sizes(p *Process, args []uint64) error {
	v := p.view()
	count, size := v.bytes(args[0], 4), v.bytes(args[1], 4)
	if v.err != nil {
		return v.err
	}
	le.PutUint32(count, uint32(len(l.offsets)))
	le.PutUint32(size, uint32(len(l.data)))
	return nil
}

func (l *stringList) get(p *Process, args []uint64) error {
	v := p.view()
	pointers, data := v.bytes(args[0], 4*uint64(len(l.offsets))), v.bytes(args[1], uint64(len(l.data)))
	if v.err != nil {
		return v.err
	}
	if err := p.guest.Charge(int64(len(pointers) + len(data))); err != nil {
		return err
	}
	for i, offset := range l.offsets {
		le.PutUint32(pointers[4*i:], uint32(args[1])+offset)
	}
	copy(data, l.data)
	return nil
}
