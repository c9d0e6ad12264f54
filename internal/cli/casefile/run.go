package casefile

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/registry"
)

// toolName is what the module under test is called.
const toolName = "tool"

// Outcome is how a case went. It passed if it has no differences.
type Outcome struct {
	Differences []Difference
	Fuel        int64
	// Logs are the tool's, each line after its level.
	Logs []string

	answered bool // the call gave an output
	took     time.Duration
}

// Runner runs one file's cases, one at a time. It calls through a registry, so a
// case meets the checks, repairs and errors that a real call does.
type Runner struct {
	registry   *registry.Registry
	spec       registry.ToolSpec
	catalog    catalog.Reader
	functions  capability.Set
	operations []string
	host       *cannedHost
}

// Start loads the Module, for the cases to run against, with the engine and the
// compile cache of base. An error is an *abi.Error.
func (f *File) Start(ctx context.Context, base *registry.Registry) (*Runner, error) {
	r := &Runner{spec: f.spec, host: &cannedHost{}}
	r.spec.ModuleFile, r.functions = f.Module, cannedFunctions(f.Cases, r.host)
	r.catalog = grant(&r.spec, r.functions)
	var err error
	if r.registry, err = r.derive(base, r.spec); err != nil {
		return nil, abi.Errorf(abi.InvalidModule, "%w", err)
	}
	info, err := r.registry.Describe(ctx, toolName)
	if err != nil {
		r.Close()
		return nil, err
	}
	for _, op := range info.Operations {
		r.operations = append(r.operations, op.Name)
	}
	return r, nil
}

func (r *Runner) derive(from *registry.Registry, spec registry.ToolSpec) (*registry.Registry, error) {
	return from.Derive(registry.Options{Catalog: r.catalog, Tools: map[string]registry.ToolSpec{toolName: spec}})
}

// Close releases the module.
func (r *Runner) Close() { _ = r.registry.Close() } // it has no files to fail on

// Run runs one case of the file.
func (r *Runner) Run(ctx context.Context, c Case) (outcome Outcome) {
	began := time.Now()
	*r.host = cannedHost{waiting: slices.Clone(c.replies), mayDeny: c.expects(abi.Denied)}
	result, err := r.call(ctx, &c, func(e registry.Event) {
		switch {
		case e.Kind == registry.EventLog:
			outcome.Logs = append(outcome.Logs, e.Level+": "+e.Message)
		case e.Kind == registry.EventHostCall && r.functions[e.Function] == nil && !isAlwaysGranted(e.Function):
			r.host.unanswered(e.Function, nil)
		}
	})
	outcome.Fuel, outcome.Differences = result.Meta.Fuel, append(r.host.differences(), c.judge(&result, err)...)
	outcome.answered, outcome.took = err == nil, time.Since(began)
	return outcome
}

func (c *Case) expects(code abi.Code) bool { return c.failure != nil && c.failure.Code == code }

func (r *Runner) call(ctx context.Context, c *Case, onEvent func(registry.Event)) (_ registry.Result, err error) {
	operation := c.operation
	if operation == "" {
		if len(r.operations) != 1 {
			shown := r.operations[:min(len(r.operations), maxDifferences)]
			return registry.Result{}, abi.Errorf(abi.InvalidUses, "the case needs an operation, since the module has several; it has %s", strings.Join(shown, ", "))
		}
		operation = r.operations[0]
	}
	reg := r.registry
	// Other cases run past their ceiling, to show how much they need.
	if c.fuel > 0 && c.expects(abi.OutOfFuel) {
		limited := r.spec
		limited.Limits.Fuel = c.fuel
		if reg, err = r.derive(r.registry, limited); err != nil {
			return registry.Result{}, err
		}
		defer func() { _ = reg.Close() }()
	}
	return reg.Do(ctx, registry.Request{Uses: "tool." + toolName + "." + operation, With: c.input, OnEvent: onEvent})
}
