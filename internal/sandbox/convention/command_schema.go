package convention

import (
	"strings"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

// listedValues returns the arguments that an input schema declares, each with the
// values that it spells out by enum or const.
func listedValues(root []byte) map[string][]string {
	listed := map[string][]string{}
	for _, object := range branches(root, root) {
		properties := jsonscan.Field(object, "properties")
		if !jsonscan.IsObject(properties) {
			continue
		}
		for name, property := range jsonscan.Members(properties) {
			found := listed[string(name)]
			for _, branch := range branches(root, property) {
				if only := jsonscan.Field(branch, "const"); only != nil {
					found = append(found, valueText(only))
				}
				for _, value := range elements(jsonscan.Field(branch, "enum")) {
					found = append(found, valueText(value))
				}
			}
			listed[string(name)] = found
		}
	}
	return listed
}

// branches returns a schema and those that it combines or refers to.
func branches(root, schema []byte) (found [][]byte) {
	followed := map[string]bool{}
	for pending := [][]byte{schema}; len(pending) > 0; pending = pending[1:] {
		next := pending[0]
		if !jsonscan.IsObject(next) {
			continue
		}
		found = append(found, next)
		for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
			pending = append(pending, elements(jsonscan.Field(next, keyword))...)
		}
		if ref, _ := jsonscan.String(jsonscan.Field(next, "$ref")); strings.HasPrefix(ref, "#/") && !followed[ref] {
			followed[ref] = true
			pending = append(pending, lookUp(root, ref[2:]))
		}
	}
	return found
}

// lookUp follows a path of keys, such as $defs/Level, and returns nil where it ends early.
func lookUp(value []byte, keys string) []byte {
	for key := range strings.SplitSeq(keys, "/") {
		if !jsonscan.IsObject(value) {
			return nil
		}
		value = jsonscan.Field(value, key)
	}
	return value
}

// elements returns nothing for a value that is not a list.
func elements(list []byte) (all [][]byte) {
	if len(list) > 0 && list[0] == '[' {
		for element := range jsonscan.Elements(list) {
			all = append(all, element)
		}
	}
	return all
}

// inferredSchema is for an operation that has none: each name is an optional string.
func inferredSchema(names []string) []byte {
	schema := []byte(`{"type":"object","properties":{`)
	for i, name := range names {
		if i > 0 {
			schema = append(schema, ',')
		}
		schema = append(jsonscan.AppendString(schema, name), `:{"type":"string"}`...)
	}
	return append(schema, "}}"...)
}
