package registry

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/manifest"
	"github.com/wasmtool/wasmtool/internal/modulefile"
	"github.com/wasmtool/wasmtool/runtime"
)

// Supplier puts a tool's [ToolSpec.ModuleFile] in place, for instance by downloading it.
type Supplier interface {
	// Supply is called when the module is invalid or cannot be read, after which the
	// load is tried once more. If the file is already right it should do nothing. Its
	// error fails that load, as [abi.Unavailable] unless it has a code. Calls may overlap.
	Supply(ctx context.Context) error
}

// loadPinned loads the module, with its supplier's help if need be, and holds it
// to the manifest that the host expects.
func (t *tool) loadPinned(ctx context.Context, onEvent func(Event)) (*runtime.Info, error) {
	info, err := t.sandbox.Load(ctx, onEvent)
	if t.spec.Supplier != nil && errors.Is(err, abi.InvalidModule) {
		if err := t.spec.Supplier.Supply(ctx); err != nil {
			failure := withCode(err, abi.Unavailable)
			failure.Cause = errors.Join(modulefile.ErrNotSupplied, err)
			return nil, failure
		}
		info, err = t.sandbox.Load(ctx, onEvent)
	}
	if err != nil || t.spec.Manifest == nil {
		return info, err
	}
	var locked abi.Manifest
	if err := json.Unmarshal(t.spec.Manifest, &locked); err != nil {
		return nil, abi.Errorf(abi.InvalidModule, "the tool's locked manifest is malformed: %v", err)
	}
	// The module's new words stay out of the message, because a model reads that.
	if len(manifest.Compare(&locked, &info.Manifest)) > 0 {
		return nil, abi.Errorf(abi.InvalidModule, "the module's operations, descriptions or schemas differ from the locked ones, so it is not served; wasmtool update %s shows how", t.name)
	}
	return info, nil
}
