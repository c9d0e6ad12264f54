package mcpserver

import (
	"encoding/json"
	"slices"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/modelschema"
	"github.com/wasmtool/wasmtool/registry"
)

const (
	anyObject = `{"type":"object"}`
	// viewDialect is the draft in which package modelschema writes.
	viewDialect = `"https://json-schema.org/draft/2020-12/schema"`
)

// inputSchema returns the view for models. It names its draft if the module's
// schema names the same one, which MCP's conformance suite expects.
func inputSchema(op registry.Operation) json.RawMessage {
	schema := slices.Concat(op.InputSchema, op.UncheckedInputSchema) // at most one is set
	view := modelschema.Input(schema)
	if string(jsonscan.Field(schema, "$schema")) != viewDialect {
		return view
	}
	return slices.Concat([]byte(`{"$schema":`+viewDialect+`,`), view[1:])
}

// outputSchema returns an untyped nil for no schema, so that the SDK leaves the field out.
func outputSchema(schema []byte) any {
	if view := modelschema.Output(schema); view != nil {
		return view
	}
	return nil
}
