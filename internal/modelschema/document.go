package modelschema

import (
	"bytes"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
)

// document is a decoded schema, with what it takes to follow its references.
type document struct {
	root   *object // nil unless the schema is an object
	scopes map[*object]*scope
}

// scope is the schema, or a part of it that has an $id of its own.
type scope struct {
	root    *object
	id      string
	dialect string // the $schema in force
	anchors map[string]*object
}

// refStandsAlone is true up to draft 7, where the keywords beside a $ref are ignored.
func (s *scope) refStandsAlone() bool {
	return strings.Contains(s.dialect, "/draft-04/") || strings.Contains(s.dialect, "/draft-06/") || strings.Contains(s.dialect, "/draft-07/")
}

func parse(raw []byte) *document {
	d := &document{scopes: map[*object]*scope{}}
	if len(raw) <= maxBytes {
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.UseNumber()
		d.root = as[*object](decode(decoder))
	}
	d.index(d.root, &scope{root: d.root, dialect: as[string](d.root.get("$schema")), anchors: map[string]*object{}})
	return d
}

// index notes the scope of each object in a value.
func (d *document) index(value any, in *scope) {
	for _, element := range as[[]any](value) {
		d.index(element, in)
	}
	o := as[*object](value)
	if o == nil {
		return
	}
	own := scope{root: o, dialect: in.dialect, anchors: map[string]*object{}}
	if dialect, ok := o.get("$schema").(string); ok {
		own.dialect = dialect
	}
	idKeyword := "$id"
	if strings.Contains(own.dialect, "/draft-04/") {
		idKeyword = "id"
	}
	own.id, _, _ = strings.Cut(as[string](o.get(idKeyword)), "#")
	if own.id != "" && own.id != in.id && (o.get("$ref") == nil || !own.refStandsAlone()) {
		in = &own
	}
	if anchor, ok := o.get("$anchor").(string); ok {
		in.anchors[anchor] = o
	}
	d.scopes[o] = in
	for _, member := range o.all {
		d.index(member, in)
	}
}

// target returns the schema that a part's $ref names by a JSON pointer or an
// anchor, and the last step of that. For any other reference it returns nil.
func (d *document) target(part *object) (schema *object, name string) {
	fragment, local := strings.CutPrefix(as[string](part.get("$ref")), "#")
	fragment, err := url.PathUnescape(fragment)
	if !local || err != nil {
		return nil, ""
	}
	in, steps := d.scopes[part], strings.Split(fragment, "/")
	if steps[0] != "" {
		return in.anchors[fragment], fragment
	}
	var at any = in.root
	for _, step := range steps[1:] {
		list := as[[]any](at)
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(list) {
			at = list[i]
		} else {
			at = as[*object](at).get(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		}
	}
	return as[*object](at), steps[len(steps)-1]
}

// isOnlyRef reports whether the keywords beside a part's $ref go unchecked.
func (d *document) isOnlyRef(part *object) bool {
	return part.get("$ref") != nil && d.scopes[part].refStandsAlone()
}

// declared yields the properties that a part lists and allows.
func declared(part *object) func(yield func(string, any) bool) {
	return func(yield func(string, any) bool) {
		for name, schema := range as[*object](part.get("properties")).all {
			_, isList := schema.([]any)
			if misplaced := isList && name == "required"; schema != false && !misplaced && !yield(name, schema) {
				return
			}
		}
	}
}

// requiredNames returns the names that a part requires, once each. It also reads
// two mistakes of invalid schemas: the list inside "properties", and "required":
// true in a property.
func requiredNames(part *object) *object {
	names, properties := &object{}, as[*object](part.get("properties"))
	for _, list := range []any{part.get("required"), properties.get("required")} {
		for _, name := range as[[]any](list) {
			if name, ok := name.(string); ok {
				names.set(name, true)
			}
		}
	}
	for name, schema := range properties.all {
		if o := as[*object](schema); o.get("required") == true && o.get("$ref") == nil {
			names.set(name, true)
		}
	}
	return names
}
