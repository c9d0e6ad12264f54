package schema

import (
	"bytes"
	"slices"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

// repairRounds allows for repairs that show what else needs one: a value that
// selects a schema, or JSON text with mistakes inside it.
const repairRounds = 6

// edit is what becomes of a value. One above zero is an enum's value in the
// schema's source, which takes its place.
type edit value

const (
	unchanged edit = -iota
	kept           // blank but required, so never dropped
	dropped
	unquoted // a string that becomes the number or boolean that it spells
	quoted   // an integer that becomes a string
	parsed   // a string that becomes the array or object that it holds as JSON text
	trimmed  // an integer that loses its fraction of zeros
)

type repairs struct {
	edits    []edit // for each span
	readOnly bool
	// Whether a conditional schema applies is known only once the values that
	// it depends on are mended, so it has no say until the last rounds.
	trustConditions bool
	inCondition     bool
	sawFraction     bool // on a value that must be an integer
}

// repair mends the document as far as it can, and reports whether that made it valid.
func (v *validator) repair(readOnly bool) bool {
	if v.err != nil {
		return false
	}
	v.readOnly = readOnly
	// JSON text hides its values from whoever checked the document's size.
	limits := jsonscan.Limits{Depth: maxNesting, Values: len(v.spans) + maxValues}
	for round := range repairRounds {
		v.trustConditions = round > 0
		v.edits = make([]edit, len(v.spans))
		v.grantBudget()
		if v.walk(repairing); v.err != nil {
			return false
		}
		if !v.hasEdits() {
			if v.trustConditions {
				break
			}
			continue
		}
		edited := v.appendEdited(make([]byte, 0, len(v.data)), top)
		if slices.Contains(v.edits, parsed) && jsonscan.Check(edited, limits) != nil {
			break
		}
		v.load(edited)
		v.memo, v.sawFraction = nil, false
		v.grantBudget()
		if valid := v.walk(probing); valid && !v.sawFraction || v.err != nil {
			return valid
		}
	}
	v.grantBudget()
	return false
}

func (v *validator) hasEdits() bool {
	for _, e := range v.edits {
		if e != unchanged && e != kept {
			return true
		}
	}
	return false
}

func (v *validator) editing() bool {
	return v.mode == repairing && v.err == nil && (v.trustConditions || !v.inCondition)
}

// checkConditional applies a schema that other values have selected.
func (v *validator) checkConditional(n *node, at value, seen marks) bool {
	outer := v.inCondition
	v.inCondition = true
	ok := v.check(n, at, seen)
	v.inCondition = outer
	return ok
}

func (v *validator) isBlank(at value) bool {
	return v.kind(at) == kindNull || v.readOnly && string(v.raw(at)) == `""`
}

func (v *validator) keep(at value) {
	if v.editing() && v.isBlank(at) {
		v.edits[at] = kept
	}
}

func (v *validator) dropIfBlank(at value) {
	if v.editing() && v.isBlank(at) && v.edits[at] != kept {
		v.edits[at] = dropped
	}
}

// convert notes the repair of a value that spells one of an allowed kind.
func (v *validator) convert(allowed kinds, at value) {
	raw := v.raw(at)
	if v.kind(at)&(kindString|kindNumber) == 0 || !v.charge(4*len(raw)) {
		return
	}
	if v.kind(at) == kindNumber {
		if allowed.has(kindString) && isPlainInteger(raw) && !couldBeBoolean(allowed, raw) {
			v.edits[at] = quoted
		}
		return
	}
	s := v.text(at)
	if _, kind := literal(s); allowed&kind != 0 {
		v.edits[at] = unquoted
	} else if s = trimSpace(s); len(s) > 0 && allowed&kindContainer&kindOf(s[0]) != 0 &&
		jsonscan.Check(s, jsonscan.Limits{Depth: maxNesting, Values: maxValues}) == nil {
		v.edits[at] = parsed
	}
}

// isPlainInteger is false for 1.10 or 1e3, whose digits a client may have rewritten on the way.
func isPlainInteger(number []byte) bool { return !bytes.ContainsAny(number, ".eE") }

// couldBeBoolean reports whether s is a 0 or 1 in a place that also takes false and true.
func couldBeBoolean(allowed kinds, s []byte) bool {
	return allowed.has(kindBoolean) && (string(s) == "0" || string(s) == "1")
}

func trimSpace(s []byte) []byte { return bytes.Trim(s, " \t\r\n") }

// trimInteger notes the repair of an integer written as 20.0. The schema accepts
// that, but a guest's integer type does not.
func (v *validator) trimInteger(at value) {
	if raw := v.raw(at); bytes.IndexByte(raw, '.') >= 0 {
		v.sawFraction = true
		if _, kind := literal(raw); kind == kindInteger && v.editing() {
			v.edits[at] = trimmed
		}
	}
}

// respell notes the repair of a string or integer that can mean only one value of the enum.
func (v *validator) respell(e *enum, at value) {
	if v.kind(at)&(kindString|kindNumber) == 0 || !v.charge(4*len(v.raw(at))) {
		return
	}
	if v.kind(at) == kindNumber {
		if e.folded[string(v.raw(at))] != top {
			v.convert(e.kinds, at)
		}
		return
	}
	s := v.text(at)
	spelling, listed := e.folded[string(fold(s))]
	bare := false
	if raw, kind := literal(s); e.kinds&kind != 0 {
		var d document
		d.load(raw)
		bare = e.canonical[string(d.appendCanonical(nil, top))]
	}
	switch {
	case bare && !listed:
		v.edits[at] = unquoted
	case !bare && spelling != top:
		v.edits[at] = edit(spelling)
	}
}

// literal returns the boolean or number that s spells, and no kind if there is none.
func literal(s []byte) ([]byte, kinds) {
	for _, word := range []string{"true", "false"} {
		if len(s) == len(word) && bytes.EqualFold(s, []byte(word)) {
			return []byte(word), kindBoolean
		}
	}
	if len(s) == 0 || s[0] != '-' && s[0]-'0' > 9 || s[len(s)-1]-'0' > 9 || jsonscan.Check(s, jsonscan.Limits{}) != nil {
		return nil, 0
	}
	// A guest's integer type takes only plain digits: "20.0" loses its fraction, and "2e1" is no integer.
	if bytes.ContainsAny(s, "eE") {
		return s, kindFraction
	}
	if whole, fraction, _ := bytes.Cut(s, []byte(".")); len(bytes.TrimLeft(fraction, "0")) == 0 {
		return whole, kindInteger
	}
	return s, kindFraction
}

// appendEdited copies a value with its edits made. Everything else keeps its spelling and order.
func (v *validator) appendEdited(dst []byte, at value) []byte {
	raw, kind := v.raw(at), v.kind(at)
	switch e := v.edits[at]; {
	case e == unquoted:
		bare, _ := literal(v.text(at))
		return append(dst, bare...)
	case e == quoted:
		return jsonscan.AppendString(dst, string(raw))
	case e == parsed:
		return append(dst, trimSpace(v.text(at))...)
	case e == trimmed:
		whole, _ := literal(raw)
		return append(dst, whole...)
	case e > 0:
		return jsonscan.AppendString(dst, string(v.schema.source.text(value(e))))
	case kind&kindContainer == 0:
		return append(dst, raw...)
	}
	dst = append(dst, raw[0])
	empty := len(dst)
	for _, child := range v.children(at) {
		if v.edits[child] == dropped {
			continue
		}
		if len(dst) > empty {
			dst = append(dst, ',')
		}
		if kind == kindObject {
			dst = append(append(dst, v.raw(child-1)...), ':')
		}
		dst = v.appendEdited(dst, child)
	}
	return append(dst, raw[len(raw)-1])
}
