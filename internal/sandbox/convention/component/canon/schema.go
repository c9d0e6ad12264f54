package canon

import (
	"fmt"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// maxSchemaDepth keeps a schema within the validator's limit on nesting.
const maxSchemaDepth = 32

// SchemaOptions say how to describe a type, which must hold no handles.
type SchemaOptions struct {
	// MaxBytes bounds the schema. Past it the deepest levels accept anything, and are
	// left to [FromJSON].
	MaxBytes int
	// Docs returns the comment on a field of a named type, or on the type itself for "".
	Docs func(typeName, field string) string
}

// InputSchema returns the JSON Schema of what a caller may send for a function's parameters.
func InputSchema(params *wit.Type, o SchemaOptions) []byte {
	return schemaWriter{SchemaOptions: o}.object(params)
}

// OutputSchema returns that of an object whose "result" is what [AppendJSON] writes.
func OutputSchema(result *wit.Type, o SchemaOptions) []byte {
	object := wit.Type{Kind: wit.Record, Fields: []wit.Field{{Name: "result", Type: result}}}
	return schemaWriter{SchemaOptions: o, output: true}.object(&object)
}

type schemaWriter struct {
	SchemaOptions
	output bool
	out    []byte
}

func (w schemaWriter) object(record *wit.Type) []byte {
	for depth := maxSchemaDepth; depth > 0; depth = depth * 2 / 3 {
		w.out = w.out[:0]
		if w.schema(record, depth, ""); !w.full() {
			return w.out
		}
	}
	return []byte(`{"type":"object"}`)
}

func (w *schemaWriter) full() bool { return len(w.out) > w.MaxBytes }

func (w *schemaWriter) raw(s string) { w.out = append(w.out, s...) }

func (w *schemaWriter) quoted(s string) { w.out = jsonscan.AppendString(w.out, s) }

// each writes something for the fields, with commas between, until the schema is full.
func (w *schemaWriter) each(fields []wit.Field, write func(n int, field wit.Field)) {
	for n := 0; n < len(fields) && !w.full(); n++ {
		if n > 0 {
			w.raw(",")
		}
		write(n, fields[n])
	}
}

func (w *schemaWriter) docs(t *wit.Type, field string) string {
	if w.Docs == nil || t.Name == "" {
		return ""
	}
	return w.Docs(t.Name, field)
}

func (w *schemaWriter) schema(t *wit.Type, depth int, description string) {
	switch {
	case t == nil:
		w.raw(`{"type":"null"}`)
		return
	case depth == 0:
		w.raw("{}")
		return
	}
	nullable := t.Kind == wit.Option
	for t.Kind == wit.Option {
		t = t.Fields[1].Type
	}
	w.raw("{")
	if description == "" {
		description = w.docs(t, "")
	}
	if description != "" {
		w.raw(`"description":`)
		w.quoted(description)
		w.raw(",")
	}
	w.keywords(t, depth-1, nullable)
	w.raw("}")
}

func (w *schemaWriter) keywords(t *wit.Type, depth int, nullable bool) {
	switch t.Kind {
	case wit.Bool:
		w.types(nullable, "boolean")
	case wit.F32, wit.F64:
		w.float(nullable)
	case wit.Char:
		w.types(nullable, "string")
		w.raw(`,"minLength":1,"maxLength":1`)
	case wit.String:
		w.types(nullable, "string")
	case wit.List:
		w.list(t.Elem, depth, nullable)
	case wit.Tuple:
		w.types(nullable, "array")
		w.out = fmt.Appendf(w.out, `,"minItems":%d,"maxItems":%[1]d,"prefixItems":[`, len(t.Fields))
		w.each(t.Fields, func(_ int, field wit.Field) { w.schema(field.Type, depth, "") })
		w.raw("]")
	case wit.Record:
		w.types(nullable, "object")
		w.properties(t, "", t.Fields, depth)
	case wit.Enum:
		w.names(t, nullable)
	case wit.Flags:
		w.types(nullable, "array")
		w.raw(`,"items":{`)
		w.names(t, false)
		w.raw("}")
	case wit.Variant, wit.Result:
		w.cases(t, depth, nullable)
	default:
		w.types(nullable, "integer")
		least, most := rangeOf(t)
		w.out = fmt.Appendf(w.out, `,"minimum":%d,"maximum":%d`, least, most)
	}
}

func (w *schemaWriter) types(nullable bool, names ...string) {
	if nullable {
		names = append(names, "null")
	}
	if w.raw(`"type":`); len(names) == 1 {
		w.quoted(names[0])
	} else {
		w.out, _ = jsonscan.AppendValue(w.out, names)
	}
}

func (w *schemaWriter) float(nullable bool) {
	if !w.output {
		w.types(nullable, "number")
		return
	}
	w.raw(`"anyOf":[{`)
	w.types(nullable, "number")
	w.raw(`},{"enum":[` + notANumber + "," + positiveInfinity + "," + negativeInfinity + "]}]")
}

func (w *schemaWriter) list(elem *wit.Type, depth int, nullable bool) {
	switch {
	case elem.Kind != wit.U8:
		w.types(nullable, "array")
	case w.output:
		w.types(nullable, "string")
		w.raw(`,"contentEncoding":"base64"`)
		return
	default:
		w.types(nullable, "string", "array")
		w.raw(`,"contentEncoding":"base64"`)
	}
	w.raw(`,"items":`)
	w.schema(elem, depth, "")
}

func (w *schemaWriter) names(t *wit.Type, nullable bool) {
	w.types(nullable, "string")
	w.raw(`,"enum":[`)
	if w.each(t.Fields, func(_ int, field wit.Field) { w.quoted(field.Name) }); nullable {
		w.raw(",null")
	}
	w.raw("]")
}

// properties describes an object with just these fields, after a "tag" if one is given.
func (w *schemaWriter) properties(owner *wit.Type, tag string, fields []wit.Field, depth int) {
	var required []wit.Field
	if w.raw(`,"properties":{`); tag != "" {
		required = append(required, wit.Field{Name: "tag"})
		w.raw(`"tag":{"const":`)
		w.quoted(tag)
		if w.raw("}"); len(fields) > 0 {
			w.raw(",")
		}
	}
	w.each(fields, func(_ int, field wit.Field) {
		w.quoted(field.Name)
		w.raw(":")
		w.schema(field.Type, depth, w.docs(owner, field.Name))
		if w.output || owner.Kind == wit.Result || field.Type.Kind != wit.Option {
			required = append(required, field)
		}
	})
	if w.raw("}"); required != nil {
		w.raw(`,"required":[`)
		w.each(required, func(_ int, field wit.Field) { w.quoted(field.Name) })
		w.raw("]")
	}
	w.raw(`,"additionalProperties":false`)
}

func (w *schemaWriter) cases(t *wit.Type, depth int, nullable bool) {
	w.raw(`"anyOf":[`)
	w.each(t.Fields, func(n int, field wit.Field) {
		w.raw(`{"type":"object"`)
		if description := w.docs(t, field.Name); description != "" {
			w.raw(`,"description":`)
			w.quoted(description)
		}
		switch {
		case t.Kind == wit.Result:
			w.properties(t, "", []wit.Field{{Name: resultKeys[n], Type: field.Type}}, depth)
		case field.Type == nil:
			w.properties(t, field.Name, nil, depth)
		default:
			w.properties(t, field.Name, []wit.Field{{Name: "val", Type: field.Type}}, depth)
		}
		w.raw("}")
	})
	if nullable {
		w.raw(`,{"type":"null"}`)
	}
	w.raw("]")
}
