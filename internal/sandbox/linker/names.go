package linker

import (
	"regexp"
	"strings"
)

// The grammar of names. They become operations, JSON keys and parts of resources'
// names, so nothing else is let through.
const (
	label   = `([a-z][a-z0-9]*|[A-Z][A-Z0-9]*)(-([a-z0-9]+|[A-Z0-9]+))*`
	words   = `[a-z][a-z0-9]*(-[a-z0-9]+)*`
	version = `@\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?`
)

var (
	labelPattern      = regexp.MustCompile(`^` + label + `$`)
	externNamePattern = regexp.MustCompile(`^((\[constructor])?` + label + `|\[(method|static)]` + label + `\.` + label +
		`|` + words + `:` + words + `/` + label + `(` + version + `)?)$`)
)

// matching reads a name, and charges for its slow comparison with the pattern.
func (d *decoder) matching(pattern *regexp.Regexp) string {
	name := d.name()
	d.spend(len(name) / 8)
	switch {
	case strings.HasPrefix(name, "[async"):
		d.unsupported("an async function")
	case !pattern.MatchString(name):
		d.Fail("%q is not a valid name in a component", name)
	}
	return name
}

// label reads the name of a field, case, flag or parameter.
func (d *decoder) label() string { return d.matching(labelPattern) }

// externName reads the name of an import or export.
func (d *decoder) externName() string {
	const withAttributes = 2
	if d.choice("name", withAttributes+1) == withAttributes {
		d.unsupported("a name with attributes")
	}
	return d.matching(externNamePattern)
}

// names is a set of names, which must differ in more than their case.
type names map[string]bool

// add reports whether the name is new.
func (n names) add(name string) bool {
	before := len(n)
	n[strings.ToLower(name)] = true
	return len(n) > before
}
