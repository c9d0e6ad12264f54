package schema

import "slices"

// repairUnion notes the repairs inside an anyOf or oneOf that hold whichever
// branch the sender meant. It enters at most one branch with an array or object,
// so the work does not multiply with depth.
func (v *validator) repairUnion(branches []*node, at value, matched bool) {
	// Other repairs may yet change which branch fits, so they go first.
	if !v.editing() || !v.trustConditions {
		return
	}
	switch {
	case matched && !v.sawFraction:
	case matched || v.kind(at)&kindContainer != 0:
		if branch := v.onlyBranch(branches, at); branch != nil {
			v.check(branch, at, nil)
		}
	default:
		v.repairScalar(branches, at)
	}
}

// repairScalar notes a repair if the branches that have one agree on it.
func (v *validator) repairScalar(branches []*node, at value) {
	agreed := unchanged
	for _, branch := range branches {
		switch e := v.editFor(branch, at); {
		case v.err != nil:
			return
		case e == unchanged:
		case agreed == unchanged:
			agreed = e
		case !v.sameEdit(agreed, e):
			return
		}
	}
	spelling := v.raw(at)
	if agreed == unquoted {
		spelling = v.text(at)
	}
	if agreed != unchanged && !couldBeBoolean(possibleInAny(branches), spelling) {
		v.edits[at] = agreed
	}
}

func (v *validator) sameEdit(a, b edit) bool {
	source := &v.schema.source
	return a == b || a > 0 && b > 0 && string(source.text(value(a))) == string(source.text(value(b)))
}

// editFor returns the repair that n would make to a scalar, without noting it.
func (v *validator) editFor(n *node, at value) edit {
	before := v.edits[at]
	v.edits[at] = unchanged
	v.check(n, at, nil)
	e := v.edits[at]
	v.edits[at] = before
	return e
}

// onlyBranch returns the one branch that a value can be meant for, or nil. It
// rules branches out by type, then by tag, then by a required property, which no
// repair can supply.
func (v *validator) onlyBranch(branches []*node, at value) *node {
	kind := v.exactKind(at)
	v.charge(len(branches))
	left := slices.DeleteFunc(slices.Clone(branches), func(n *node) bool { return n.possible&kind == 0 })
	for _, rulesOut := range []func(*node, value) bool{v.hasOtherTag, v.lacksRequired} {
		if kind == kindObject && len(left) > 1 {
			left = slices.DeleteFunc(left, func(branch *node) bool {
				return v.anyConjunct(branch, func(n *node) bool { return rulesOut(n, at) })
			})
		}
	}
	if len(left) != 1 {
		return nil
	}
	return left[0]
}

// anyConjunct reports whether test holds for n, or for a schema that n always applies.
func (v *validator) anyConjunct(n *node, test func(*node) bool) bool {
	return v.charge(nodeCost) && (test(n) || slices.ContainsFunc(n.conjuncts(), func(part *node) bool { return v.anyConjunct(part, test) }))
}

// hasOtherTag reports whether a member is none of the values that n lists for it, even if repaired.
func (v *validator) hasOtherTag(n *node, object value) bool {
	for _, at := range v.children(object) {
		tag := n.properties[string(v.chargedText(at-1))].schema
		if v.err != nil {
			break
		}
		if tag == nil || v.kind(at)&kindContainer != 0 || v.isBlank(at) || !v.anyConjunct(tag, func(n *node) bool { return n.enums != nil }) {
			continue
		}
		if ok, _ := v.probe(tag, at, nil); !ok && v.editFor(tag, at) == unchanged {
			return true
		}
	}
	return false
}

func (v *validator) lacksRequired(n *node, object value) bool {
	return slices.ContainsFunc(n.required, func(name string) bool {
		_, found := v.member(object, name)
		return !found
	})
}
