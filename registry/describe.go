package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/runtime"
)

// ToolInfo describes a tool. Its texts and schemas are the module's own words,
// so they deserve no more trust than the module. Later releases may add fields.
type ToolInfo struct {
	Name string `json:"name"`
	// Type is "wasm", "native" or "mock".
	Type        string `json:"type"`
	Version     string `json:"version,omitempty"`
	Description string `json:"description,omitempty"`
	// Reach comes from the host's grants, and so can be trusted.
	Reach Reach `json:"-"`
	// Operations is in the module's order. A mock accepts any operation, and
	// lists those that the host described.
	Operations []Operation `json:"operations"`
	// Warnings lists faults of the module that do not keep it from running.
	Warnings []string `json:"warnings,omitempty"`
	// Module is what loading the module showed, and nil for a mock. It is shared,
	// and must not be changed.
	Module *runtime.Info `json:"-"`
}

// Operation describes one thing that can be called. Later releases may add fields.
type Operation struct {
	// Uses is what a request names to call it.
	Uses        string `json:"uses"`
	Tool        string `json:"tool"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// InputSchema and OutputSchema are JSON Schemas, or nil where nothing is checked.
	InputSchema  json.RawMessage `json:"inputSchema,omitempty"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	// UncheckedInputSchema is what an Extism plugin declares, if a fault in its
	// schemas leaves calls unchecked. It is JSON, but may be no valid schema.
	UncheckedInputSchema json.RawMessage `json:"uncheckedInputSchema,omitempty"`
	// ReadOnly is the module's claim that the operation changes nothing, unless
	// the host has corrected it. Only Reach can be trusted.
	ReadOnly bool `json:"readOnly"`
	// Reach is the tool's, with Writes as [OperationSpec.ReadOnly] has it if that is set.
	Reach Reach `json:"-"`
	// Approve says that each call needs a person's approval.
	Approve bool `json:"approve,omitempty"`
}

// Tools returns the names of the tools on offer, sorted, whatever the roles. It loads no module.
func (r *Registry) Tools() []string { return slices.Clone(r.names) }

// ToolsFor is [Registry.Tools] without those that the roles of the context's caller leave out.
func (r *Registry) ToolsFor(ctx context.Context) []string { return r.viewOf(ctx).toolsAmong(r.names) }

// Describe loads one tool's module, with all its schemas, and describes it. If
// the module loads but a schema is unusable, only Module is set beside the error.
// It also describes a tool that [Options.Offer] leaves out. The context's caller, if
// there is one, is shown only what its roles name.
func (r *Registry) Describe(ctx context.Context, tool string) (ToolInfo, error) {
	t, err := r.acquire(ctx, tool)
	if err != nil {
		return ToolInfo{}, attribute(err, tool, "")
	}
	defer r.endCall()
	info, err := r.describe(ctx, t)
	if err != nil {
		return ToolInfo{Module: info.Module}, attribute(err, tool, "")
	}
	return info, nil
}

// Operations lists the operations of every tool that loads, in order of tool.
// The error joins those of the tools that do not, so both results can be set.
// The context's caller, if there is one, is shown only what its roles name.
func (r *Registry) Operations(ctx context.Context) ([]Operation, error) {
	return operationsOf(ctx, r.ToolsFor(ctx), r.Describe)
}

// operationsOf loads and describes those tools side by side.
func operationsOf(ctx context.Context, names []string, describe func(context.Context, string) (ToolInfo, error)) ([]Operation, error) {
	lists := make([][]Operation, len(names))
	failures := make([]error, len(names))
	var loading sync.WaitGroup
	for i, name := range names {
		loading.Go(func() {
			info, err := describe(ctx, name)
			if lists[i] = info.Operations; err != nil {
				failures[i] = fmt.Errorf("tool %q: %w", name, err)
			}
		})
	}
	loading.Wait()
	return slices.Concat(lists...), errors.Join(failures...)
}

// describe is where every list of operations comes from, that of tools.list too.
func (r *Registry) describe(ctx context.Context, t *tool) (ToolInfo, error) {
	info := ToolInfo{Name: t.name, Type: t.kind, Reach: r.reachOf(t), Operations: []Operation{}}
	m, err := t.load(ctx, nil)
	if err != nil {
		return info, err
	}
	if info.Module = m.info; m.info != nil {
		info.Version, info.Description, info.Warnings = m.info.Manifest.Version, m.info.Manifest.Description, slices.Clone(m.info.Warnings)
	}
	info.Description = cmp.Or(t.spec.Description, info.Description)
	shown := r.viewOf(ctx).operationsAmong(t.name, m.offered)
	if len(shown) < len(m.offered) && m.info != nil { // the module's own words name the others
		partial := *m.info
		partial.Manifest.Operations, partial.Warnings = shown, nil
		info.Module, info.Warnings = &partial, nil
	}
	for _, declared := range shown {
		if err := ctx.Err(); err != nil {
			return info, abi.Errorf(contextCode(err), "the schemas were not all read: %w", err)
		}
		op := m.operations[declared.Name]
		if err := op.compile(); err != nil {
			return info, err
		}
		info.Warnings = append(info.Warnings, op.warnings()...)
		info.Operations = append(info.Operations, op.describe(t, info.Reach))
	}
	return info, nil
}

func (o *operation) describe(t *tool, reach Reach) Operation {
	described := Operation{Uses: usesPrefix + t.name + "." + o.Name, Tool: t.name, Name: o.Name, Description: o.Description, ReadOnly: o.ReadOnly}
	described.Reach, described.Approve = t.operationReach(o.Name, reach), t.spec.Operations[o.Name].Approve
	if o.input != nil {
		described.InputSchema = slices.Clone(o.InputSchema)
	} else if o.fault != nil {
		described.UncheckedInputSchema = slices.Clone(o.InputSchema)
	}
	if o.output != nil {
		described.OutputSchema = slices.Clone(o.OutputSchema)
	}
	return described
}

func (o *operation) warnings() []string {
	if o.fault != nil {
		return []string{text.Clip("calls go unchecked, because "+o.fault.Message, maxMessage)}
	}
	var warnings []string
	for _, warning := range slices.Concat(o.input.Warnings(), o.output.Warnings()) {
		warnings = append(warnings, text.Clip("in a schema of "+quote(o.Name)+": "+warning, maxMessage))
	}
	return warnings
}
