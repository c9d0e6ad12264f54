package casefile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/cli/inspect"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/extism"
	"github.com/wasmtool/wasmtool/internal/schema"
	"github.com/wasmtool/wasmtool/internal/suggest"
	"github.com/wasmtool/wasmtool/runtime"
)

// Outcome is how a case went. It passed if it has no differences.
type Outcome struct {
	Differences []Difference
	Fuel        int64
	// Logs are the tool's, each line after its level.
	Logs []string
}

// Runner runs one file's cases, one at a time. It drives the runtime itself,
// since a registry lets nobody answer in the catalog's place.
type Runner struct {
	runtime    *runtime.Runtime
	spec       runtime.Spec
	tool       *runtime.Tool
	operations []operation
	host       cannedHost
}

type operation struct {
	abi.Operation
	input, output *schema.Schema
}

// Start loads the Module, for the cases to run against. An error is an *abi.Error.
func (f *File) Start(ctx context.Context, rt *runtime.Runtime) (*Runner, error) {
	r := &Runner{runtime: rt, spec: f.spec}
	r.spec.Name, r.spec.ModuleFile, r.spec.Functions = "tool", f.Module, cannedFunctions(f.Cases, &r.host)
	r.spec.Limits = r.spec.Limits.WithDefaults()
	var err error
	if r.tool, err = rt.Add(r.spec); err != nil {
		return nil, abi.Errorf(abi.InvalidModule, "%w", err)
	}
	if err := r.load(ctx); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Runner) load(ctx context.Context) error {
	info, err := r.tool.Load(ctx, nil)
	if err != nil {
		return err
	}
	for _, declared := range info.Manifest.Operations {
		op := operation{Operation: declared}
		if op.input, op.output, err = inspect.Schemas(declared); err != nil && info.Convention != extism.Name {
			return err
		}
		r.operations = append(r.operations, op)
	}
	return nil
}

// Close releases the module.
func (r *Runner) Close() { _ = r.tool.Close() } // it has no files to fail on

// Run runs one case of the file.
func (r *Runner) Run(ctx context.Context, c Case) (outcome Outcome) {
	r.host = cannedHost{waiting: slices.Clone(c.replies), mayDeny: c.expects(abi.Denied)}
	result, err := r.call(ctx, &c, func(e runtime.Event) {
		switch {
		case e.Kind == runtime.EventLog:
			outcome.Logs = append(outcome.Logs, e.Level+": "+e.Message)
		case e.Kind == runtime.EventHostCall && r.spec.Functions[e.Function] == nil && !isAlwaysGranted(e.Function):
			r.host.unanswered(e.Function, nil)
		}
	})
	outcome.Fuel, outcome.Differences = result.Fuel, append(r.host.differences(), c.judge(&result, err)...)
	return outcome
}

func (c *Case) expects(code abi.Code) bool { return c.failure != nil && c.failure.Code == code }

func (r *Runner) call(ctx context.Context, c *Case, onEvent func(runtime.Event)) (runtime.Result, error) {
	op, err := r.operation(c.operation)
	if err != nil {
		return runtime.Result{}, err
	}
	var input []byte
	if err := r.check(ctx, abi.InvalidInput, "input", func(ctx context.Context) (err error) {
		input, err = op.input.Repair(ctx, c.input, op.ReadOnly)
		return err
	}); err != nil {
		return runtime.Result{}, err
	}
	tool := r.tool
	// Other cases run past their ceiling, to show how much they need.
	if c.fuel > 0 && c.expects(abi.OutOfFuel) {
		spec := r.spec
		spec.Limits.Fuel = c.fuel
		if tool, err = r.runtime.Add(spec); err != nil {
			return runtime.Result{}, err
		}
		defer func() { _ = tool.Close() }()
	}
	return tool.Call(ctx, runtime.Request{Operation: op.Name, With: input, OnEvent: onEvent, Accept: func(output []byte) error {
		return r.check(ctx, abi.InvalidOutput, "output", func(ctx context.Context) error { return op.output.Validate(ctx, output) })
	}})
}

// check gives a schema the tool's time, and its refusal the code that a real call would have.
func (r *Runner) check(ctx context.Context, code abi.Code, side string, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, r.spec.Limits.Timeout)
	defer cancel()
	err := check(ctx)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, schema.ErrTooCostly):
		return abi.Errorf(abi.TooLarge, "the %s cannot be checked: %w", side, err)
	case ctx.Err() != nil:
		return abi.Errorf(abi.Timeout, "time ran out while checking the %s against its schema", side)
	}
	return abi.Errorf(code, "the %s does not fit its schema: %w", side, err)
}

func (r *Runner) operation(name string) (*operation, error) {
	var names []string
	for n, op := range r.operations {
		if op.Name == name || (name == "" && len(r.operations) == 1) {
			return &r.operations[n], nil
		}
		names = append(names, op.Name)
	}
	all := "; it has " + strings.Join(names[:min(len(names), maxDifferences)], ", ")
	if name == "" {
		return nil, abi.Errorf(abi.InvalidUses, "the case needs an operation, since the module has several%s", all)
	}
	return nil, abi.Errorf(abi.UnknownOperation, "the module has no operation %s%s", quote(name), cmp.Or(suggest.Hint(name, names), all))
}
