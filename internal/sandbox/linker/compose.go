package linker

import (
	"encoding/binary"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// callingGuest returns the core function for a call from one nested component to
// another. Only numbers can pass, since anything else needs two memories or two handle tables.
func (l *linker) callingGuest(f *function) *wasm.Extern {
	glue := wasm.Glue{Name: "call between components", Signature: loweredSignature(f.of), Code: []byte{opUnreachable}}
	if f.core.Traps() { // a stub, which toolchains put in place of an interface
		return l.merger.Define(glue)
	}
	if usesMemory(f.of) {
		glue.Refusal = "it is composed of components that pass values between two memories, and only one memory is supported; load each as a tool of its own"
		return l.merger.Define(glue)
	}
	l.walk(f.of.Params, f.of.Result)
	var a adapter
	a.pass(f.of.Params)
	a.code, glue.Uses = append(a.code, opCall, 0), []*wasm.Extern{f.core}
	if f.of.Result != nil {
		result := a.local
		glue.Locals, a.code = glue.Signature.Results, append(a.code, opLocalSet, result)
		a.pass(f.of.Result)
		if f.postReturn != nil {
			a.code = append(a.code, opLocalGet, result)
		}
	}
	if f.postReturn != nil {
		a.code, glue.Uses = append(a.code, opCall, 1), append(glue.Uses, f.postReturn)
	}
	if a.refused {
		glue.Refusal = "it is composed of components that pass handles or variants to each other, which is not supported; load each as a tool of its own"
	} else {
		glue.Code = a.code
	}
	return l.merger.Define(glue)
}

// adapter writes code that pushes locals as lifting and then lowering would leave them.
type adapter struct {
	code    []byte
	local   byte // the next one
	refused bool
}

func (a *adapter) op(code ...byte) { a.code = append(a.code, code...) }

// constant pushes an i32. Five bytes hold any, the last with the sign.
func (a *adapter) constant(value uint32) {
	encoded := binary.AppendUvarint(nil, uint64(int32(value))|1<<35)[:5]
	encoded[4] &= 0x7f
	a.code = append(append(a.code, opI32Const), encoded...)
}

func (a *adapter) mask(bits int) {
	a.constant(uint32(uint64(1)<<bits - 1))
	a.op(opI32And)
}

// compare pushes whether the present local, less base, stands in that relation to limit.
func (a *adapter) compare(base uint32, relation byte, limit uint32) {
	a.op(opLocalGet, a.local)
	a.constant(base)
	a.op(opI32Sub)
	a.constant(limit)
	a.op(relation)
}

func (a *adapter) pass(t *wit.Type) {
	if t.Kind == wit.Record || t.Kind == wit.Tuple {
		for _, field := range t.Fields {
			a.pass(field.Type)
		}
		return
	}
	a.op(opLocalGet, a.local)
	switch {
	case t.HasHandles, len(t.Flat) > 1:
		a.refused = true
	case t.IsVariant():
		a.compare(0, opI32GeU, uint32(len(t.Fields)))
		a.op(opIf, noResult, opUnreachable, opEnd)
	case t.Kind == wit.Char:
		a.compare(0, opI32GeU, 0x110000)
		a.compare(0xd800, opI32LtU, 0x800) // a surrogate
		a.op(opI32Or, opIf, noResult, opUnreachable, opEnd)
	case t.Kind == wit.Bool:
		a.op(opI32Eqz, opI32Eqz)
	case t.Kind == wit.Flags:
		a.mask(len(t.Fields))
	case t.Kind == wit.U8, t.Kind == wit.U16:
		a.mask(8 * int(t.Size))
	case t.Kind == wit.S8:
		a.op(opExtend8)
	case t.Kind == wit.S16:
		a.op(opExtend16)
	}
	a.local++
}
