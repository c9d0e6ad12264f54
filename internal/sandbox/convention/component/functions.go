package component

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component/canon"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

const (
	maxWarnings    = 10
	maxSchemaBytes = 128 << 10
)

// functionsDialect makes each exported function an operation, with JSON for its values.
var functionsDialect = Dialect{Matches: func(*wit.World) bool { return true }, Bind: bindFunctions}

type functions struct {
	world    *wit.World
	names    []string // in the component's order
	exports  map[string]*wit.Export
	warnings []string
}

func bindFunctions(world *wit.World, _ *convention.Settings) (Operations, error) {
	f := &functions{world: world, exports: map[string]*wit.Export{}}
	var callable []*wit.Export
	for _, export := range authorsExports(world) {
		if t := export.Type; t.Params.HasHandles || (t.Result != nil && t.Result.HasHandles) {
			f.leaveOut(export, "its types hold a handle to a resource, which cannot be passed as JSON")
		} else {
			callable = append(callable, export)
		}
	}
	for n, name := range operationNames(callable) {
		if !convention.IsOperationName(name) {
			f.leaveOut(callable[n], "its name is too long for an operation")
			continue
		}
		f.names, f.exports[name] = append(f.names, name), callable[n]
	}
	if more := len(f.warnings) - maxWarnings; more > 0 {
		f.warnings = append(f.warnings[:maxWarnings:maxWarnings], fmt.Sprintf("%d more exports are left out", more))
	}
	if len(f.names) == 0 {
		return nil, abi.Errorf(abi.InvalidModule, "%s", strings.Join(append([]string{"it is a component, but exports no function to call"}, f.warnings...), "; "))
	}
	return f, nil
}

func (f *functions) leaveOut(export *wit.Export, why string) {
	f.warnings = append(f.warnings, fmt.Sprintf("the export %q is left out: %s", fullName(export.Interface, export.Name), why))
}

func (f *functions) Describe(*Instance) (abi.Manifest, error) {
	docs := readDocs(f.world.Docs)
	manifest := abi.Manifest{Name: Name, Operations: make([]abi.Operation, len(f.names))}
	for n, name := range f.names {
		manifest.Operations[n].Name = name
	}
	if err := convention.CheckOperations(manifest.Operations); err != nil {
		return manifest, err
	}
	// Each operation has an equal share of a manifest, for its description and two schemas.
	room := min(maxSchemaBytes, convention.MaxManifestBytes/3/len(f.names))
	for n, name := range f.names {
		export, operation := f.exports[name], &manifest.Operations[n]
		options := canon.SchemaOptions{MaxBytes: room, Docs: docs.ofTypes(export)}
		operation.Description = cmp.Or(docs.ofFunction(export, room), "Calls the component's function "+name+".")
		operation.InputSchema = canon.InputSchema(export.Type.Params, options)
		operation.OutputSchema = canon.OutputSchema(outputType(export.Type.Result), options)
	}
	return manifest, nil
}

// outputType is that of a successful call's "result", or nil if that is always null.
func outputType(result *wit.Type) *wit.Type {
	if result != nil && result.Kind == wit.Result {
		return result.Fields[0].Type
	}
	return result
}

func (f *functions) Call(i *Instance, operation string, with []byte) (abi.Response, error) {
	export, settings := f.exports[operation], i.Settings
	// The input limit has bounded the bytes.
	args, err := canon.FromJSON(export.Type.Params, with, i.budget("the input", math.MaxInt64, i.maxValues()))
	if err != nil {
		return abi.Response{}, err
	}
	value, err := i.Invoke(export, settings.MaxOutput, args.([]wit.Value)...)
	if err != nil {
		return abi.Response{}, err
	}
	result, budget := export.Type.Result, i.budget("the function's result as JSON", settings.MaxOutput, 0)
	if result != nil && result.Kind == wit.Result {
		outcome := value.(wit.Case)
		if outcome.Index != 0 {
			return failure(result.Fields[1].Type, outcome.Payload, budget)
		}
		value = outcome.Payload
	}
	output, err := canon.AppendJSON(append(make([]byte, 0, 128), `{"result":`...), outputType(result), value, budget)
	if err != nil {
		return abi.Response{}, err
	}
	output = append(output, '}')
	return abi.Response{Output: output}, convention.CheckOutput(output, settings.JSON)
}

// failure words an outermost err: a string as it is, and any other value as JSON.
func failure(t *wit.Type, value wit.Value, budget *canon.Budget) (abi.Response, error) {
	message, isText := value.(string)
	if t != nil && !isText {
		encoded, err := canon.AppendJSON(nil, t, value, budget)
		if err != nil {
			return abi.Response{}, err
		}
		message = string(encoded)
	}
	return abi.Response{Error: &abi.Error{Message: message}}, nil
}
