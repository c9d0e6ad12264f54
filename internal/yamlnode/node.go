package yamlnode

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wasmtool/wasmtool/internal/suggest"
	"github.com/wasmtool/wasmtool/internal/text"
)

// How many bytes of a user's word, and of a place, an error repeats.
const maxShownWord, maxShownPlace = 80, 400

// Node is a value in a document, never an alias, that knows its place for the
// sake of errors.
type Node struct {
	*yaml.Node
	// Dir is the directory that the file's relative paths start from.
	Dir   string
	place *place // nil at the root
}

// place is the last step on the way to a node. It is spelt out only for an error,
// since a string for each node would cost the depth times the number of nodes.
type place struct {
	parent *place
	step   string // ".key" or "[index]"
}

func (p *place) String() string {
	if p == nil {
		return ""
	}
	return p.parent.String() + p.step
}

// beside returns another node at n's place, such as a key of n or a mapping merged into it.
func (n Node) beside(node *yaml.Node) Node { return Node{resolve(node), n.Dir, n.place} }

func (n Node) child(node *yaml.Node, step string) Node {
	return Node{resolve(node), n.Dir, &place{n.place, step}}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

// IsNull reports whether n is null, as the value of a key with nothing after it is.
func (n Node) IsNull() bool { return isNull(n.Node) }

// Entries visits the keys and values of a mapping: its own, then those that <<
// merges in and it does not have. Null counts as an empty mapping.
func (n Node) Entries(visit func(key, value Node) error) error {
	return n.entries(map[string]bool{}, visit)
}

func (n Node) entries(visited map[string]bool, visit func(key, value Node) error) error {
	if n.Kind != yaml.MappingNode && !n.IsNull() {
		return n.Expected("a mapping of key: value pairs")
	}
	var merged []*yaml.Node
	lines := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := n.beside(pair[0]), resolve(pair[1])
		switch first, repeated := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return key.Expected("a name as the key")
		case repeated:
			return key.Errorf("the key %s is already on line %d; keep one of them", Quote(key.Value), first)
		case key.ShortTag() == "!!merge":
			if merged = value.Content; value.Kind != yaml.SequenceNode {
				merged = pair[1:]
			}
		case !visited[key.Value]:
			visited[key.Value] = true
			if err := visit(key, n.child(value, "."+text.Clip(key.Value, maxShownWord))); err != nil {
				return err
			}
		}
		lines[key.Value] = key.Line
	}
	for _, other := range merged {
		if err := n.beside(other).entries(visited, visit); err != nil {
			return err
		}
	}
	return nil
}

// items visits the items of a node that is known to be a list.
func (n Node) items(visit func(item Node) error) error {
	for i, item := range n.Content {
		if err := visit(n.child(item, "["+strconv.Itoa(i)+"]")); err != nil {
			return err
		}
	}
	return nil
}

// Errorf returns an error that begins with n's line and place.
func (n Node) Errorf(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if n.place != nil {
		err = fmt.Errorf("%s: %w", text.Printable(text.Clip(strings.TrimPrefix(n.place.String(), "."), maxShownPlace)), err)
	}
	return fmt.Errorf("line %d: %w", n.Line, err)
}

// Expected returns an error that says what should stand where n does.
func (n Node) Expected(what string) error {
	return n.Errorf("expected %s, but found %s", what, n.describe())
}

func (n Node) describe() string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "a mapping"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case n.IsNull():
		return "nothing"
	}
	return Quote(n.Value)
}

// Quote makes a user's word fit for an error: short, quoted and without a password.
func Quote(word string) string { return strconv.Quote(text.Clip(WithoutPassword(word), maxShownWord)) }

// WithoutPassword cuts short a URL that may hold a password or a token.
func WithoutPassword(s string) string {
	if before, rest, ok := strings.Cut(s, "://"); ok && strings.ContainsAny(rest, "@?") {
		return before + "://…"
	}
	return s
}

// Choices ends a message with the known word that was probably meant, or else with them all.
func Choices(word string, known []string) string {
	return suggest.HintOrList(text.Clip(word, maxShownWord), known)
}
