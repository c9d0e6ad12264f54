package convention

import (
	"strings"
	"unicode"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	// MaxManifestBytes bounds what a guest may say about itself.
	MaxManifestBytes = 4 << 20
	maxOperations    = 1000
	maxNameBytes     = 128
)

// ManifestLimits bound a manifest's JSON, whatever the tool's own limits are.
var ManifestLimits = jsonscan.Limits{Depth: 200, Values: 1_000_000}

func badManifest(format string, args ...any) error {
	return abi.Errorf(abi.InvalidModule, "its manifest "+format, args...)
}

func manifestTooLarge(size int) error {
	return badManifest("is %s; the limit is %s", text.SizeOver(int64(size), MaxManifestBytes), text.Size(MaxManifestBytes))
}

// ParseManifest reads what wasmtool_describe responded; nil means nothing.
func ParseManifest(data []byte) (m abi.Manifest, err error) {
	switch {
	case data == nil:
		return m, badManifest("is missing: wasmtool_describe returned without a response")
	case len(data) > MaxManifestBytes:
		return m, manifestTooLarge(len(data))
	}
	if err := jsonscan.Check(data, ManifestLimits); err != nil {
		return m, badManifest("is not valid JSON: %v", err)
	}
	var operations []byte
	if err := readFields(data, map[string]any{
		"name": &m.Name, "version": &m.Version, "description": &m.Description, "reseeds": &m.Reseeds, "operations": &operations,
	}); err != nil {
		return m, err
	}
	if m.Name == "" || operations == nil || operations[0] != '[' {
		return m, badManifest(`needs a "name" and a list of "operations"`)
	}
	m.Operations, err = ParseOperations(operations, nil)
	return m, err
}

// ParseOperations reads a list of operations from checked JSON. If amend is
// set, it sees each one beside its JSON.
func ParseOperations(list []byte, amend func(raw []byte, operation *abi.Operation)) (operations []abi.Operation, err error) {
	for raw := range jsonscan.Elements(list) {
		operation, err := ParseOperation(raw)
		if err != nil {
			return nil, err
		}
		if amend != nil {
			amend(raw, &operation)
		}
		if operations = append(operations, operation); len(operations) > maxOperations {
			break
		}
	}
	return operations, CheckOperations(operations)
}

// ParseOperation reads one operation from checked JSON.
func ParseOperation(data []byte) (o abi.Operation, err error) {
	err = readFields(data, map[string]any{
		"name": &o.Name, "description": &o.Description, "readOnly": &o.ReadOnly,
		"inputSchema": (*[]byte)(&o.InputSchema), "outputSchema": (*[]byte)(&o.OutputSchema),
	})
	return o, err
}

// readFields matches keys exactly, where encoding/json would ignore their case
// and so let one key overwrite another.
func readFields(object []byte, fields map[string]any) error {
	if !jsonscan.IsObject(object) {
		return badManifest("has %s where an object belongs", text.Clip(string(object), 40))
	}
	for key, value := range jsonscan.Members(object) {
		if isNull(value) {
			continue
		}
		ok := true
		switch field := fields[string(key)].(type) {
		case *string:
			*field, ok = jsonscan.String(value)
		case *bool:
			*field = string(value) == "true"
			ok = *field || string(value) == "false"
		case *[]byte:
			*field = value
		}
		if !ok {
			return badManifest("has a value of the wrong type for %q: %s", key, text.Clip(string(value), 40))
		}
	}
	return nil
}

// CheckOperations refuses a list whose operations could not all be called.
func CheckOperations(operations []abi.Operation) error {
	if len(operations) == 0 || len(operations) > maxOperations {
		return badManifest("must list from 1 to %d operations", maxOperations)
	}
	seen := map[string]bool{}
	for _, operation := range operations {
		name := operation.Name
		if !IsOperationName(name) {
			return badManifest("names an operation %q; a name has 1 to %d bytes, and no space or control character", text.Clip(name, maxNameBytes), maxNameBytes)
		}
		if seen[name] {
			return badManifest("lists the operation %q twice", name)
		}
		seen[name] = true
	}
	return nil
}

// IsOperationName reports whether name can stand at the end of a uses string.
func IsOperationName(name string) bool {
	return name != "" && len(name) <= maxNameBytes &&
		!strings.ContainsFunc(name, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
}
