package schema

import (
	"bytes"
	"fmt"
	"math"
	"net/url"
	"strings"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
)

// Limits on a schema.
const (
	maxBytes    = 1 << 20
	maxNesting  = 200
	maxValues   = 200_000
	maxNodes    = 20_000
	maxExpanded = 100_000 // nodes that apply to one value, counted once for each way there
	maxWarnings = 10
)

// Compile reads a schema of draft 2020-12, 2019-09, 07, 06 or 04. An error says
// where the schema is wrong or which limit it passes. No file or URL is ever read.
func Compile(raw []byte) (*Schema, error) {
	if len(raw) > maxBytes {
		return nil, fmt.Errorf("the schema is larger than %s", text.Size(maxBytes))
	}
	if err := jsonscan.Check(raw, jsonscan.Limits{Depth: maxNesting, Values: maxValues}); err != nil {
		return nil, fmt.Errorf("the schema is not usable JSON: %w", err)
	}
	c := compiler{
		nodes:     map[value]*node{},
		resources: map[string]*resource{},
		patterns:  map[string]*pattern{},
		indexes:   map[value]map[string]value{},
	}
	c.load(bytes.Clone(raw))
	root := c.compile(top, c.newResource(top, &url.URL{Scheme: "schema", Host: "local", Path: "/"}, modern))
	c.resolveReferences()
	c.measureAll()
	if c.err != nil {
		return nil, c.err
	}
	return &Schema{source: c.document, root: root, dynamic: c.dynamic, patterns: c.patterns, warnings: c.warnings}, nil
}

// compiler keeps its first error and then winds down, so its methods return none.
type compiler struct {
	document
	nodes       map[value]*node
	order       []*node
	resources   map[string]*resource
	references  []*reference
	indexes     map[value]map[string]value // the children of containers that references pass through
	patterns    map[string]*pattern
	patternSize int
	enumBytes   int
	dynamic     bool
	warnings    []string
	err         error
}

func (c *compiler) failf(at value, format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf("at %s: %s", c.pointer(at), fmt.Sprintf(format, args...))
	}
}

func (c *compiler) warnf(at value, format string, args ...any) {
	if len(c.warnings) < maxWarnings {
		c.warnings = append(c.warnings, "at "+c.pointer(at)+": "+fmt.Sprintf(format, args...))
	}
}

// reject records that the value is not what its keyword takes.
func (c *compiler) reject(at value, want string) {
	c.failf(at, "got %s, want %s", excerpt(c.raw(at)), want)
}

func (c *compiler) expect(at value, k kinds) bool {
	if c.kind(at) != k {
		c.reject(at, k.String())
	}
	return c.err == nil
}

func (c *compiler) pointer(at value) string {
	escape := strings.NewReplacer("~", "~0", "/", "~1")
	parts := []string{"#"}
	for _, s := range c.route(at) {
		parts = append(parts, escape.Replace(text.Clip(s.name, maxExcerpt)))
	}
	return text.Tail(text.Printable(strings.Join(parts, "/")), maxPath)
}

func (c *compiler) compile(at value, in *resource) *node {
	if n := c.nodes[at]; n != nil {
		return n
	}
	if len(c.order) == maxNodes {
		c.failf(at, "the schema has more than %d subschemas", maxNodes)
	}
	if c.err != nil {
		return nil
	}
	unbounded := interval{0, math.MaxInt}
	n := &node{
		at: at, resource: in, types: kindAny,
		length: unbounded, itemCount: unbounded, propertyCount: unbounded, containsCount: interval{1, math.MaxInt},
	}
	c.nodes[at], c.order = n, append(c.order, n)
	switch c.raw(at)[0] {
	case 't':
	case 'f':
		n.types = 0
	case '{':
		c.keywords(n)
	default:
		c.reject(at, "a schema (an object or a boolean)"+c.misplacedHint(at))
	}
	return n
}

func (c *compiler) misplacedHint(at value) string {
	if route := c.route(at); len(route) > 0 && route[len(route)-1].name == "required" {
		return `; "required" belongs beside "properties", not inside it`
	}
	return ""
}

func (c *compiler) keywords(n *node) {
	c.identify(n)
	_, hasRef := c.field(n.at, "$ref")
	// Up to draft-07 a reference replaces the keywords beside it.
	onlyRef := hasRef && n.resource.dialect != modern
	for _, at := range c.children(n.at) {
		switch name := c.name(at); {
		case c.err != nil:
			return
		case name == "$defs" || name == "definitions":
			c.eachMember(at, func(_ string, definition value) { c.compile(definition, n.resource) })
		case name == "nullable":
			n.nullable = c.isTrue(at)
		case !onlyRef || name == "$ref":
			n.checks |= c.valueKeyword(n, name, at) | c.arrayKeyword(n, name, at) |
				c.objectKeyword(n, name, at) | c.inPlaceKeyword(n, name, at)
		}
	}
}

func (c *compiler) field(object value, name string) (value, bool) {
	for _, at := range c.children(object) {
		if string(c.text(at-1)) == name {
			return at, true
		}
	}
	return 0, false
}

func (c *compiler) isTrue(at value) bool { return c.raw(at)[0] == 't' }

func (c *compiler) eachMember(object value, visit func(name string, at value)) {
	if c.expect(object, kindObject) {
		for _, at := range c.children(object) {
			visit(c.name(at), at)
		}
	}
}

// measureAll refuses reference cycles that never move on to a part of the
// value, and schemas that multiply as their references are followed.
func (c *compiler) measureAll() {
	sizes := make(map[*node]int, len(c.order))
	for _, n := range c.order {
		c.measure(n, sizes)
	}
}

func (c *compiler) measure(n *node, sizes map[*node]int) int {
	size, started := sizes[n]
	if started && size == 0 {
		c.failf(n.at, "this schema refers back to itself without moving on to a property or item")
	}
	if started || c.err != nil {
		return size
	}
	sizes[n], size = 0, 1
	for _, part := range appendPresent(n.parts(), n.not, n.condition) {
		if size += c.measure(part, sizes); size > maxExpanded {
			c.failf(n.at, "with its references followed, this schema applies more than %d subschemas to one value", maxExpanded)
			return 0
		}
	}
	sizes[n], n.possible = size, possibleKinds(n)
	return size
}

func possibleKinds(n *node) kinds {
	possible := n.types
	for _, e := range n.enums {
		possible &= e.kinds
	}
	for _, part := range n.conjuncts() {
		possible &= part.possible
	}
	for _, branches := range [][]*node{n.anyOf, n.oneOf} {
		if branches != nil {
			possible &= possibleInAny(branches)
		}
	}
	if n.nullable {
		possible |= kindNull
	}
	return possible
}

func possibleInAny(nodes []*node) (possible kinds) {
	for _, n := range nodes {
		possible |= n.possible
	}
	return possible
}
