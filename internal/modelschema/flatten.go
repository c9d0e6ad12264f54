package modelschema

import (
	"slices"
	"strings"
)

// maxFlattenSteps bounds the merging, since many parts can refer to one large one.
const maxFlattenSteps = 1 << 20

// shape is what a part of a schema says about the outermost object, with its
// references and unions followed. The zero shape allows everything. A shape
// never changes once it is made.
type shape struct {
	arguments object   // of *argument, by name
	required  object   // the names that every case requires
	closed    bool     // no other name is allowed
	others    *object  // a part whose patternProperties and additionalProperties always hold
	cases     []string // for the description: which arguments go with which branch
}

// argument holds the schemas of a property. Its value fits at least one of them.
type argument struct {
	schemas []any
	// open means that the value may instead be anything, since some branch of a
	// union allows the name without describing it.
	open bool
}

// names lists the arguments that are described, and then those only required.
func (s *shape) names() []string {
	return slices.Concat(s.arguments.keys, slices.DeleteFunc(slices.Clone(s.required.keys), func(name string) bool { return s.arguments.get(name) != nil }))
}

type flattener struct {
	*document
	shapes map[*object]*shape
	steps  int
}

func flatten(d *document) *shape {
	f := flattener{document: d, shapes: map[*object]*shape{}}
	if whole := f.shape(d.root); f.steps <= maxFlattenSteps {
		return whole
	}
	return &shape{}
}

func (f *flattener) shape(part *object) *shape {
	if known := f.shapes[part]; known != nil {
		return known
	}
	f.shapes[part] = &shape{} // what a cycle in an invalid schema finds
	if part == nil || f.steps > maxFlattenSteps {
		return f.shapes[part]
	}
	s := &shape{}
	target, _ := f.target(part)
	if f.isOnlyRef(part) {
		s = f.shape(target)
	} else {
		s.addOwn(part)
		for _, next := range append([]any{target}, as[[]any](part.get("allOf"))...) {
			f.add(s, f.shape(as[*object](next)))
		}
		f.add(s, f.either(as[[]any](part.get("anyOf"))))
		f.add(s, f.either(as[[]any](part.get("oneOf"))))
		if part.get("if") != nil {
			f.add(s, f.either([]any{part.get("then"), part.get("else")}))
		}
	}
	f.shapes[part] = s
	return s
}

// addOwn starts a shape with the keywords of one part.
func (s *shape) addOwn(part *object) {
	for name, schema := range declared(part) {
		s.arguments.set(name, &argument{schemas: []any{schema}})
	}
	s.required = *requiredNames(part)
	patterns, additional := part.get("patternProperties"), part.get("additionalProperties")
	if patterns != nil || additional != nil {
		s.others, s.closed = part, patterns == nil && additional == false
	}
}

// afford charges for going through a shape, and reports whether to do so.
func (f *flattener) afford(s *shape) bool {
	f.steps += len(s.arguments.keys) + len(s.required.keys) + len(s.cases)
	return f.steps <= maxFlattenSteps
}

// add narrows s by a shape that holds too. Of two descriptions of an argument
// either is true, so the first that says something stays.
func (f *flattener) add(s, also *shape) {
	if !f.afford(also) {
		return
	}
	for name, value := range also.arguments.all {
		if have := as[*argument](s.arguments.get(name)); have == nil || have.isVague() && !as[*argument](value).isVague() {
			s.arguments.set(name, value)
		}
	}
	for name := range also.required.all {
		s.required.set(name, true)
	}
	if s.others == nil {
		s.others = also.others
	}
	s.closed, s.cases = s.closed || also.closed, append(s.cases, also.cases...)
}

func (a *argument) isVague() bool {
	first := as[*object](a.schemas[0])
	return a.open || first == nil || len(first.keys) == 0
}

// either returns the shape of a value that fits at least one of the branches.
func (f *flattener) either(branches []any) *shape {
	var shapes []*shape
	var parts []*object
	for _, branch := range branches {
		if part := as[*object](branch); branch != false && allowsType(part, "object") {
			shapes, parts = append(shapes, f.shape(part)), append(parts, part)
		}
	}
	if len(shapes) == 1 {
		return shapes[0]
	}
	s := &shape{}
	openBranches, describedInOpen, requiredIn := 0, map[string]int{}, map[string]int{}
	for _, branch := range shapes {
		if !f.afford(branch) {
			return s
		}
		for name, value := range branch.arguments.all {
			f.addChoice(s, name, as[*argument](value))
			if !branch.closed {
				describedInOpen[name]++
			}
		}
		for name := range branch.required.all {
			if requiredIn[name]++; requiredIn[name] == len(shapes) {
				s.required.set(name, true)
			}
		}
		if !branch.closed {
			openBranches++
		}
	}
	for name, value := range s.arguments.all {
		a := as[*argument](value)
		a.open = a.open || describedInOpen[name] < openBranches
	}
	s.closed = len(shapes) > 0 && openBranches == 0
	for i, branch := range shapes {
		if f.afford(branch) {
			s.cases = append(s.cases, f.describeCase(parts[i], branch, s)...)
		}
	}
	return s
}

func (f *flattener) addChoice(s *shape, name string, choice *argument) {
	a := as[*argument](s.arguments.get(name))
	if a == nil {
		a = &argument{}
		s.arguments.set(name, a)
	}
	f.steps += len(choice.schemas)
	a.schemas, a.open = append(a.schemas, choice.schemas...), a.open || choice.open
}

// describeCase says in words what flattening takes from a tagged branch, as in
// `With action "get": id (required), fields. Reads one note.`
func (f *flattener) describeCase(part *object, branch, union *shape) []string {
	var tag string
	var rest []string
	for _, name := range branch.names() {
		value, constant := constantOf(as[*argument](branch.arguments.get(name)))
		switch {
		case tag == "" && constant && union.required.get(name) != nil:
			tag = name + " " + string(encode(nil, value))
		case branch.required.get(name) != nil:
			rest = append(rest, name+" (required)")
		default:
			rest = append(rest, name)
		}
	}
	if tag == "" {
		return branch.cases
	}
	if rest == nil {
		rest = []string{"nothing more"}
	}
	if target, _ := f.target(part); part.get("description") == nil {
		part = target
	}
	line := strings.TrimSpace("With " + tag + ": " + strings.Join(rest, ", ") + ". " + as[string](part.get("description")))
	f.steps += len(line)
	return []string{line}
}

func constantOf(a *argument) (value any, ok bool) {
	if a == nil || len(a.schemas) > 1 {
		return nil, false
	}
	schema := as[*object](a.schemas[0])
	if list := as[[]any](schema.get("enum")); len(list) == 1 {
		return list[0], true
	}
	return schema.lookup("const")
}
