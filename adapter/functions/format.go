package functions

import (
	"encoding/json"
	"fmt"
)

// Format is the dialect of one API.
type Format string

// The formats, spelt as in wasmtool list --format.
const (
	OpenAI          Format = "openai" // Chat Completions
	OpenAIResponses Format = "openai-responses"
	Anthropic       Format = "anthropic" // Messages
	Gemini          Format = "gemini"    // generateContent
)

// definition has the fields of every dialect.
type definition struct {
	Type        string      `json:"type,omitempty"`
	Function    *definition `json:"function,omitempty"`
	Name        string      `json:"name,omitempty"`
	Description string      `json:"description,omitempty"`

	Parameters  json.RawMessage `json:"parameters,omitempty"`
	InputSchema json.RawMessage `json:"input_schema,omitempty"`
	// Gemini's own "parameters" takes only a part of OpenAPI's schemas.
	ParametersJSONSchema json.RawMessage `json:"parametersJsonSchema,omitempty"`

	Strict *bool `json:"strict,omitempty"`
}

var dialects = map[Format]func(Function) definition{
	OpenAI: func(f Function) definition {
		return definition{Type: "function", Function: &definition{Name: f.Name, Description: f.Description, Parameters: f.Parameters}}
	},
	OpenAIResponses: func(f Function) definition {
		// This API must be told, and a strict schema can have no optional argument.
		return definition{Type: "function", Name: f.Name, Description: f.Description, Parameters: f.Parameters, Strict: new(false)}
	},
	Anthropic: func(f Function) definition {
		return definition{Name: f.Name, Description: f.Description, InputSchema: f.Parameters}
	},
	Gemini: func(f Function) definition {
		return definition{Name: f.Name, Description: f.Description, ParametersJSONSchema: f.Parameters}
	},
}

// Definitions returns the JSON list that goes under "tools" in a request to an API.
// It fails only for a format that is none of this package's constants.
func (s *Set) Definitions(format Format) (json.RawMessage, error) {
	define, ok := dialects[format]
	if !ok {
		return nil, fmt.Errorf("unknown format %q; choose from %s, %s, %s and %s", format, OpenAI, OpenAIResponses, Anthropic, Gemini)
	}
	definitions := make([]definition, len(s.functions))
	for i, f := range s.functions {
		definitions[i] = define(f)
	}
	if format == Gemini && len(definitions) > 0 {
		return marshal([]map[string]any{{"functionDeclarations": definitions}}), nil
	}
	return marshal(definitions), nil
}
