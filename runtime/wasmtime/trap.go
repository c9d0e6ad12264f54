//go:build cgo

package wasmtime

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
)

var reasons = []struct{ says, reason string }{
	{"`unreachable`", engine.Unreachable},
	{"out of bounds memory access", engine.MemoryOutOfBounds},
	{"out of bounds table access", engine.BadTableAccess},
	{"uninitialized element", engine.BadTableAccess},
	{"indirect call type mismatch", engine.BadSignature},
	{"integer overflow", engine.IntegerOverflow},
	{"integer divide by zero", engine.DivisionByZero},
	{"invalid conversion to integer", engine.BadConversion},
	{"call stack exhausted", engine.StackOverflow},
}

var frame = regexp.MustCompile(`<wasm function (\d+)>`)

const maxFrames = 30

// toTrap reads the error's text, since the binding gives frames only for some
// traps. The module has no names, so none of the text is the guest's.
func toTrap(err, cause error) *engine.Trap {
	text := err.Error()
	if native, ok := err.(interface{ Close() }); ok {
		native.Close()
	}
	trimmed := strings.TrimSpace(text)
	trap := &engine.Trap{Cause: cause, Reason: strings.TrimSpace(trimmed[strings.LastIndex(trimmed, "\n")+1:])}
	for _, known := range reasons {
		if strings.Contains(trap.Reason, known.says) {
			trap.Reason = known.reason
			break
		}
	}
	for _, match := range frame.FindAllStringSubmatch(text, maxFrames) {
		if index, err := strconv.ParseUint(match[1], 10, 32); err == nil {
			trap.Frames = append(trap.Frames, uint32(index))
		}
	}
	return trap
}
