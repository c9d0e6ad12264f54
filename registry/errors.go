package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/internal/suggest"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	maxMessage    = 4 << 10 // bytes in an error's message
	maxShownName  = 256     // bytes of a name that an error repeats
	maxShownNames = 20      // names that an error lists
)

// Error is the type of every error from a call. Its code is one of those in
// package abi.
type Error = abi.Error

// UnknownOperationError is what errors.As finds, as a pointer, in an error with
// the code [abi.UnknownOperation].
type UnknownOperationError struct {
	Tool, Operation string
}

func (e *UnknownOperationError) Error() string {
	return fmt.Sprintf("the tool %s has no operation %s", quote(e.Tool), quote(e.Operation))
}

// Is reports whether target is [abi.UnknownOperation].
func (e *UnknownOperationError) Is(target error) bool { return target == abi.UnknownOperation }

// attribute returns err as an Error of one call. It makes a copy, because a
// load's error is shared by all who waited for it.
func attribute(err error, tool, operation string) error {
	failure := Error{Code: abi.Internal, Message: err.Error(), Cause: err}
	if typed, ok := errors.AsType[*Error](err); ok {
		failure = *typed
	}
	failure.Tool, failure.Operation = text.Clip(tool, maxShownName), text.Clip(operation, maxShownName)
	failure.Message = text.Clip(failure.Message, maxMessage)
	if failure.Code == abi.UnknownOperation && !errors.As(failure.Cause, new(*UnknownOperationError)) {
		failure.Cause = errors.Join(&UnknownOperationError{Tool: tool, Operation: operation}, failure.Cause)
	}
	return &failure
}

// withCode gives a code to an error from the embedder's code, a mock or a step,
// and keeps that error as the cause.
func withCode(err error, fallback abi.Code) *Error {
	failure := &Error{Code: fallback, Message: err.Error(), Cause: err}
	if typed, ok := errors.AsType[*Error](err); ok {
		failure.Code, failure.Message, failure.ToolCode = cmp.Or(typed.Code, fallback), typed.Message, typed.ToolCode
	} else if code, ok := errors.AsType[abi.Code](err); ok {
		failure.Code = code
	} else if errors.Is(err, abi.UnknownOperation) {
		failure.Code = abi.UnknownOperation
	} else if code := contextCode(err); code != "" {
		failure.Code = code
	}
	return failure
}

// contextCode returns the code for a context's error, and "" for any other.
func contextCode(err error) abi.Code {
	switch {
	case errors.Is(err, context.Canceled):
		return abi.Canceled
	case errors.Is(err, context.DeadlineExceeded):
		return abi.Timeout
	}
	return ""
}

func (r *Registry) unknownTool(ctx context.Context, name string) error {
	v := r.viewOf(ctx)
	known := v.toolsAmong(r.names)
	if v.roles != nil { // how the host is set up is no business of a caller's
		return abi.Errorf(abi.UnknownTool, "there is no tool %s%s", quote(name), alternatives(name, known))
	}
	if name == rule.CatalogTool && !r.hasCatalog {
		return abi.Errorf(abi.UnknownTool, "the tool %q needs a catalog; %s", name, howToWireCatalog)
	}
	if meant, _ := suggest.Closest(name, append(slices.Clip(known), rule.CatalogTool)); meant != "" && !r.hasCatalog && !slices.Contains(known, meant) {
		return abi.Errorf(abi.UnknownTool, "there is no tool %s; did you mean %q? It needs a catalog: %s", quote(name), meant, howToWireCatalog)
	}
	return abi.Errorf(abi.UnknownTool, "there is no tool %s%s", quote(name), alternatives(name, known))
}

func unknownOperation(tool, name string, declared []abi.Operation) error {
	return abi.Errorf(abi.UnknownOperation, "%w%s", &UnknownOperationError{Tool: tool, Operation: name}, alternatives(name, operationNames(declared)))
}

func operationNames(operations []abi.Operation) []string {
	names := make([]string, len(operations))
	for i, op := range operations {
		names[i] = op.Name
	}
	return names
}

// alternatives ends a message with the name that was probably meant, or else
// with those that exist.
func alternatives(name string, known []string) string {
	if hint := suggest.Hint(text.Clip(name, maxShownName), known); hint != "" || len(known) == 0 {
		return hint
	}
	var shown []string
	for _, other := range known[:min(len(known), maxShownNames)] {
		shown = append(shown, quote(other))
	}
	if more := len(known) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return "; choose from " + strings.Join(shown, ", ")
}

func quote(name string) string { return strconv.Quote(text.Clip(name, maxShownName)) }
