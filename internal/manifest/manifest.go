// Package manifest compares what a tool says of itself with what it said before.
// The registry refuses a locked tool on any change, and wasmtool update shows them.
package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
)

// Change is one thing that differs.
type Change struct {
	// What names it, as in: the description of "get".
	What string
	// Before and After are the module's words. Either may be empty.
	Before, After string
}

// Compare lists the changes in all that a model or a client is shown. The order of
// operations and of a schema's keys does not count, since some languages shuffle both.
func Compare(before, after *abi.Manifest) (changes []Change) {
	add := func(what, old, now string) {
		if old != now {
			changes = append(changes, Change{what, old, now})
		}
	}
	add("the version", before.Version, after.Version)
	add("the description", before.Description, after.Description)
	known := make(map[string]abi.Operation, len(before.Operations))
	for _, op := range before.Operations {
		known[op.Name] = op
	}
	for _, now := range after.Operations {
		old, existed := known[now.Name]
		delete(known, now.Name)
		name := strconv.Quote(now.Name)
		if !existed {
			add("the operations", "", now.Name)
		}
		add("the description of "+name, old.Description, now.Description)
		add("the claim that "+name+" is read-only", strconv.FormatBool(old.ReadOnly), strconv.FormatBool(now.ReadOnly))
		if !sameSchema(old.InputSchema, now.InputSchema) {
			add("the input schema of "+name, compact(old.InputSchema), compact(now.InputSchema))
		}
		if !sameSchema(old.OutputSchema, now.OutputSchema) {
			add("the output schema of "+name, compact(old.OutputSchema), compact(now.OutputSchema))
		}
	}
	for _, old := range before.Operations {
		if _, removed := known[old.Name]; removed {
			add("the operations", old.Name, "")
		}
	}
	return changes
}

func sameSchema(a, b []byte) bool {
	return compact(a) == compact(b) || len(a) > 0 && len(b) > 0 && canonical(a) == canonical(b)
}

func compact(schema []byte) string {
	var line bytes.Buffer
	if json.Compact(&line, schema) != nil {
		return string(schema)
	}
	return line.String()
}

// canonical returns a form of JSON in which spaces, escapes and the order of keys do
// not show. A repeated key is kept, since decoding to a map would let text hide there.
func canonical(document []byte) string {
	if !json.Valid(document) {
		return string(document)
	}
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	return nextCanonical(decoder)
}

func nextCanonical(d *json.Decoder) string {
	token, _ := d.Token() // the document is valid
	open, nested := token.(json.Delim)
	if !nested {
		return fmt.Sprintf("%T%q", token, fmt.Sprint(token))
	}
	var parts []string
	for d.More() {
		part := nextCanonical(d)
		if open == '{' {
			part += nextCanonical(d)
		}
		parts = append(parts, part)
	}
	if open == '{' {
		slices.Sort(parts)
	}
	end, _ := d.Token()
	return fmt.Sprint(open, strings.Join(parts, ","), end)
}
