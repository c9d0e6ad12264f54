package modelschema

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wasmtool/wasmtool/internal/schema"
)

// reducer rewrites the schemas below the outermost level. It copies only the
// keywords that it knows, so none such as x-mcp-header gets through, with which a
// module could have a client copy arguments into HTTP headers.
type reducer struct {
	*document
	compiled *schema.Schema // nil if the schema is invalid
	output   bool
	dropRefs bool
	// defs has every schema that is referred to, wherever in the document it stood.
	defs  object
	names map[*object]string
	// done keeps the work linear when references reach into one another.
	done map[*object]*object
}

func newReducer(d *document, compiled *schema.Schema, output bool) *reducer {
	return &reducer{document: d, compiled: compiled, output: output, names: map[*object]string{}, done: map[*object]*object{}}
}

// reduce returns what stands for a schema. The result is shared, and must not be changed.
func (r *reducer) reduce(schema any) *object {
	in := as[*object](schema)
	if out, ok := r.done[in]; ok {
		return out
	}
	out := &object{}
	if in == nil {
		return out
	}
	whole := out
	if in.get("nullable") == true {
		whole = new(object).set("anyOf", []any{out, new(object).set("type", "null")})
	}
	r.done[in] = whole
	onlyRef := r.isOnlyRef(in)
	for key, value := range in.all {
		if !onlyRef || key == "description" || key == "default" {
			r.keyword(in, out, key, value)
		}
	}
	if !onlyRef {
		r.arrayItems(in, out)
		r.objectMembers(in, out)
	}
	r.reference(in, out)
	return whole
}

// keyword adds what stands for a keyword that can be judged alone, if anything does.
func (r *reducer) keyword(in, out *object, key string, value any) {
	text, isText := value.(string)
	number, isNumber := value.(json.Number)
	list, keep := as[[]any](value), false
	switch key {
	case "title", "description":
		keep = isText
	case "default":
		keep = true
	case "deprecated":
		keep = value == true
	case "format": // the host checks none, but the TypeScript client does
		keep = isText && !r.output
	case "pattern":
		keep = isText && r.showsPattern(text)
	case "type":
		value, keep = knownTypes(value)
	case "const":
		key, value, keep = "enum", []any{value}, true
	case "enum", "examples":
		keep = len(list) > 0
	case "uniqueItems": // rounding can make two numbers equal
		keep = value == true && !r.output
	case "multipleOf": // in floating point, 0.3 is no multiple of 0.1
		keep = isNumber && !r.output && number[0] != '-' && strings.Trim(string(number), "0.") != ""
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		key, keep = r.boundKeyword(in, key), isNumber
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		_, err := strconv.ParseUint(string(number), 10, 63)
		keep = err == nil
	case "allOf", "anyOf":
		value, keep = r.reduceEach(list), len(list) > 0
	case "oneOf": // once its branches allow more, a value may meet two of them
		key, value, keep = "anyOf", r.reduceEach(list), len(list) > 0
	}
	if keep {
		out.set(key, value)
	}
}

// boundKeyword reads draft 4, where the exclusive keyword is a flag on the plain
// one. An output's bounds are inclusive, since a client may round a number onto one.
func (r *reducer) boundKeyword(in *object, key string) string {
	side := key[len(key)-len("inimum"):]
	switch {
	case r.output:
		return "m" + side
	case in.get("exclusiveM"+side) == true:
		return "exclusiveM" + side
	}
	return key
}

func (r *reducer) reduceEach(schemas []any) []any {
	reduced := make([]any, len(schemas))
	for i, schema := range schemas {
		reduced[i] = r.reduce(schema)
	}
	return reduced
}

// arrayItems gives every array its items, without which OpenAI and Gemini refuse it.
func (r *reducer) arrayItems(in, out *object) {
	var tuple []any
	for key, value := range in.all {
		if list, ok := value.([]any); ok && (key == "prefixItems" || key == "items") {
			tuple = list
		}
	}
	rest := in.get("items")
	if _, isTuple := rest.([]any); isTuple {
		rest = in.get("additionalItems")
	}
	switch {
	case len(tuple) == 0:
	case !r.output:
		out.set("prefixItems", r.reduceEach(tuple))
		if rest == false && out.get("maxItems") == nil {
			out.set("maxItems", json.Number(strconv.Itoa(len(tuple))))
		}
	// Draft 7 knows no prefixItems, and applies items to every element.
	case rest == false || out.get("maxItems") == json.Number(strconv.Itoa(len(tuple))):
		out.set("items", new(object).set("anyOf", r.reduceEach(tuple)))
		return
	case rest != nil:
		out.set("items", new(object).set("anyOf", append(r.reduceEach(tuple), r.reduce(rest))))
		return
	}
	if rest != nil || namesType(out, "array") {
		out.set("items", r.reduce(rest))
	}
}

// objectMembers gives every object its properties, for the same reason.
func (r *reducer) objectMembers(in, out *object) {
	properties := &object{}
	for name, schema := range declared(in) {
		properties.set(name, r.property(name, schema))
	}
	if len(properties.keys) > 0 || namesType(out, "object") {
		out.set("properties", properties)
	}
	var required []any
	for name := range requiredNames(in).all {
		required = append(required, name)
	}
	if required != nil {
		out.set("required", required)
	}
	r.otherProperties(in, out)
}

// inherited lists the members that every JavaScript object has. The TypeScript
// client's validator finds them in a result that lacks them.
var inherited = []string{
	"__proto__", "constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString", "toString", "valueOf",
}

func (r *reducer) property(name string, schema any) *object {
	if r.output && slices.Contains(inherited, name) {
		return &object{}
	}
	return r.reduce(schema)
}

// otherProperties adds what a schema says of the names that it does not list.
func (r *reducer) otherProperties(in, out *object) {
	patterns, complete := &object{}, true
	for pattern, schema := range as[*object](in.get("patternProperties")).all {
		if r.showsPattern(pattern) && !r.output {
			patterns.set(pattern, r.reduce(schema))
		} else {
			complete = false
		}
	}
	if len(patterns.keys) > 0 {
		out.set("patternProperties", patterns)
	}
	switch additional := in.get("additionalProperties"); {
	case !complete: // it would apply to the names that the hidden patterns match
	case additional == true || additional == false:
		out.set("additionalProperties", additional)
	case as[*object](additional) != nil:
		out.set("additionalProperties", r.reduce(additional))
	}
}

// reference adds a $ref. OpenAI and Gemini take no keyword beside one, so where
// there are others, such as a description, it moves into a list of its own.
func (r *reducer) reference(in, out *object) {
	target, name := r.target(in)
	if target == nil || r.dropRefs {
		return
	}
	ref := new(object).set("$ref", "#/$defs/"+r.define(target, name))
	switch {
	case len(out.without("title").keys) == 0:
		*out = *ref
	case out.get("anyOf") == nil:
		out.set("anyOf", []any{ref})
	default:
		out.set("allOf", append(as[[]any](out.get("allOf")), ref))
	}
}

// definitionName matches the names that need no escape in a reference. Any other
// is replaced by one that does not match.
var definitionName = regexp.MustCompile(`^[a-zA-Z]\w{0,63}$`)

// define returns a schema's name in $defs, which is the author's if it can be.
func (r *reducer) define(schema *object, name string) string {
	if known, ok := r.names[schema]; ok {
		return known
	}
	if !definitionName.MatchString(name) || r.defs.get(name) != nil {
		name = "_" + strconv.Itoa(len(r.names)+1)
	}
	r.names[schema] = name
	r.defs.set(name, true) // keeps its place before those that it refers to
	r.defs.set(name, r.reduce(schema))
	return name
}

var typeNames = []any{"string", "number", "integer", "boolean", "array", "object", "null"}

// knownTypes returns the value of a type keyword without repeats, if all its names are types.
func knownTypes(value any) (types any, ok bool) {
	list, isList := value.([]any)
	if !isList {
		return value, slices.Contains(typeNames, value)
	}
	var once []any
	for _, name := range list {
		if !slices.Contains(typeNames, name) {
			return nil, false
		}
		if !slices.Contains(once, name) {
			once = append(once, name)
		}
	}
	return once, once != nil
}

func namesType(schema *object, name string) bool {
	types := schema.get("type")
	return types == name || slices.Contains(as[[]any](types), any(name))
}

func allowsType(schema *object, name string) bool {
	_, known := knownTypes(schema.get("type"))
	return !known || namesType(schema, name) || schema.get("$ref") != nil
}
