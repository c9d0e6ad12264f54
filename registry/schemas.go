package registry

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/schema"
)

// operation is a declared operation with its compiled schemas.
type operation struct {
	abi.Operation
	// lenient turns a faulty schema into a warning: published Extism plugins
	// have such schemas, and work.
	lenient bool

	once          sync.Once
	input, output *schema.Schema // nil if there is nothing to check
	fault         *Error
}

// compile prepares the schemas, once.
func (o *operation) compile() error {
	o.once.Do(func() {
		if o.input, o.fault = o.compileSchema("input", o.InputSchema); o.fault == nil {
			o.output, o.fault = o.compileSchema("output", o.OutputSchema)
		}
		if o.fault != nil {
			o.input, o.output = nil, nil
		}
	})
	if o.fault == nil || o.lenient {
		return nil
	}
	return o.fault
}

func (o *operation) compileSchema(side string, raw []byte) (*schema.Schema, *Error) {
	if isAbsent(raw) {
		return nil, nil
	}
	compiled, err := schema.Compile(raw)
	if err != nil {
		return nil, abi.Errorf(abi.InvalidModule, "the %s schema of the operation %s is unusable: %w", side, quote(o.Name), err)
	}
	return compiled, nil
}

// schemaCheck checks one call against its operation's schemas, and gives each
// check the tool's time limit. It is the context of those checks: they poll
// Err, so a look at the clock can stand in for a timer.
type schemaCheck struct {
	context.Context
	op      *operation
	timeout time.Duration
	began   time.Time
}

func newSchemaCheck(ctx context.Context, t *tool, op *operation) *schemaCheck {
	return &schemaCheck{Context: ctx, op: op, timeout: t.limits.Timeout, began: now()}
}

func (c *schemaCheck) Err() error {
	if time.Since(c.began) > c.timeout {
		return context.DeadlineExceeded
	}
	return c.Context.Err()
}

// input returns the arguments, repaired where their meaning is certain.
func (c *schemaCheck) input(with []byte) ([]byte, error) {
	if c.op.input == nil {
		return with, nil
	}
	with, err := c.op.input.Repair(c, with, c.op.ReadOnly)
	if err != nil {
		return nil, c.failure(err, abi.InvalidInput, "input")
	}
	return with, nil
}

func (c *schemaCheck) output(output []byte) error {
	c.began = now()
	if err := c.op.output.Validate(c, output); err != nil {
		return c.failure(err, abi.InvalidOutput, "output")
	}
	return nil
}

func (c *schemaCheck) failure(err error, mismatch abi.Code, side string) error {
	switch {
	case errors.Is(err, context.Canceled):
		return abi.Errorf(abi.Canceled, "the check of the %s was given up: %w", side, err)
	case errors.Is(err, context.DeadlineExceeded):
		return abi.Errorf(abi.Timeout, "time ran out while checking the %s against its schema (the tool's limit is %s): %w", side, c.timeout, err)
	case errors.Is(err, schema.ErrTooCostly):
		return abi.Errorf(abi.TooLarge, "the %s cannot be checked: %w", side, err)
	}
	return abi.Errorf(mismatch, "the %s does not fit its schema: %w", side, err)
}
