package abi

import (
	"errors"
	"fmt"
)

// Code says why a call failed. It is an error, for errors.Is(err, abi.Timeout). Later releases may add codes.
type Code string

// The error codes.
const (
	InvalidUses      Code = "invalid_uses"      // not of the form tool.<name>.<operation>
	UnknownTool      Code = "unknown_tool"      // no tool has that name
	UnknownOperation Code = "unknown_operation" // the tool has no such operation
	InvalidInput     Code = "invalid_input"     // the arguments were refused
	InvalidOutput    Code = "invalid_output"    // the guest's response was missing or malformed
	InvalidModule    Code = "invalid_module"    // the module cannot be loaded
	ToolError        Code = "tool_error"        // the guest reported a failure of its own
	Denied           Code = "denied"            // the guest asked for something that was not granted
	Timeout          Code = "timeout"           // the time limit or the caller's deadline passed
	Canceled         Code = "canceled"          // the caller gave up
	OutOfFuel        Code = "out_of_fuel"       // the fuel limit was reached
	OutOfMemory      Code = "out_of_memory"     // the memory limit was reached
	TooLarge         Code = "too_large"         // a message or a store is over its limit
	Trap             Code = "trap"              // the guest crashed or exited
	Busy             Code = "busy"              // no room for the call now; it may be tried again
	RateLimited      Code = "rate_limited"      // the caller is past its rate or its spend; the message says when to try again
	Unavailable      Code = "unavailable"       // a service behind a host function failed, or the registry is closed
	Internal         Code = "internal"          // a fault of the host
)

func (c Code) Error() string { return string(c) }

// Error is a failed call or host function.
type Error struct {
	Code      Code   `json:"code"`
	Message   string `json:"message"`
	Tool      string `json:"tool,omitempty"`
	Operation string `json:"operation,omitempty"`
	// ToolCode is the guest's own code, when Code is ToolError.
	ToolCode string `json:"toolCode,omitempty"`
	// Cause is the underlying error, if any. It never leaves the host.
	Cause error `json:"-"`
}

// Errorf builds an Error. An operand of the %w verb becomes its Cause.
// Several are joined, so that [errors.Is] and [errors.As] find each.
func Errorf(code Code, format string, args ...any) *Error {
	formatted := fmt.Errorf(format, args...)
	cause := errors.Unwrap(formatted)
	if several, ok := formatted.(interface{ Unwrap() []error }); ok {
		cause = errors.Join(several.Unwrap()...)
	}
	return &Error{Code: code, Message: formatted.Error(), Cause: cause}
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// Is reports whether target is the error's Code.
func (e *Error) Is(target error) bool {
	code, ok := target.(Code)
	return ok && code == e.Code
}

// Unwrap returns the Cause.
func (e *Error) Unwrap() error { return e.Cause }

// CodeOf returns the code that err carries: "" for nil, and Internal for an
// error that has none.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	var failure *Error
	if errors.As(err, &failure) {
		return failure.Code
	}
	code := Internal
	errors.As(err, &code)
	return code
}
