package linker

import (
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// The instructions of generated code. Every index in it is below 64, and so one byte.
const (
	opUnreachable = 0x00
	opBlock       = 0x02
	opLoop        = 0x03
	opIf          = 0x04
	opEnd         = 0x0b
	opBr          = 0x0c
	opBrIf        = 0x0d
	opCall        = 0x10
	opDrop        = 0x1a
	opLocalGet    = 0x20
	opLocalSet    = 0x21
	opLocalTee    = 0x22
	opI32Const    = 0x41
	opI64Const    = 0x42
	opI32Eqz      = 0x45
	opI32LtU      = 0x49
	opI32GeU      = 0x4f
	opI64Eqz      = 0x50
	opI32Sub      = 0x6b
	opI32And      = 0x71
	opI32Or       = 0x72
	opI64ShrU     = 0x88
	opI32WrapI64  = 0xa7
	opExtend8     = 0xc0
	opExtend16    = 0xc1
	noResult      = 0x40 // the type of a block
)

// These hold the instruction that turns a float into its bits, and back.
var (
	toBits   = map[byte][]byte{'f': {0xbc}, 'F': {0xbd}}
	fromBits = map[byte][]byte{'f': {0xbe}, 'F': {0xbf}}
)

// forward returns code that passes its parameters to function 0, and converts the floats.
func forward(s wasm.Signature, params, results map[byte][]byte) (code []byte) {
	for n, letter := range []byte(s.Params) {
		code = append(append(code, opLocalGet, byte(n)), params[letter]...)
	}
	code = append(code, opCall, 0)
	if s.Results != "" {
		code = append(code, results[s.Results[0]]...)
	}
	return code
}

// clip shortens the name of generated code, which a few bytes can repeat many times.
func clip(name string) string { return name[:min(len(name), 100)] }

// takingIntegers returns a function as the host can call it, with floats as their bits.
func (l *linker) takingIntegers(function *wasm.Extern, name string) *wasm.Extern {
	s := l.merger.Signature(function)
	if asIntegers(s) == s {
		return function
	}
	return l.merger.Define(wasm.Glue{Name: clip(name), Signature: asIntegers(s), Code: forward(s, fromBits, toBits), Uses: []*wasm.Extern{function}})
}

// callingHost returns the core function for a lowered import.
func (l *linker) callingHost(f *function, o options) *wasm.Extern {
	s, needed := loweredSignature(f.of), loweredNeeds(f.of)
	imported := l.hostCall(f, o.encoding)
	if !needed.memory && asIntegers(s) == s {
		return imported
	}
	glue := wasm.Glue{Name: clip(f.host.name), Signature: s, Code: forward(s, toBits, fromBits), Uses: []*wasm.Extern{imported}}
	if needed.realloc {
		allocate := l.hostImport(wit.Import{Role: wit.Allocate, Name: "[allocate]"}, wasm.Signature{Params: "i", Results: "I"})
		glue.Locals, glue.Uses = "iI", append(glue.Uses, allocate, o.realloc)
		glue.Code = append(glue.Code, allocationLoop(byte(len(s.Params)))...)
	}
	if needed.memory {
		glue.Uses = append(glue.Uses, o.memory)
	}
	return l.merger.Define(glue)
}

// allocationLoop returns the guest's side of [wit.Allocate], given the first of two spare locals.
func allocationLoop(pointer byte) []byte {
	const allocate, realloc = 1, 2
	request := pointer + 1
	return []byte{
		opBlock, noResult, opLoop, noResult,
		opLocalGet, pointer, opCall, allocate, opLocalTee, request, opI64Eqz, opBrIf, 1,
		opI32Const, 0, opI32Const, 0, // no old block
		opLocalGet, request, opI64Const, 32, opI64ShrU, opI32WrapI64, // the alignment
		opLocalGet, request, opI32WrapI64, // the size
		opCall, realloc, opLocalSet, pointer,
		opBr, 0, opEnd, opEnd,
	}
}

// dropping returns resource.drop, from the host's half of it and the destructor, which may be nil.
func (l *linker) dropping(imported, destructor *wasm.Extern) *wasm.Extern {
	glue := wasm.Glue{Name: "resource.drop", Signature: wasm.Signature{Params: "i"}, Code: []byte{opLocalGet, 0, opCall, 0}, Uses: []*wasm.Extern{imported}}
	if destructor == nil {
		glue.Code = append(glue.Code, opDrop)
	} else {
		glue.Code, glue.Uses = append(glue.Code, opCall, 1), append(glue.Uses, destructor)
	}
	return l.merger.Define(glue)
}
