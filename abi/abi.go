// Package abi holds what the host and its guests agree on: the messages that
// cross the sandbox boundary, the manifest, and the error codes.
//
// Every message is JSON in UTF-8, and both sides ignore fields that they do not
// know. docs/reference/abi.md is the specification.
package abi

import "encoding/json"

// Manifest is a guest's description of itself.
type Manifest struct {
	Name        string `json:"name"`
	Version     string `json:"version,omitempty"`
	Description string `json:"description,omitempty"`
	// Reseeds promises that the guest renews its random generators in every
	// call. Without it, a guest that draws random bytes at start-up is started
	// afresh for each call.
	Reseeds    bool        `json:"reseeds,omitempty"`
	Operations []Operation `json:"operations"`
}

// Operation is one thing that a tool can be asked to do.
type Operation struct {
	Name         string          `json:"name"`
	Description  string          `json:"description,omitempty"`
	InputSchema  json.RawMessage `json:"inputSchema,omitempty"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	// ReadOnly is the guest's own claim that the operation changes nothing.
	ReadOnly bool `json:"readOnly,omitempty"`
}

// Request is the message that is pending when a call begins.
type Request struct {
	Operation string          `json:"operation"`
	With      json.RawMessage `json:"with"`
}

// Response is a guest's answer to a call, and a host function's to a guest.
// It holds either Output, which is a JSON object, or Error.
type Response struct {
	Output json.RawMessage `json:"output,omitempty"`
	// Content is an optional list of MCP content blocks.
	Content json.RawMessage `json:"content,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}
