// Package rule holds the rules that both the registry and the config apply, each
// to the things that it knows of.
package rule

import (
	"errors"
	"fmt"
	"unicode"
)

// The names of the built-in tools.
const (
	NativeTool  = "native"
	CatalogTool = "catalog"
)

// IsBuiltIn reports whether name is that of a built-in tool.
func IsBuiltIn(name string) bool { return name == NativeTool || name == CatalogTool }

// Internal, as a parameter of a method, keeps other projects from implementing it.
type Internal struct{}

// MaxToolName is the length in bytes of the longest tool name.
const MaxToolName = 128

// MaxJSONDepth is the highest limit on nesting, which protects the stack.
const MaxJSONDepth = 5000

// ToolName says why a host cannot give a tool this name, or returns nil.
func ToolName(name string) error {
	switch {
	case name == "":
		return errors.New("a tool's name cannot be empty")
	case len(name) > MaxToolName:
		return fmt.Errorf("the tool name %.32q… is over %d bytes; choose a shorter one", name, MaxToolName)
	case IsBuiltIn(name):
		return fmt.Errorf("the tool name %q belongs to a built-in tool; choose another", name)
	}
	for i, r := range name {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && (r != '-' || i == 0) {
			return fmt.Errorf("the tool name %q cannot have %q there; use letters, digits, _ and, after the first character, -", name, r)
		}
	}
	return nil
}
