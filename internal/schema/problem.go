package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	maxProblems     = 5
	maxAlternatives = 4    // described when none of several matches
	maxCandidates   = 1000 // names weighed for "did you mean"
	messageCost     = 2000
	candidateCost   = 100
)

type problem struct {
	at      value
	message string
}

// fail returns false. It builds the message only if somebody will read it.
func (v *validator) fail(at value, message func() string) bool {
	if v.mode != reporting || v.settled() {
		return false
	}
	p := problem{at, text.Clip(message(), maxProblem)}
	if v.err == nil && !slices.Contains(v.problems, p) {
		v.problems = append(v.problems, p)
	}
	v.charge(messageCost)
	return false
}

func (v *validator) reject(at value, want func() string) bool {
	return v.fail(at, func() string { return "got " + excerpt(v.raw(at)) + ", want " + want() })
}

// describe puts before each problem its path from the value at base.
func (v *validator) describe(problems []problem, base value) []string {
	skip := len(v.route(base))
	lines := make([]string, len(problems))
	for i, p := range problems {
		lines[i] = p.message
		if route := v.route(p.at)[skip:]; len(route) > 0 {
			lines[i] = formatPath(route) + ": " + p.message
		}
	}
	return lines
}

// firstProblem says why n rejects a value, as part of another message.
func (v *validator) firstProblem(n *node, at value) string {
	problems, limit, nested := v.problems, v.maxProblems, v.nested
	v.problems, v.maxProblems, v.nested = nil, 1, true
	v.check(n, at, nil)
	v.charge(len(v.spans) + len(v.data)/16)
	lines := v.describe(v.problems, at)
	v.problems, v.maxProblems, v.nested = problems, limit, nested
	return strings.Join(lines, "")
}

func (v *validator) quoteSchema(n *node) string { return excerpt(v.schema.source.raw(n.at)) }

func (v *validator) wrongType(n *node, at value) bool {
	if v.editing() {
		v.convert(n.types, at)
	}
	return v.reject(at, func() string { return v.wanted(n, at) })
}

// wanted sums up what n allows. It offers the nearest string to the value at, if that is one.
func (v *validator) wanted(n *node, at value) string {
	if n.types != 0 && n.enums != nil {
		return v.wantedValues(n.enums[0].values, at)
	}
	if n.bounds != nil && n.possible&^kindNumber == 0 {
		return n.possible.String() + ", " + wantedRange(n.bounds)
	}
	return n.possible.String()
}

func (v *validator) wantedValues(values []value, got value) string {
	source := &v.schema.source
	list := listSome(len(values), func(i int) string { return excerpt(source.raw(values[i])) })
	switch len(values) {
	case 0:
		return kinds(0).String()
	case 1:
		return list
	}
	if v.kind(got) != kindString {
		return "one of " + list
	}
	var known []string
	for _, at := range values[:min(len(values), maxCandidates)] {
		if source.kind(at) == kindString && len(source.raw(at)) <= maxExcerpt {
			known = append(known, string(source.text(at)))
		}
	}
	return "one of " + list + v.hint(string(v.chargedText(got)), known)
}

func (v *validator) hint(word string, known []string) string {
	known = known[:min(len(known), maxCandidates)]
	v.charge(len(known) * candidateCost * (1 + min(len(word), maxExcerpt)/16))
	return didYouMean(word, known)
}

// unknownProperty refuses a member that none of the owners declares.
func (v *validator) unknownProperty(at value, owners func() []*node) bool {
	return v.fail(at, func() string {
		nodes := owners()
		names := declaredNames(nodes)
		allowed := make([]string, 0, len(names))
		for _, name := range names[:min(len(names), maxCandidates)] {
			allowed = append(allowed, quote(name))
		}
		for _, p := range nodes[0].patternProperties[:min(len(nodes[0].patternProperties), maxAlternatives)] {
			allowed = append(allowed, "names that match "+p.pattern.String())
		}
		v.charge((len(nodes) + len(names)) * 4 * nodeCost)
		if len(allowed) == 0 {
			return "unknown property, want none"
		}
		return "unknown property" + v.hint(string(v.chargedText(at-1)), names) +
			", want one of " + listSome(len(allowed), func(i int) string { return allowed[i] })
	})
}

func (v *validator) missingProperty(n *node, object value, name string, because *dependency) string {
	message := "missing required property " + quote(name)
	if because != nil {
		message = "missing property " + quote(name) + ", which " + quote(because.trigger) + " requires"
	}
	if schema := n.properties[name].schema; schema != nil && schema.possible != kindAny {
		message += ", want " + v.wanted(schema, object)
	}
	for i, at := range v.children(object) {
		if i == maxCandidates || v.err != nil {
			break
		}
		key := string(v.chargedText(at - 1))
		if _, known := n.properties[key]; !known && v.hint(key, []string{name}) != "" {
			return message + " (got " + quote(key) + ": did you mean " + quote(name) + "?)"
		}
	}
	return message
}

// noneMatches describes a failed anyOf or oneOf by the alternatives that the sender may have meant.
func (v *validator) noneMatches(branches []*node, at value, seen marks) bool {
	// The children may belong to an alternative, so they are not blamed again, or repaired, as unevaluated.
	seen.addAll()
	if v.mode != reporting || v.settled() {
		return false
	}
	likely := v.likelyBranches(branches, at)
	if len(likely) == 1 {
		v.check(likely[0], at, nil)
		return false
	}
	return v.reject(at, func() string {
		if values := v.listedValues(branches); values != nil {
			return v.wantedValues(values, at)
		}
		if len(likely) == 0 {
			return possibleInAny(branches).String()
		}
		if v.nested {
			return fmt.Sprintf("one of %d alternatives", len(branches))
		}
		var reasons []string
		for i, branch := range likely[:min(len(likely), maxAlternatives)] {
			reasons = append(reasons, fmt.Sprintf("(%d) %s", i+1, v.firstProblem(branch, at)))
		}
		return fmt.Sprintf("one of %d alternatives: %s", len(branches), strings.Join(reasons, " "))
	})
}

// listedValues returns the values of alternatives that are each a const or enum, else nil.
func (v *validator) listedValues(branches []*node) (values []value) {
	for _, branch := range branches {
		if branch = branch.resolved(); branch.enums == nil || !v.charge(len(branch.enums[0].values)) || len(values) > maxValues {
			return nil
		}
		values = append(values, branch.enums[0].values...)
	}
	return values
}

// likelyBranches keeps those of the value's type and, if that leaves any, those whose tag it carries.
func (v *validator) likelyBranches(branches []*node, at value) []*node {
	var typed, tagged []*node
	kind := v.exactKind(at)
	for _, branch := range branches {
		if branch.possible&kind == 0 || v.err != nil {
			continue
		}
		typed = append(typed, branch)
		if kind == kindObject && v.carriesTags(branch.resolved(), at) {
			tagged = append(tagged, branch)
		}
	}
	if tagged != nil {
		return tagged
	}
	return typed
}

// carriesTags reports whether no member differs from a constant that n gives for it.
func (v *validator) carriesTags(n *node, object value) bool {
	for _, at := range v.children(object) {
		if tag := n.properties[string(v.chargedText(at-1))].schema; tag != nil && tag.enums != nil && len(tag.enums[0].values) == 1 {
			if ok, _ := v.probe(tag, at, nil); !ok {
				return false
			}
		}
	}
	return true
}

// resolved looks through a schema that is only a reference.
func (n *node) resolved() *node {
	if n.checks == checksInPlace && len(n.refs) == 1 {
		return n.refs[0].target
	}
	return n
}
