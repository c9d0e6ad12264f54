package ironclaw

import (
	"bytes"
	"slices"

	"github.com/wasmtool/wasmtool/abi"
	manifests "github.com/wasmtool/wasmtool/internal/ironclaw"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/text"
)

// actionField is the argument by which a component's own schema tells operations apart.
const actionField = "action"

func (t *tool) Describe(i *component.Instance) (abi.Manifest, error) {
	if t.manifest == nil {
		return t.describeBare(i)
	}
	manifest := abi.Manifest{Name: t.manifest.ID, Version: t.manifest.Version, Description: t.manifest.Description}
	for _, tool := range t.manifest.Tools {
		manifest.Operations = append(manifest.Operations, abi.Operation{
			Name: tool.Name(), Description: tool.Description, ReadOnly: tool.Effects != nil && !slices.ContainsFunc(tool.Effects, isWrite),
		})
	}
	// With unique names, each part of the component's own schema is read only once.
	if err := convention.CheckOperations(manifest.Operations); err != nil {
		return manifest, err
	}
	var own []byte
	var err error
	if slices.ContainsFunc(t.manifest.Tools, func(o manifests.Tool) bool { return o.SchemaFile == "" }) {
		if own, err = t.ownSchema(i); err != nil {
			return manifest, err
		}
	}
	actions, definitions, size := actionsIn(own), jsonscan.Field(own, "$defs"), 0
	for n, tool := range t.manifest.Tools {
		schema := tool.Schema
		if tool.SchemaFile == "" {
			schema = withoutAction(actions[tool.Name()], definitions)
		}
		// Tools may share a file, so the size of the files says nothing of this.
		if size += len(schema); size > convention.MaxManifestBytes {
			return manifest, abi.Errorf(abi.InvalidModule, "the schemas of its operations are over the limit of %s", text.Size(convention.MaxManifestBytes))
		}
		if err := jsonscan.Check(schema, convention.ManifestLimits); err != nil {
			return manifest, abi.Errorf(abi.InvalidModule, "its schema %.200q is not valid JSON: %v", tool.SchemaFile, err)
		}
		manifest.Operations[n].InputSchema = schema
	}
	return manifest, nil
}

func isWrite(effect string) bool { return effect != "network" && effect != "use_secret" }

func (t *tool) describeBare(i *component.Instance) (abi.Manifest, error) {
	description, err := ask(i, t.description)
	if err != nil {
		return abi.Manifest{}, err
	}
	schema, err := t.ownSchema(i)
	return abi.Manifest{Name: component.Name, Operations: []abi.Operation{{Name: bareOperation, Description: description, InputSchema: schema}}}, err
}

func ask(i *component.Instance, export *wit.Export) (string, error) {
	answer, err := i.Invoke(export, convention.MaxManifestBytes/2)
	text, _ := answer.(string)
	return text, err
}

// ownSchema returns the one schema that the component has for all of its operations.
func (t *tool) ownSchema(i *component.Instance) ([]byte, error) {
	answer, err := ask(i, t.schema)
	if err != nil {
		return nil, err
	}
	schema := []byte(answer)
	if jsonscan.Check(schema, convention.ManifestLimits) != nil || !jsonscan.IsObject(schema) {
		return nil, abi.Errorf(abi.InvalidModule, "its function schema returned %q, which is not a JSON object", text.Clip(answer, 80))
	}
	return schema, nil
}

// actionsIn returns the alternatives of a schema by the action that each is for.
func actionsIn(schema []byte) map[string][]byte {
	actions := map[string][]byte{}
	for alternative := range jsonscan.Elements(jsonscan.Field(schema, "oneOf")) {
		action := jsonscan.Field(jsonscan.Field(alternative, "properties"), actionField)
		name, _ := jsonscan.String(jsonscan.Field(action, "const"))
		actions[name] = alternative
	}
	return actions
}

// withoutAction makes one alternative a schema of its own, with the definitions of the
// whole. The context names the action, and tools refuse it among the arguments. Without
// an alternative, any object will do.
func withoutAction(alternative, definitions []byte) []byte {
	if alternative == nil {
		return []byte(`{"type":"object"}`)
	}
	schema := []byte("{")
	for key, value := range jsonscan.Members(alternative) {
		switch string(key) {
		case "properties":
			properties := []byte("{")
			for name, property := range jsonscan.Members(value) {
				if string(name) != actionField {
					properties = appendMember(properties, string(name), property)
				}
			}
			value = append(properties, '}')
		case "required":
			names := slices.DeleteFunc(slices.Collect(jsonscan.Elements(value)), func(name []byte) bool { return string(name) == `"`+actionField+`"` })
			value = slices.Concat([]byte("["), bytes.Join(names, []byte(",")), []byte("]"))
		}
		schema = appendMember(schema, string(key), value)
	}
	if definitions != nil && bytes.Contains(alternative, []byte(`"$ref"`)) {
		schema = appendMember(schema, "$defs", definitions)
	}
	return append(schema, '}')
}

// appendMember adds to an object that is still open.
func appendMember(object []byte, key string, value []byte) []byte {
	if len(object) > 1 {
		object = append(object, ',')
	}
	return append(append(jsonscan.AppendString(object, key), ':'), value...)
}
