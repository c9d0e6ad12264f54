package eino

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"

	"github.com/eino-contrib/jsonschema"
	orderedmap "github.com/wk8/go-ordered-map/v2"
)

// parseSchema reads the Parameters of a function, whose keywords are few. The
// schema's own UnmarshalJSON would round the numbers in an enum or a default.
func parseSchema(raw []byte) (*jsonschema.Schema, error) {
	var p schemaParser
	parsed := p.schema(raw)
	return parsed, p.err
}

// schemaParser collects the errors of one parse.
type schemaParser struct{ err error }

func (p *schemaParser) schema(raw []byte) *jsonschema.Schema {
	s := &jsonschema.Schema{Extras: map[string]any{}} // or {} would be written as true
	if !bytes.HasPrefix(bytes.TrimSpace(raw), []byte("{")) {
		p.decode(raw, s)
		return s
	}
	plain := map[string]json.RawMessage{}
	for key, value := range p.members(raw) {
		switch key {
		case "enum":
			p.decode(value, &s.Enum)
		case "examples":
			p.decode(value, &s.Examples)
		case "default":
			p.decode(value, &s.Default)
		case "items":
			s.Items = p.schema(value)
		case "additionalProperties":
			s.AdditionalProperties = p.schema(value)
		case "prefixItems":
			s.PrefixItems = p.list(value)
		case "allOf":
			s.AllOf = p.list(value)
		case "anyOf":
			s.AnyOf = p.list(value)
		case "patternProperties":
			s.PatternProperties = p.named(value)
		case "$defs":
			s.Definitions = p.named(value)
		case "properties":
			s.Properties = orderedmap.New[string, *jsonschema.Schema]()
			for name, property := range p.members(value) {
				s.Properties.Set(name, p.schema(property))
			}
		default:
			plain[key] = value
		}
	}
	rest, err := json.Marshal(plain)
	p.err = errors.Join(p.err, err)
	p.decode(rest, s)
	return s
}

func (p *schemaParser) list(raw []byte) (schemas []*jsonschema.Schema) {
	var elements []json.RawMessage
	p.decode(raw, &elements)
	for _, element := range elements {
		schemas = append(schemas, p.schema(element))
	}
	return schemas
}

func (p *schemaParser) named(raw []byte) map[string]*jsonschema.Schema {
	schemas := map[string]*jsonschema.Schema{}
	for name, value := range p.members(raw) {
		schemas[name] = p.schema(value)
	}
	return schemas
}

// members yields an object's members in their order, which a map would lose.
func (p *schemaParser) members(object []byte) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		decoder := json.NewDecoder(bytes.NewReader(object))
		if opening, _ := decoder.Token(); opening != json.Delim('{') {
			return
		}
		for decoder.More() {
			var value json.RawMessage
			token, err := decoder.Token()
			key, _ := token.(string)
			if p.err = errors.Join(p.err, err, decoder.Decode(&value)); p.err != nil || !yield(key, value) {
				return
			}
		}
	}
}

func (p *schemaParser) decode(raw []byte, into any) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	p.err = errors.Join(p.err, decoder.Decode(into))
}
