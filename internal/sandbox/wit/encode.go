package wit

import (
	"encoding/json"
	"errors"
	"fmt"
)

// encodingVersion changes with the order or meaning of storedWorld's numbers.
const encodingVersion = 1

// storedWorld is a [World] as a list of numbers. Each string and each type is stored
// once and then referred to by position, so what was shared stays shared.
type storedWorld struct {
	Version        int
	Strings        []string
	Numbers        []int
	Docs, Manifest []byte
}

// Encode returns the world in the form that [DecodeWorld] reads.
func (w *World) Encode() []byte {
	e := encoder{stored: storedWorld{Version: encodingVersion, Docs: w.Docs, Manifest: w.Manifest}, strings: map[string]int{}, types: map[*Type]int{nil: 0}}
	e.put(len(w.Imports), len(w.Exports))
	for _, i := range w.Imports {
		e.put(int(i.Role), e.intern(i.Interface), e.intern(i.Name), int(i.Encoding), e.intern(i.Resource))
		e.putType(i.Type.Params)
		e.putType(i.Type.Result)
	}
	for _, x := range w.Exports {
		e.put(e.intern(x.Interface), e.intern(x.Name), int(x.Encoding), x.Function, x.Realloc, x.PostReturn)
		e.putType(x.Type.Params)
		e.putType(x.Type.Result)
	}
	encoded, _ := json.Marshal(e.stored) // numbers and strings always can be
	return encoded
}

type encoder struct {
	stored  storedWorld
	strings map[string]int
	types   map[*Type]int
}

// newType stands in place of a position before a type that has not been stored yet.
const newType = -1

func (e *encoder) put(numbers ...int) { e.stored.Numbers = append(e.stored.Numbers, numbers...) }

func (e *encoder) intern(s string) int {
	n, ok := e.strings[s]
	if !ok {
		n = len(e.strings)
		e.strings[s], e.stored.Strings = n, append(e.stored.Strings, s)
	}
	return n
}

func (e *encoder) putType(t *Type) {
	if n, ok := e.types[t]; ok {
		e.put(n)
		return
	}
	e.put(newType, int(t.Kind), e.intern(t.Name), e.intern(t.Resource))
	e.putType(t.Elem)
	e.put(len(t.Fields))
	for _, field := range t.Fields {
		e.put(e.intern(field.Name))
		e.putType(field.Type)
	}
	e.types[t] = len(e.types)
}

// DecodeWorld reads what [World.Encode] wrote. It does not check the world again, so
// the bytes must come from the linker or from a store that nobody else can write.
func DecodeWorld(encoded []byte) (*World, error) {
	d := decoder{types: []*Type{nil}}
	if err := json.Unmarshal(encoded, &d.storedWorld); err != nil {
		return nil, fmt.Errorf("a stored world is damaged: %w", err)
	}
	if d.Version != encodingVersion {
		return nil, errors.New("a stored world is of an unknown version")
	}
	w := &World{Imports: make([]Import, d.number()), Exports: make([]Export, d.number()), Docs: d.Docs, Manifest: d.Manifest}
	for n := range w.Imports {
		w.Imports[n] = Import{
			Role: Role(d.number()), Interface: d.string(), Name: d.string(), Encoding: Encoding(d.number()), Resource: d.string(),
			Type: Func{d.valueType(), d.valueType()},
		}
	}
	for n := range w.Exports {
		w.Exports[n] = Export{
			Interface: d.string(), Name: d.string(), Encoding: Encoding(d.number()),
			Function: d.number(), Realloc: d.number(), PostReturn: d.number(), Type: Func{d.valueType(), d.valueType()},
		}
	}
	return w, nil
}

type decoder struct {
	storedWorld
	types []*Type
}

func (d *decoder) number() (n int) {
	n, d.Numbers = d.Numbers[0], d.Numbers[1:]
	return n
}

func (d *decoder) string() string { return d.Strings[d.number()] }

func (d *decoder) valueType() *Type {
	if n := d.number(); n != newType {
		return d.types[n]
	}
	t := Type{Kind: Kind(d.number()), Name: d.string(), Resource: d.string(), Elem: d.valueType()}
	for range d.number() {
		t.Fields = append(t.Fields, Field{d.string(), d.valueType()})
	}
	d.types = append(d.types, New(t))
	return d.types[len(d.types)-1]
}
