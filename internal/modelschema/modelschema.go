// Package modelschema rewrites an operation's schemas for models and their
// clients. An API refuses a whole request, and an MCP client a whole list, for
// one schema that it dislikes, so both adapters show this view instead.
//
// The view is a plain part of JSON Schema 2020-12. Whatever it leaves out makes
// it allow more than the schema, never less, and calls are still checked against
// the schema itself. It is made in two steps: a flattener turns the outermost
// level into one object, and a reducer rewrites each schema below that.
//
// The schema need only be JSON. Of an invalid one, the parts that make sense are shown.
package modelschema

import (
	"encoding/json"
	"strings"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/schema"
)

const (
	// maxBytes is twice the largest valid schema. It takes references into the
	// inside of one another, or a huge union, to make a view grow past it.
	maxBytes  = 2 << 20
	anyObject = `{"type":"object","properties":{}}`
)

// Input returns the view of an input schema, which may be empty. Arguments with
// names that an API refuses appear under their [Aliases].
func Input(raw []byte) json.RawMessage { return view(raw, false) }

// Output returns the view of an output schema, or nil if it says nothing. The
// official MCP clients check results against it, one of them as draft 7 and with
// floating-point numbers, so it keeps only what they read as the host does.
func Output(raw []byte) json.RawMessage {
	if !jsonscan.IsObject(raw) {
		return nil
	}
	return view(raw, true)
}

func view(raw []byte, output bool) json.RawMessage {
	doc := parse(raw)
	compiled, _ := schema.Compile(raw) // nil if invalid
	r := newReducer(doc, compiled, output)
	encoded := encode(nil, r.outermost())
	// References can make a view swell, and those of an invalid schema can be circular.
	if len(r.defs.keys) > 0 && (len(encoded) > maxBytes || compiled == nil && !compiles(encoded)) {
		r = newReducer(doc, compiled, output)
		r.dropRefs = true
		encoded = encode(nil, r.outermost())
	}
	if len(encoded) > maxBytes {
		return json.RawMessage(anyObject)
	}
	return encoded
}

func compiles(raw []byte) bool {
	_, err := schema.Compile(raw)
	return err == nil
}

// outermost returns the whole view. It is always an object with properties: the
// APIs take no $ref or union there.
func (r *reducer) outermost() *object {
	whole := flatten(r.document)
	var aliases map[string]string
	if !r.output {
		aliases = assignAliases(whole.names())
	}
	properties, required := &object{}, []any{}
	for _, name := range whole.names() {
		shown, reduced := name, r.argument(name, as[*argument](whole.arguments.get(name)))
		if alias, ok := aliases[name]; ok {
			shown, reduced = alias, withRealName(reduced, name)
		}
		if properties.set(shown, reduced); whole.required.get(name) != nil {
			required = append(required, shown)
		}
	}
	out := new(object).set("type", "object").set("properties", properties)
	if len(required) > 0 {
		out.set("required", required)
	}
	switch {
	case whole.closed:
		out.set("additionalProperties", false)
	case aliases == nil || whole.others.get("patternProperties") == nil: // a pattern might match an alias
		r.otherProperties(whole.others, out)
	}
	description := append([]string{as[string](r.root.get("description"))}, whole.cases...)
	if text := strings.TrimSpace(strings.Join(description, "\n")); text != "" {
		out.set("description", text)
	}
	if len(r.defs.keys) > 0 {
		out.set("$defs", &r.defs)
	}
	return out
}

// argument returns the one schema that stands for all that an argument may be.
func (r *reducer) argument(name string, a *argument) *object {
	if a == nil {
		return &object{}
	}
	var choices []any
	// Many branches may refer to one large schema, which is then encoded only once.
	visited, listed := map[*object]bool{}, map[string]bool{}
	for _, schema := range a.schemas {
		if visited[as[*object](schema)] {
			continue
		}
		visited[as[*object](schema)] = true
		reduced := r.property(name, schema)
		if key := string(encode(nil, reduced)); !listed[key] {
			listed[key], choices = true, append(choices, reduced)
		}
	}
	if merged := mergeEnums(choices); merged != nil {
		choices = []any{merged}
	}
	first := as[*object](choices[0])
	if len(choices) == 1 && (!a.open || len(first.keys) == 0) {
		return first
	}
	out := &object{}
	if description, ok := first.lookup("description"); ok && len(choices) == 1 {
		out.set("description", description)
		choices[0] = first.without("description")
	}
	if a.open {
		choices = append(choices, &object{})
	}
	return out.set("anyOf", choices)
}

// mergeEnums joins several schemas that only list values of one type, as the
// tags of a union do. For any others it returns nil.
func mergeEnums(schemas []any) *object {
	if len(schemas) < 2 {
		return nil
	}
	var values object // by their JSON
	kind := as[string](as[*object](schemas[0]).get("type"))
	for _, schema := range schemas {
		o := as[*object](schema)
		if o.get("enum") == nil || as[string](o.get("type")) != kind || len(o.without("enum", "type", "title", "default").keys) > 0 {
			return nil
		}
		for _, value := range as[[]any](o.get("enum")) {
			values.set(string(encode(nil, value)), value)
		}
	}
	merged, list := &object{}, []any{}
	for _, value := range values.all {
		list = append(list, value)
	}
	if kind != "" {
		merged.set("type", kind)
	}
	return merged.set("enum", list)
}
