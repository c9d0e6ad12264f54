// Package ironclaw is the dialect of components written for the IronClaw agent, in
// versions 0.3 and 0.4 of its world.
//
// Such a component exports one function that runs any of its operations, with JSON in and
// out. Its manifest lists those, and the call's context says which is meant. Without a
// manifest the one operation is "execute". The interface that it imports is served from
// the tool's ordinary grants.
package ironclaw

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	manifests "github.com/wasmtool/wasmtool/internal/ironclaw"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// Dialect is IronClaw's.
var Dialect = component.Dialect{Matches: matches, Bind: bind, Lookup: lookUp}

const (
	toolInterface = "near:agent/tool@"
	// bareOperation is that of a component without a manifest.
	bareOperation = "execute"
)

const failureKinds = "enum kind { auth-required, input, output-too-large, executor, network-denied, client, operation-failed }"

var toolTypes = wit.Scope{}.With("", failureKinds+`
	record request { params: string, context: option<string> }
	record failure { kind: kind, code: option<string>, message: option<string> }
	variant response { success(string), failure(failure) }
	record old-response { output: option<string>, error: option<string> }`)

// errorCodes holds the kinds of failure that have a code of ours. The runtime passes on
// any but invalid_input only if the host did give the tool that error.
var errorCodes = map[string]abi.Code{"input": abi.InvalidInput, "output-too-large": abi.TooLarge, "network-denied": abi.Denied}

// tool is one component, bound.
type tool struct {
	execute, schema, description *wit.Export
	manifest                     *manifests.Manifest // nil if there is none
	// contexts holds the context of each operation that the manifest offers.
	contexts map[string]string
}

// matches takes any component with a manifest, so that a wrong one gets a clear refusal.
func matches(world *wit.World) bool {
	return world.Manifest != nil || slices.ContainsFunc(world.Exports, func(e wit.Export) bool { return strings.HasPrefix(e.Interface, toolInterface) })
}

func findExport(world *wit.World, name string, types ...string) *wit.Export {
	for n, export := range world.Exports {
		if strings.HasPrefix(export.Interface, toolInterface) && export.Name == name &&
			slices.ContainsFunc(types, func(t string) bool { return toolTypes.Func(t).Equal(export.Type) }) {
			return &world.Exports[n]
		}
	}
	return nil
}

func bind(world *wit.World, _ *convention.Settings) (_ component.Operations, err error) {
	t := &tool{
		execute:     findExport(world, "execute", "(req: request) -> response", "(req: request) -> old-response"),
		schema:      findExport(world, "schema", "() -> string"),
		description: findExport(world, "description", "() -> string"),
		contexts:    map[string]string{},
	}
	if t.execute == nil || t.schema == nil || t.description == nil {
		return nil, abi.Errorf(abi.InvalidModule, "an IronClaw tool must export execute, schema and description as version 0.3 or 0.4 of near:agent/tool has them, and this one does not")
	}
	if world.Manifest == nil {
		return t, nil
	}
	if t.manifest, err = manifests.ParseSection(world.Manifest); err != nil {
		return nil, abi.Errorf(abi.InvalidModule, "its manifest %v", err)
	}
	t.manifest.Tools = slices.DeleteFunc(t.manifest.Tools, func(o manifests.Tool) bool { return o.Visibility != "" && o.Visibility != "model" })
	for _, operation := range t.manifest.Tools {
		t.contexts[operation.Name()] = string(jsonscan.AppendString([]byte(`{"capability_id":`), operation.ID)) + "}"
	}
	return t, nil
}

func (t *tool) Call(i *component.Instance, operation string, with []byte) (abi.Response, error) {
	var context wit.Case
	if t.manifest != nil {
		context = wit.Some(t.contexts[operation])
	}
	result, err := i.Invoke(t.execute, i.Settings.MaxOutput, []wit.Value{string(with), context})
	if err != nil {
		return abi.Response{}, err
	}
	text, failure := t.readResponse(result)
	if failure != nil {
		return abi.Response{Error: failure}, nil
	}
	output, err := outputOf([]byte(text), i.Settings.JSON)
	return abi.Response{Output: output}, err
}

func (t *tool) readResponse(result wit.Value) (output string, _ *abi.Error) {
	if old, isOld := result.([]wit.Value); isOld {
		if message, failed := old[1].(wit.Case).Payload.(string); failed {
			return "", &abi.Error{Message: message}
		}
		return textOf(old[0]), nil
	}
	fields, failed := result.(wit.Case).Payload.([]wit.Value)
	if !failed {
		return textOf(result), nil
	}
	kind := toolTypes.Type("kind").Fields[fields[0].(wit.Case).Index].Name
	code := cmp.Or(textOf(fields[1]), kind)
	message := strings.TrimSuffix(code+": "+textOf(fields[2]), ": ")
	if t.manifest == nil && code == "missing_invocation_context" {
		message += "; give the tool's manifest.toml as the module, in place of its .wasm file"
	}
	return "", &abi.Error{Code: cmp.Or(errorCodes[kind], abi.Code(code)), Message: message}
}

// outputOf leaves an object as it is. Any other value goes under "result", since an output is an object.
func outputOf(text []byte, limits jsonscan.Limits) ([]byte, error) {
	if len(text) == 0 {
		text = []byte("null")
	}
	if !json.Valid(text) {
		text = jsonscan.AppendString(nil, string(text))
	}
	if !jsonscan.IsObject(text) {
		text = slices.Concat([]byte(`{"result":`), text, []byte("}"))
	}
	return bytes.TrimSpace(text), convention.CheckOutput(text, limits)
}

// textOf returns the string in a variant's case, or "".
func textOf(value wit.Value) string {
	text, _ := value.(wit.Case).Payload.(string)
	return text
}
