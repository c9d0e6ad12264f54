package convention

import (
	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

// payloadImports are the functions of our ABI by which a guest uses its payload.
var payloadImports = map[string]wasm.Signature{
	"payload_read": {Params: "ii", Results: "i"},
	"payload_call": {Params: "iii", Results: "i"},
}

// PayloadImports returns the host functions that a payload lists, as the imports
// for which they stand. With the module's own, they are all that it can reach.
func PayloadImports(payload wasm.Payload) (imports []wasm.Import) {
	for _, function := range payload.Functions {
		imports = append(imports, wasm.Import{Module: NativeModule, Name: function, Signature: wasm.Signature{Params: "ii", Results: "i"}})
	}
	return imports
}

// CheckPayload refuses a payload that lists something other than a host function.
func CheckPayload(payload wasm.Payload) error {
	for _, function := range payload.Functions {
		if !IsHostFunction(function) {
			return abi.Errorf(abi.InvalidModule, "its payload lists %q, and no such host function exists", function)
		}
	}
	return nil
}

// readPayload copies as much of the payload's data as fits, and gives its whole size.
func (s *nativeSession) readPayload(stack []uint64) error {
	into, err := Slice(s.guest, "payload_read", stack[0], stack[1])
	if err != nil {
		return err
	}
	stack[0] = uint64(len(s.Payload.Data))
	return s.guest.Charge(int64(copy(into, s.Payload.Data)) / 4)
}

// callListed calls a host function by its position in the payload's list.
func (s *nativeSession) callListed(stack []uint64) error {
	if stack[0] >= uint64(len(s.Payload.Functions)) {
		return abi.Errorf(abi.Trap, "the tool gave payload_call the position %d, and its payload lists %d host functions", stack[0], len(s.Payload.Functions))
	}
	err := s.callHost(s.Payload.Functions[stack[0]], stack[1], stack[2])
	stack[0] = s.pendingLength()
	return err
}
