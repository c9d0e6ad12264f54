package schema

// checkInPlace applies the schemas that look at the same value as n.
func (v *validator) checkInPlace(n *node, at value, seen marks) bool {
	ok := true
	for _, ref := range n.refs {
		ok = v.check(v.target(ref), at, seen) && ok
	}
	for i := 0; i < len(n.allOf) && (ok || !v.settled()); i++ {
		ok = v.check(n.allOf[i], at, seen) && ok
	}
	if n.anyOf != nil && (ok || !v.settled()) {
		ok = v.checkAnyOf(n.anyOf, at, seen) && ok
	}
	if n.oneOf != nil && (ok || !v.settled()) {
		ok = v.checkOneOf(n.oneOf, at, seen) && ok
	}
	if n.not != nil && (ok || !v.settled()) {
		if matched, sure := v.probe(n.not, at, nil); matched && sure {
			ok = v.reject(at, func() string { return "a value that does not match " + v.quoteSchema(n.not) })
		}
	}
	if n.condition != nil && (ok || !v.settled()) {
		ok = v.checkIf(n, at, seen) && ok
	}
	return ok
}

func (v *validator) target(ref *reference) *node {
	if ref.dynamic && v.charge(len(v.scope)*(2+len(ref.anchor)/16)) {
		for _, r := range v.scope {
			if n := r.dynamicAnchors[ref.anchor]; n != nil {
				return n
			}
		}
	}
	return ref.target
}

// try probes a schema that may fail without harm. What it evaluated counts only if it matches.
func (v *validator) try(n *node, at value, seen marks) (ok, sure bool) {
	if seen == nil {
		return v.probe(n, at, nil)
	}
	own := v.newMarks(at)
	if ok, sure = v.probe(n, at, own); ok {
		seen.merge(own)
	}
	return ok, sure
}

func (v *validator) checkAnyOf(branches []*node, at value, seen marks) bool {
	matched := false
	for _, branch := range branches {
		ok, _ := v.try(branch, at, seen)
		if matched = matched || ok; matched && seen == nil || v.err != nil {
			break
		}
	}
	v.repairUnion(branches, at, matched)
	return matched || v.noneMatches(branches, at, seen)
}

func (v *validator) checkOneOf(branches []*node, at value, seen marks) bool {
	var first *node
	matched := false
	for _, branch := range branches {
		ok, sure := v.try(branch, at, seen)
		if v.err != nil {
			return false
		}
		if matched = matched || ok; !ok || !sure {
			continue
		}
		if first != nil {
			return v.reject(at, func() string {
				return "a value that matches only one of " + v.quoteSchema(first) + " and " + v.quoteSchema(branch)
			})
		}
		first = branch
	}
	v.repairUnion(branches, at, matched)
	return matched || v.noneMatches(branches, at, seen)
}

func (v *validator) checkIf(n *node, at value, seen marks) bool {
	matched, sure := v.try(n.condition, at, seen)
	branch := n.els
	if matched {
		branch = n.then
	}
	if matched && !sure {
		seen.addAll()
		return true
	}
	return branch == nil || v.checkConditional(branch, at, seen)
}

func (n *node) unevaluated(kind kinds) *node {
	switch kind {
	case kindObject:
		return n.unevaluatedProperties
	case kindArray:
		return n.unevaluatedItems
	}
	return nil
}

func (v *validator) checkUnevaluated(n *node, container value, seen marks) bool {
	ok, kind := true, v.kind(container)
	rest := n.unevaluated(kind)
	for i, at := range v.children(container) {
		switch {
		case v.err != nil || !ok && v.settled():
			return false
		case seen.has(i):
		case kind == kindObject && rest.types == 0:
			ok = v.unknownProperty(at, func() []*node { return n.reach((*node).parts) })
		default:
			ok = v.checkConditional(rest, at, nil) && ok
		}
	}
	return ok
}

// marks is the set of a container's children, by position, that some schema
// has evaluated. It is nil unless an unevaluated keyword needs to know.
type marks []uint64

func (v *validator) newMarks(container value) marks {
	count := v.count(container)
	v.charge(2*nodeCost + count)
	return make(marks, count/64+1)
}

func (m marks) has(i int) bool { return m[i/64]&(1<<(i%64)) != 0 }

func (m marks) add(i int) {
	if m != nil {
		m[i/64] |= 1 << (i % 64)
	}
}

func (m marks) addAll() {
	for i := range m {
		m[i] = ^uint64(0)
	}
}

func (m marks) merge(other marks) {
	for i := range m {
		m[i] |= other[i]
	}
}
