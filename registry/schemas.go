package registry

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/modelschema"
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
	aliases       modelschema.Aliases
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
		o.aliases = modelschema.AliasesOf(o.InputSchema)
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
	op     *operation
	limits *Limits
	began  time.Time
}

func newSchemaCheck(ctx context.Context, t *tool, op *operation) *schemaCheck {
	return &schemaCheck{Context: ctx, op: op, limits: &t.limits, began: now()}
}

func (c *schemaCheck) Err() error {
	if time.Since(c.began) > c.limits.Timeout {
		return context.DeadlineExceeded
	}
	return c.Context.Err()
}

// input returns the arguments under their real names, and repaired where their
// meaning is certain. The names are restored here, and not in the adapters, since
// a model's call can also come by the command line or by [Registry.Do].
func (c *schemaCheck) input(sent []byte) ([]byte, error) {
	with, err := c.op.input.Repair(c, c.op.aliases.Restore(sent), c.op.ReadOnly)
	if err != nil {
		return nil, c.failure(err, abi.InvalidInput, "input")
	}
	if bytes.Equal(with, sent) {
		return with, nil
	}
	// JSON text that became a list or object has not been held to the tool's limits yet.
	limits := inputBounds(c.limits)
	return limits.check(with)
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
		return abi.Errorf(abi.Timeout, "time ran out while checking the %s against its schema (the tool's limit is %s): %w", side, c.limits.Timeout, err)
	case errors.Is(err, schema.ErrTooCostly):
		return abi.Errorf(abi.TooLarge, "the %s cannot be checked: %w", side, err)
	}
	return abi.Errorf(mismatch, "the %s does not fit its schema: %w", side, err)
}
